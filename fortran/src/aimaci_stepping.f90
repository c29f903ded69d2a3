! The aerosol step.
module aimaci_stepping
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: int8, real32, real64
  use aimaci_arrays, only: cells, cells_of_columns, cells_of_grid, view_of
  use aimaci_c, only: aimaci_counts, aimaci_device, aimaci_engine, aimaci_free, aimaci_init, &
    aimaci_last_counts, aimaci_n_bins, aimaci_n_state, aimaci_step_tile, aimaci_step_tile_on_device, &
    c_options, c_text, conclude, copy_text, lend_text, refuse
  use aimaci_mapping, only: aimaci_species_map
  implicit none
  private

  ! Threads may share a scheme between its init and its free.
  type, public :: aimaci_scheme
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: init, free, n_bins, n_state, engine, device

    ! step(dt, met, state), or step(dt, map, temperature, pressure, air_density, qvapor, chem)
    !   dt           s
    !   met          (n_cells, 4): temperature K, pressure Pa, air density kg/m3, water vapour kg/kg
    !   state        (n_cells, n_state()): see aimaci_state_name and aimaci_state_unit
    !   chem         any section of the host's species, and the same section of the four fields
    !   outcome      for each cell: aimaci_emulated, aimaci_solved, aimaci_rejected or aimaci_flagged
    !   counts       how many cells had each outcome
    !   first_index  what a message calls the first cell of the section; (1, 1, 1) by default
    !   stream       a CUDA stream, or 0; it says that the real arrays are in the memory of the GPU
    generic :: step => step_columns_real32, step_columns_real64, step_grid_real32, step_grid_real64
    procedure, private :: step_columns_real32, step_columns_real64, step_grid_real32, step_grid_real64
  end type

contains

  ! Blank text means the default. After an error the scheme is as it was.
  subroutine init(self, model, engine, device, solver, n_bins, threads, stat, errmsg)
    class(aimaci_scheme), intent(inout) :: self
    character(*), intent(in), optional :: model   ! a file; by default the built-in model
    character(*), intent(in), optional :: engine  ! 'native', 'cuda' or 'torch'
    character(*), intent(in), optional :: device  ! 'cpu', 'cuda:N', or 'cuda:local' by MPI rank
    character(*), intent(in), optional :: solver  ! 'auto', 'emulator', 'reference' or 'flag'
    integer, intent(in), optional :: n_bins       ! 4 or 8; by default those of the model
    integer, intent(in), optional :: threads      ! that share a step; by default none is started
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_text), target :: texts(4)
    type(c_options) :: options
    type(c_ptr) :: handle
    integer :: status

    call lend_text(model, texts(1), options%model)
    call lend_text(engine, texts(2), options%engine)
    call lend_text(device, texts(3), options%device)
    call lend_text(solver, texts(4), options%solver)
    if (present(n_bins)) options%n_bins = n_bins
    if (present(threads)) options%threads = threads
    status = aimaci_init(options, handle)
    call conclude(status, stat, errmsg)
    if (status /= 0) return
    call self%free()
    self%handle = handle
  end subroutine

  ! Safe to call again, or before init.
  subroutine free(self)
    class(aimaci_scheme), intent(inout) :: self
    call aimaci_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  integer function n_bins(self)
    class(aimaci_scheme), intent(in) :: self
    n_bins = aimaci_n_bins(self%handle)
  end function

  ! The number of state columns: 61 for 4 bins, 117 for 8.
  integer function n_state(self)
    class(aimaci_scheme), intent(in) :: self
    n_state = int(aimaci_n_state(self%handle))
  end function

  character(16) function engine(self)
    class(aimaci_scheme), intent(in) :: self
    call copy_text(aimaci_engine(self%handle), engine)
  end function

  character(80) function device(self)
    class(aimaci_scheme), intent(in) :: self
    call copy_text(aimaci_device(self%handle), device)
  end function

  subroutine step_columns_real32(self, dt, met, state, outcome, counts, stat, errmsg, stream)
    class(aimaci_scheme), intent(in) :: self
    real(real32), intent(in) :: dt
    real(real32), intent(in), target :: met(:, :)
    real(real32), intent(inout), target :: state(:, :)
    integer(int8), intent(out), optional, target :: outcome(:)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    call step_columns(self, real(dt, real64), cells_of_columns(view_of(state), view_of(met)), &
      outcome, counts, stat, errmsg, stream)
  end subroutine

  subroutine step_columns_real64(self, dt, met, state, outcome, counts, stat, errmsg, stream)
    class(aimaci_scheme), intent(in) :: self
    real(real64), intent(in) :: dt
    real(real64), intent(in), target :: met(:, :)
    real(real64), intent(inout), target :: state(:, :)
    integer(int8), intent(out), optional, target :: outcome(:)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    call step_columns(self, real(dt, real64), cells_of_columns(view_of(state), view_of(met)), &
      outcome, counts, stat, errmsg, stream)
  end subroutine

  subroutine step_grid_real32(self, dt, map, temperature, pressure, air_density, qvapor, chem, &
                              outcome, counts, first_index, stat, errmsg, stream)
    class(aimaci_scheme), intent(in) :: self
    real(real32), intent(in) :: dt
    type(aimaci_species_map), intent(in) :: map
    real(real32), intent(in), target, dimension(:, :, :) :: temperature, pressure, air_density, qvapor
    real(real32), intent(inout), target :: chem(:, :, :, :)
    integer(int8), intent(out), optional, target :: outcome(:, :, :)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(in), optional :: first_index(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    call step_grid(self, real(dt, real64), cells_of_grid(map%handle, map%species_first, view_of(chem), &
      [view_of(temperature), view_of(pressure), view_of(air_density), view_of(qvapor)]), &
      outcome, counts, first_index, stat, errmsg, stream)
  end subroutine

  subroutine step_grid_real64(self, dt, map, temperature, pressure, air_density, qvapor, chem, &
                              outcome, counts, first_index, stat, errmsg, stream)
    class(aimaci_scheme), intent(in) :: self
    real(real64), intent(in) :: dt
    type(aimaci_species_map), intent(in) :: map
    real(real64), intent(in), target, dimension(:, :, :) :: temperature, pressure, air_density, qvapor
    real(real64), intent(inout), target :: chem(:, :, :, :)
    integer(int8), intent(out), optional, target :: outcome(:, :, :)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(in), optional :: first_index(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    call step_grid(self, real(dt, real64), cells_of_grid(map%handle, map%species_first, view_of(chem), &
      [view_of(temperature), view_of(pressure), view_of(air_density), view_of(qvapor)]), &
      outcome, counts, first_index, stat, errmsg, stream)
  end subroutine

  subroutine step_columns(self, dt, given, outcome, counts, stat, errmsg, stream)
    type(aimaci_scheme), intent(in) :: self
    real(real64), intent(in) :: dt
    type(cells), intent(in) :: given
    integer(int8), intent(out), optional, target :: outcome(:)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    if (.not. present(outcome)) then
      call advance(self, dt, given, counts=counts, stat=stat, errmsg=errmsg, stream=stream)
    else if (size(outcome) == given%tile%extent(1)) then
      call advance(self, dt, given, outcome, counts, stat, errmsg, stream)
    else
      call refuse('outcome must have one element for each row of state', stat, errmsg)
    end if
  end subroutine

  subroutine step_grid(self, dt, given, outcome, counts, first_index, stat, errmsg, stream)
    type(aimaci_scheme), intent(in) :: self
    real(real64), intent(in) :: dt
    type(cells), intent(in) :: given
    integer(int8), intent(out), optional, target :: outcome(:, :, :)
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(in), optional :: first_index(3)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    type(cells) :: placed
    placed = given
    if (present(first_index)) placed%tile%first_index = first_index
    if (.not. present(outcome)) then
      call advance(self, dt, placed, counts=counts, stat=stat, errmsg=errmsg, stream=stream)
    else if (all(shape(outcome) == given%tile%extent)) then
      call advance(self, dt, placed, outcome, counts, stat, errmsg, stream)
    else
      call refuse('outcome must have the shape of one species of chem', stat, errmsg)
    end if
  end subroutine

  subroutine advance(self, dt, given, outcome, counts, stat, errmsg, stream)
    type(aimaci_scheme), intent(in) :: self
    real(real64), intent(in) :: dt
    type(cells), intent(in) :: given
    ! Of explicit shape, so that the compiler packs a section for the length of this call.
    integer(int8), intent(out), optional, target :: outcome(product(given%tile%extent))
    type(aimaci_counts), intent(out), optional :: counts
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_intptr_t), intent(in), optional :: stream
    type(c_ptr) :: outcomes
    if (given%problem /= '') then
      call refuse(given%problem, stat, errmsg)
      return
    end if
    outcomes = c_null_ptr
    if (present(outcome)) then
      if (all(given%tile%extent > 0)) outcomes = c_loc(outcome)
    end if
    if (present(stream)) then
      call conclude(aimaci_step_tile_on_device(self%handle, given%map, given%tile, dt, outcomes, &
        transfer(stream, c_null_ptr)), stat, errmsg)
    else
      call conclude(aimaci_step_tile(self%handle, given%map, given%tile, dt, outcomes), stat, errmsg)
    end if
    if (present(counts)) call aimaci_last_counts(counts)
  end subroutine

end module
