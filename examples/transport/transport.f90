! A small 3-D chemistry-transport model on MPI and OpenMP, built around the aerosol step.
!
!   mpirun -n 4 transport "grid=12,12,6 first_day=181 hours=240 output='july.nc'"
program transport
  use, intrinsic :: iso_fortran_env, only: int64
  use aimaci, only: aimaci_counts, aimaci_scheme, aimaci_species_map, aimaci_state_name
  use climate, only: meteorology
  use domain, only: divide_domain, first, height_of, last, nx, nz, rank, x_of, y_of
  use history, only: close_history, create_history, read_restart, write_history
  use mpi_f08, only: MPI_COMM_WORLD, MPI_Finalize, MPI_Init_thread, MPI_INTEGER8, MPI_Reduce, MPI_SUM, &
    MPI_THREAD_FUNNELED
  use processes, only: advect, deposit, dt, emit, mix
  use synthetic_air, only: fresh_air, n_state
  implicit none

  integer :: grid(3) = [12, 12, 6], first_day = 0, hours = 240, output_hours = 6
  character(1024) :: output = 'history.nc', restart = '', model = ''
  character(16) :: solver = 'auto'
  namelist /settings/ grid, first_day, hours, output_hours, output, restart, model, solver

  type(aimaci_scheme) :: scheme
  type(aimaci_species_map) :: map
  real, allocatable :: met(:, :, :, :), chem(:, :, :, :)  ! (i, k, j, variable)
  integer(int64) :: tally(2) = 0, total(2)  ! emulated, solved
  integer :: start, hour, j, column, threading

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
  call read_settings()
  call divide_domain(grid)
  call scheme%init(model=model, solver=solver)
  call map%init([(aimaci_state_name(column), column=1, n_state)])
  call set_initial_air()
  call create_history(trim(output))

  do hour = start + 1, start + hours
    call advect(chem, hour)
    !$omp parallel do schedule(dynamic) reduction(+:tally)
    do j = first, last
      call advance_row(j, hour, tally)
    end do
    if (modulo(hour, output_hours) == 0 .or. hour == start + hours) &
      call write_history(hour, met, chem(1:nx, :, first:last, :))
  end do

  call close_history()
  call MPI_Reduce(tally, total, 2, MPI_INTEGER8, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(2a, 2(i0, a))', trim(output), ': ', total(1), ' cell steps emulated, ', total(2), ' solved'
  call map%free()
  call scheme%free()
  call MPI_Finalize()

contains

  subroutine read_settings()
    character(4096) :: text
    call get_command_argument(1, text)
    text = '&settings '//trim(text)//' /'
    read (text, nml=settings)
    if (output_hours < 1) error stop 'output_hours must be at least 1'
  end subroutine

  ! The halo on the edge of the domain keeps these values, and feeds the inflow.
  subroutine set_initial_air()
    integer :: i, k, row
    allocate (met(nx, nz, first:last, 4), chem(0:nx + 1, nz, first - 1:last + 1, n_state))
    do concurrent(i=0:nx + 1, k=1:nz, row=first - 1:last + 1)
      chem(i, k, row, :) = 0.3*fresh_air(x_of(i), y_of(row), height_of(k))
    end do
    start = 24*first_day
    if (restart /= '') call read_restart(trim(restart), start, chem(1:nx, :, first:last, :))
  end subroutine

  subroutine advance_row(row, now, cells)
    integer, intent(in) :: row, now
    integer(int64), intent(inout) :: cells(2)
    type(aimaci_counts) :: counts
    integer :: i, k
    do i = 1, nx
      do k = 1, nz
        met(i, k, row, :) = meteorology(x_of(i), y_of(row), height_of(k), now)
      end do
      call emit(chem(i, :, row, :), x_of(i), y_of(row), now)
      call mix(chem(i, :, row, :), met(i, :, row, 3), x_of(i), y_of(row), now)
      call deposit(chem(i, :, row, :), x_of(i), y_of(row), now)
    end do
    call scheme%step(dt, map, met(:, :, row:row, 1), met(:, :, row:row, 2), met(:, :, row:row, 3), &
      met(:, :, row:row, 4), chem(1:nx, :, row:row, :), counts=counts, first_index=[1, 1, row])
    cells = cells + [counts%emulated, counts%solved]
  end subroutine

end program
