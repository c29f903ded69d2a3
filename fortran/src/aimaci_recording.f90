! Saves sampled before-and-after pairs of a host's own aerosol step, for aimaci train.
module aimaci_recording
  use, intrinsic :: iso_c_binding, only: c_associated, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use aimaci_arrays, only: cells, cells_of_columns, cells_of_grid, view_of
  use aimaci_c, only: aimaci_recorder_after_tile, aimaci_recorder_before_tile, &
    aimaci_recorder_close, aimaci_recorder_open, c_recorder_options, c_text, conclude, lend_text, refuse
  use aimaci_mapping, only: aimaci_species_map
  implicit none
  private

  ! Threads may share a recorder. Each calls before, the host's step, and after, on its own cells.
  type, public :: aimaci_recorder
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: open => open_recorder, close => close_recorder

    ! The arrays are those of aimaci_scheme%step; after takes only state, or map and chem.
    generic :: before => before_columns_real32, before_columns_real64, &
      before_grid_real32, before_grid_real64
    generic :: after => after_columns_real32, after_columns_real64, after_grid_real32, after_grid_real64
    procedure, private :: before_columns_real32, before_columns_real64
    procedure, private :: before_grid_real32, before_grid_real64
    procedure, private :: after_columns_real32, after_columns_real64, after_grid_real32, after_grid_real64
  end type

contains

  subroutine open_recorder(self, folder, rank, fraction, n_bins, seed, stat, errmsg)
    class(aimaci_recorder), intent(inout) :: self
    character(*), intent(in) :: folder             ! made if need be
    integer, intent(in), optional :: rank          ! of this process; it names the file
    real(real64), intent(in), optional :: fraction ! of the cells to save; 0.01 by default
    integer, intent(in), optional :: n_bins, seed
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_text), target :: text
    type(c_recorder_options) :: options

    if (c_associated(self%handle)) then
      call refuse('the recorder is already open', stat, errmsg)
      return
    end if
    call lend_text(folder, text, options%folder)
    if (present(rank)) options%rank = rank
    if (present(fraction)) options%fraction = fraction
    if (present(n_bins)) options%n_bins = n_bins
    if (present(seed)) options%seed = seed
    call conclude(aimaci_recorder_open(options, self%handle), stat, errmsg)
  end subroutine

  ! Safe to call again, or before open.
  subroutine close_recorder(self, stat, errmsg)
    class(aimaci_recorder), intent(inout) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call conclude(aimaci_recorder_close(self%handle), stat, errmsg)
    self%handle = c_null_ptr
  end subroutine

  subroutine before_columns_real32(self, dt, met, state, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real32), intent(in) :: dt
    real(real32), intent(in), target :: met(:, :), state(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call before(self, real(dt, real64), cells_of_columns(view_of(state), view_of(met)), stat, errmsg)
  end subroutine

  subroutine before_columns_real64(self, dt, met, state, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real64), intent(in) :: dt
    real(real64), intent(in), target :: met(:, :), state(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call before(self, real(dt, real64), cells_of_columns(view_of(state), view_of(met)), stat, errmsg)
  end subroutine

  subroutine before_grid_real32(self, dt, map, temperature, pressure, air_density, qvapor, chem, &
                                stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real32), intent(in) :: dt
    type(aimaci_species_map), intent(in) :: map
    real(real32), intent(in), target, dimension(:, :, :) :: temperature, pressure, air_density, qvapor
    real(real32), intent(in), target :: chem(:, :, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call before(self, real(dt, real64), cells_of_grid(map%handle, map%species_first, view_of(chem), &
      [view_of(temperature), view_of(pressure), view_of(air_density), view_of(qvapor)]), &
      stat, errmsg)
  end subroutine

  subroutine before_grid_real64(self, dt, map, temperature, pressure, air_density, qvapor, chem, &
                                stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real64), intent(in) :: dt
    type(aimaci_species_map), intent(in) :: map
    real(real64), intent(in), target, dimension(:, :, :) :: temperature, pressure, air_density, qvapor
    real(real64), intent(in), target :: chem(:, :, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call before(self, real(dt, real64), cells_of_grid(map%handle, map%species_first, view_of(chem), &
      [view_of(temperature), view_of(pressure), view_of(air_density), view_of(qvapor)]), &
      stat, errmsg)
  end subroutine

  subroutine after_columns_real32(self, state, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real32), intent(in), target :: state(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call after(self, cells_of_columns(view_of(state)), stat, errmsg)
  end subroutine

  subroutine after_columns_real64(self, state, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    real(real64), intent(in), target :: state(:, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call after(self, cells_of_columns(view_of(state)), stat, errmsg)
  end subroutine

  subroutine after_grid_real32(self, map, chem, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    type(aimaci_species_map), intent(in) :: map
    real(real32), intent(in), target :: chem(:, :, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call after(self, cells_of_grid(map%handle, map%species_first, view_of(chem)), stat, errmsg)
  end subroutine

  subroutine after_grid_real64(self, map, chem, stat, errmsg)
    class(aimaci_recorder), intent(in) :: self
    type(aimaci_species_map), intent(in) :: map
    real(real64), intent(in), target :: chem(:, :, :, :)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call after(self, cells_of_grid(map%handle, map%species_first, view_of(chem)), stat, errmsg)
  end subroutine

  subroutine before(self, dt, given, stat, errmsg)
    type(aimaci_recorder), intent(in) :: self
    real(real64), intent(in) :: dt
    type(cells), intent(in) :: given
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (given%problem /= '') then
      call refuse(given%problem, stat, errmsg)
    else
      call conclude(aimaci_recorder_before_tile(self%handle, given%map, given%tile, dt), stat, errmsg)
    end if
  end subroutine

  subroutine after(self, given, stat, errmsg)
    type(aimaci_recorder), intent(in) :: self
    type(cells), intent(in) :: given
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (given%problem /= '') then
      call refuse(given%problem, stat, errmsg)
    else
      call conclude(aimaci_recorder_after_tile(self%handle, given%map, given%tile), stat, errmsg)
    end if
  end subroutine

end module
