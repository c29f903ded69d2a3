! aimaci for Fortran hosts: the one module that they use.
module aimaci
  use, intrinsic :: iso_c_binding, only: c_size_t
  use, intrinsic :: iso_fortran_env, only: int8
  use aimaci_c, only: aimaci_cells_rejected, aimaci_counts, aimaci_error, aimaci_message_length, &
    aimaci_ok, c_met_name, c_met_unit, c_state_name, c_state_unit, c_version, copy_text
  use aimaci_mapping, only: aimaci_inert_species, aimaci_species_map
  use aimaci_recording, only: aimaci_recorder
  use aimaci_stepping, only: aimaci_scheme
  implicit none
  private
  public :: aimaci_scheme, aimaci_counts, aimaci_species_map, aimaci_inert_species, aimaci_recorder
  public :: aimaci_ok, aimaci_cells_rejected, aimaci_error, aimaci_message_length
  public :: aimaci_version, aimaci_met_name, aimaci_met_unit, aimaci_state_name, aimaci_state_unit

  ! The outcomes of a cell. Rejected and flagged cells are left as they were.
  integer(int8), parameter, public :: aimaci_emulated = 0_int8, aimaci_solved = 1_int8, &
    aimaci_rejected = 2_int8, aimaci_flagged = 3_int8
  integer, parameter, public :: aimaci_name_length = 16

contains

  character(aimaci_name_length) function aimaci_version() result(text)
    call copy_text(c_version(), text)
  end function

  ! The name of a column of met, from 1; blank beyond the last.
  character(aimaci_name_length) function aimaci_met_name(column) result(text)
    integer, intent(in) :: column
    call copy_text(c_met_name(int(column - 1, c_size_t)), text)
  end function

  ! Its unit.
  character(aimaci_name_length) function aimaci_met_unit(column) result(text)
    integer, intent(in) :: column
    call copy_text(c_met_unit(int(column - 1, c_size_t)), text)
  end function

  ! The name of a column of state, from 1, such as so4_a01.
  character(aimaci_name_length) function aimaci_state_name(column) result(text)
    integer, intent(in) :: column
    call copy_text(c_state_name(int(column - 1, c_size_t)), text)
  end function

  ! Its unit.
  character(aimaci_name_length) function aimaci_state_unit(column) result(text)
    integer, intent(in) :: column
    call copy_text(c_state_unit(int(column - 1, c_size_t)), text)
  end function

end module
