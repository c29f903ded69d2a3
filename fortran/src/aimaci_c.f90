! The declarations of aimaci.h, and the passing of text and errors. Hosts use the module aimaci.
module aimaci_c
  use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_int32_t, &
    c_int64_t, c_intptr_t, c_null_char, c_null_ptr, c_ptr, c_size_t, c_loc
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: aimaci_counts, c_options, c_inert_species, c_recorder_options, c_field, c_tile, c_text
  public :: aimaci_init, aimaci_step_tile, aimaci_step_tile_on_device, aimaci_free, aimaci_last_counts, c_version
  public :: aimaci_n_bins, aimaci_n_state, aimaci_engine, aimaci_device
  public :: c_met_name, c_met_unit, c_state_name, c_state_unit
  public :: aimaci_species_map_init, aimaci_species_map_n_bins, aimaci_species_map_free
  public :: aimaci_recorder_open, aimaci_recorder_before_tile, aimaci_recorder_after_tile
  public :: aimaci_recorder_close
  public :: lend_text, copy_text, conclude, refuse

  integer, parameter, public :: aimaci_ok = 0, aimaci_cells_rejected = 1, aimaci_error = 2
  integer, parameter, public :: aimaci_message_length = 1024

  ! How many cells of a step had each outcome.
  type, bind(c) :: aimaci_counts
    integer(c_int64_t) :: emulated = 0, solved = 0, rejected = 0, flagged = 0
  end type

  type, bind(c) :: c_options
    type(c_ptr) :: model = c_null_ptr, engine = c_null_ptr, device = c_null_ptr, solver = c_null_ptr
    integer(c_int32_t) :: n_bins = 0, threads = 0
  end type

  type, bind(c) :: c_inert_species
    type(c_ptr) :: name
    real(c_double) :: density
  end type

  type, bind(c) :: c_recorder_options
    type(c_ptr) :: folder = c_null_ptr
    real(c_double) :: fraction = 0
    integer(c_int32_t) :: rank = 0, n_bins = 0, seed = 0
  end type

  type, bind(c) :: c_field
    type(c_ptr) :: data = c_null_ptr
    integer(c_intptr_t) :: stride(3) = 0
  end type

  type, bind(c) :: c_tile
    integer(c_size_t) :: real_size = 0, extent(3) = 0
    integer(c_int32_t) :: first_index(3) = 1
    type(c_field) :: met(4)
    type(c_ptr) :: species = c_null_ptr
    integer(c_intptr_t) :: stride(3) = 0, species_stride = 0
    integer(c_size_t) :: n_species = 0
  end type

  ! The storage behind a string that C borrows.
  type :: c_text
    character(kind=c_char), allocatable :: characters(:)
  end type

  interface
    integer(c_int32_t) function aimaci_init(options, scheme) bind(c)
      import
      type(c_options), intent(in) :: options
      type(c_ptr), intent(inout) :: scheme
    end function
    integer(c_int32_t) function aimaci_step_tile(scheme, map, tile, dt, outcome) bind(c)
      import
      type(c_ptr), value :: scheme, map, outcome
      type(c_tile), intent(in) :: tile
      real(c_double), value :: dt
    end function
    integer(c_int32_t) function aimaci_step_tile_on_device(scheme, map, tile, dt, outcome, stream) bind(c)
      import
      type(c_ptr), value :: scheme, map, outcome, stream
      type(c_tile), intent(in) :: tile
      real(c_double), value :: dt
    end function
    subroutine aimaci_free(scheme) bind(c)
      import
      type(c_ptr), value :: scheme
    end subroutine
    subroutine aimaci_last_counts(counts) bind(c)
      import
      type(aimaci_counts), intent(out) :: counts
    end subroutine
    type(c_ptr) function aimaci_last_error() bind(c)
      import
    end function
    type(c_ptr) function c_version() bind(c, name='aimaci_version')
      import
    end function
    integer(c_int32_t) function aimaci_n_bins(scheme) bind(c)
      import
      type(c_ptr), value :: scheme
    end function
    integer(c_size_t) function aimaci_n_state(scheme) bind(c)
      import
      type(c_ptr), value :: scheme
    end function
    type(c_ptr) function aimaci_engine(scheme) bind(c)
      import
      type(c_ptr), value :: scheme
    end function
    type(c_ptr) function aimaci_device(scheme) bind(c)
      import
      type(c_ptr), value :: scheme
    end function
    type(c_ptr) function c_met_name(column) bind(c, name='aimaci_met_name')
      import
      integer(c_size_t), value :: column
    end function
    type(c_ptr) function c_met_unit(column) bind(c, name='aimaci_met_unit')
      import
      integer(c_size_t), value :: column
    end function
    type(c_ptr) function c_state_name(column) bind(c, name='aimaci_state_name')
      import
      integer(c_size_t), value :: column
    end function
    type(c_ptr) function c_state_unit(column) bind(c, name='aimaci_state_unit')
      import
      integer(c_size_t), value :: column
    end function
    integer(c_int32_t) function aimaci_species_map_init(names, n_names, inert, n_inert, map) bind(c)
      import
      type(c_ptr), intent(in) :: names(*)
      type(c_inert_species), intent(in) :: inert(*)
      integer(c_size_t), value :: n_names, n_inert
      type(c_ptr), intent(inout) :: map
    end function
    integer(c_int32_t) function aimaci_species_map_n_bins(map) bind(c)
      import
      type(c_ptr), value :: map
    end function
    subroutine aimaci_species_map_free(map) bind(c)
      import
      type(c_ptr), value :: map
    end subroutine
    integer(c_int32_t) function aimaci_recorder_open(options, recorder) bind(c)
      import
      type(c_recorder_options), intent(in) :: options
      type(c_ptr), intent(inout) :: recorder
    end function
    integer(c_int32_t) function aimaci_recorder_before_tile(recorder, map, tile, dt) bind(c)
      import
      type(c_ptr), value :: recorder, map
      type(c_tile), intent(in) :: tile
      real(c_double), value :: dt
    end function
    integer(c_int32_t) function aimaci_recorder_after_tile(recorder, map, tile) bind(c)
      import
      type(c_ptr), value :: recorder, map
      type(c_tile), intent(in) :: tile
    end function
    integer(c_int32_t) function aimaci_recorder_close(recorder) bind(c)
      import
      type(c_ptr), value :: recorder
    end function
  end interface

contains

  ! Points to a terminated copy of the text without its trailing blanks, or to nothing if it is absent.
  subroutine lend_text(text, storage, address)
    character(*), intent(in), optional :: text
    type(c_text), intent(out), target :: storage
    type(c_ptr), intent(out) :: address
    address = c_null_ptr
    if (.not. present(text)) return
    storage%characters = transfer(trim(text)//c_null_char, c_null_char, len_trim(text) + 1)
    address = c_loc(storage%characters)
  end subroutine

  ! Blank-pads a C string. Results of deferred length would not be thread-safe under gfortran.
  subroutine copy_text(address, text)
    type(c_ptr), intent(in) :: address
    character(*), intent(out) :: text
    character(kind=c_char), pointer :: characters(:)
    integer :: position
    text = ''
    if (.not. c_associated(address)) return
    call c_f_pointer(address, characters, [len(text)])
    do position = 1, len(text)
      if (characters(position) == c_null_char) exit
      text(position:position) = characters(position)
    end do
  end subroutine

  ! Passes on the status of a call into the library.
  subroutine conclude(status, stat, errmsg)
    integer(c_int32_t), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(aimaci_message_length) :: message
    if (status /= aimaci_ok) then
      call copy_text(aimaci_last_error(), message)
      call refuse(message, stat, errmsg)
    end if
    if (present(stat)) stat = status
  end subroutine

  ! As with allocate, an error stops the program only if the caller gave no stat.
  subroutine refuse(message, stat, errmsg)
    character(*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. present(stat)) then
      write (error_unit, '(2a)') 'aimaci: ', trim(message)
      flush (error_unit)
      error stop 1
    end if
    stat = aimaci_error
    if (present(errmsg)) errmsg = message
  end subroutine

end module
