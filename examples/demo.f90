! Advances the aerosol chemistry of a whole model grid by an hour, by default on one core.
!
!   demo [NX NY NZ [ENGINE [DEVICE [THREADS]]]]
program demo
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real32, real64
  use aimaci, only: aimaci_counts, aimaci_scheme, aimaci_version
  use synthetic_air, only: column, family_totals, fresh_air, mix_for_an_hour, n_bins, n_state, &
    nh4, no3, num, so4, water, weather
  implicit none

  real(real32), parameter :: dt = 3600
  integer, parameter :: spin_up_hours = 12, most_parcels(3) = [14, 10, 25], most_samples = 3000
  ! WRF-Chem's own MOSAIC, measured in a separate run on other cells; see docs/performance.md.
  integer, parameter :: mosaic_microseconds = 480

  integer :: grid(3) = [140, 105, 49], coarse(3), n_cells, threads = 1
  character(16) :: engine = '', device = ''
  real(real32), allocatable :: met(:, :), state(:, :), parcels(:, :)
  type(aimaci_scheme) :: scheme
  type(aimaci_counts) :: counts
  real(real64) :: seconds, processor_seconds, memory_before, extra_memory

  call read_arguments()
  n_cells = product(grid)
  coarse = min(grid, most_parcels)
  allocate (met(n_cells, 4), state(n_cells, n_state), parcels(product(coarse), n_state), source=1._real32)
  memory_before = memory('VmRSS:')

  call scheme%init(engine=engine, device=device, threads=threads)
  print '(7a)', 'aimaci ', trim(aimaci_version()), ', ', trim(scheme%engine()), ' engine on ', trim(scheme%device())
  print '(a, 3(i0, a), i0, a/)', 'A grid of ', grid(1), ' x ', grid(2), ' x ', grid(3), ' = ', n_cells, &
    ' cells of urban, rural, marine, desert and upper air, advanced by one hour'
  call spin_up()
  call fill_grid()

  call timed_step(scheme, met, state, seconds, processor_seconds)
  extra_memory = memory('VmHWM:') - memory_before

  print '(a, f9.2, a, f7.2, a)', 'Time           ', seconds, ' s elapsed,', processor_seconds, ' s of processor time'
  print '(a, f9.2, a)', 'For each cell  ', 1e6_real64*processor_seconds/n_cells, ' us of processor time'
  print '(a, i9, a)', 'MOSAIC         ', mosaic_microseconds, ' us, as measured in a separate run on similar air'
  print '(a, i9, a, 2(i0, a))', 'Outcomes       ', counts%emulated, ' emulated, ', counts%solved, &
    ' handed to the reference solver, ', counts%rejected, ' rejected'
  print '(a, es9.1, a)', 'Conservation   ', worst_drift(), ' at worst, relative, over every cell and family'
  if (memory_before > 0) print '(a, f9.1, a)', 'Extra memory   ', extra_memory, ' MB at the peak, beyond the arrays'
  call compare_with_reference()
  if (scheme%engine() /= 'native') call compare_with_native()
  call scheme%free()

contains

  subroutine read_arguments()
    character(32) :: text
    integer :: axis, status
    if (command_argument_count() == 0) return
    do axis = 1, 3
      call get_command_argument(axis, text)
      read (text, *, iostat=status) grid(axis)
      if (status /= 0) grid(axis) = 0
    end do
    if (command_argument_count() > 5) then
      call get_command_argument(6, text)
      read (text, *, iostat=status) threads
      if (status /= 0) threads = 0
    end if
    if (threads < 1 .or. any(grid < 1) .or. product(real(grid, real64)) > huge(n_cells)) then
      write (error_unit, '(a)') 'usage: demo [NX NY NZ [ENGINE [DEVICE [THREADS]]]], with 1 to 2**31 - 1 cells'
      stop 2
    end if
    if (command_argument_count() > 3) call get_command_argument(4, engine)
    if (command_argument_count() > 4) call get_command_argument(5, device)
  end subroutine

  ! The centre of a cell as shares of the domain. Cells are numbered with x fastest.
  pure function centre(cell, extent)
    integer, intent(in) :: cell, extent(3)
    real(real32) :: centre(3)
    centre = (modulo((cell - 1)/[1, extent(1), extent(1)*extent(2)], extent) + 0.5_real32)/extent
  end function

  ! Levels crowd towards the ground, as a model's do, and reach 16 km.
  pure subroutine force(place, hour, cell_met, cell_state)
    real(real32), intent(in) :: place(3)
    integer, intent(in) :: hour
    real(real32), intent(out) :: cell_met(:)
    real(real32), intent(inout) :: cell_state(:)
    real(real32) :: height
    height = 16000*place(3)**2
    cell_met = weather(place(1), place(2), height, real(hour, real32))
    if (hour == 0) cell_state = fresh_air(place(1), place(2), height)
    call mix_for_an_hour(cell_state, fresh_air(place(1), place(2), height))
  end subroutine

  ! A running model's air has been through the aerosol step before, so a coarse grid is aged first.
  subroutine spin_up()
    integer :: hour, cell
    do hour = 0, spin_up_hours - 1
      do cell = 1, size(parcels, 1)
        call force(centre(cell, coarse), hour, met(cell, :), parcels(cell, :))
      end do
      call scheme%step(dt, met(:size(parcels, 1), :), parcels)
    end do
  end subroutine

  ! The nearest aged parcel, after an hour of this cell's own sources and in its own weather.
  pure subroutine initial_cell(cell, cell_met, cell_state)
    integer, intent(in) :: cell
    real(real32), intent(out) :: cell_met(:), cell_state(:)
    real(real32) :: place(3)
    place = centre(cell, grid)
    cell_state = parcels(1 + sum(min(int(place*coarse), coarse - 1)*[1, coarse(1), coarse(1)*coarse(2)]), :)
    call force(place, spin_up_hours, cell_met, cell_state)
  end subroutine

  subroutine fill_grid()
    real(real32) :: cell_met(4), cell_state(n_state)
    integer :: cell
    do cell = 1, n_cells
      call initial_cell(cell, cell_met, cell_state)
      met(cell, :) = cell_met
      state(cell, :) = cell_state
    end do
  end subroutine

  subroutine timed_step(stepper, cells_met, cells_state, elapsed, processor)
    type(aimaci_scheme), intent(in) :: stepper
    real(real32), intent(in) :: cells_met(:, :)
    real(real32), intent(inout) :: cells_state(:, :)
    real(real64), intent(out) :: elapsed, processor
    real(real64) :: processor_start
    integer(int64) :: start, finish, rate
    call system_clock(start, rate)
    call cpu_time(processor_start)
    call stepper%step(dt, cells_met, cells_state, counts=counts)
    call cpu_time(processor)
    call system_clock(finish)
    elapsed = real(finish - start, real64)/rate
    processor = processor - processor_start
  end subroutine

  real(real64) function worst_drift()
    real(real32) :: cell_met(4), before(n_state)
    integer :: cell
    worst_drift = 0
    do cell = 1, n_cells
      call initial_cell(cell, cell_met, before)
      worst_drift = max(worst_drift, &
        maxval(abs(family_totals(real(state(cell, :), real64))/family_totals(real(before, real64)) - 1)))
    end do
  end function

  subroutine compare_with_reference()
    character(*), parameter :: names(5) = [character(8) :: 'sulfate', 'nitrate', 'ammonium', 'water', 'number']
    integer, parameter :: species(5) = [so4, no3, nh4, water, num]
    real(real64), parameter :: golden_ratio = (1 + sqrt(5._real64))/2
    type(aimaci_scheme) :: reference
    real(real32), allocatable :: sample_met(:, :), before(:, :), exact(:, :)
    integer, allocatable :: cells(:)
    real(real64) :: elapsed, processor
    integer :: n, row, columns(n_bins), bin

    n = min(n_cells, most_samples)
    allocate (cells(n), sample_met(n, 4), before(n, n_state))
    do row = 1, n
      cells(row) = 1 + int(n_cells*modulo(row*golden_ratio, 1._real64))
      call initial_cell(cells(row), sample_met(row, :), before(row, :))
    end do
    exact = before
    call reference%init(solver='reference')
    call timed_step(reference, sample_met, exact, elapsed, processor)
    call reference%free()

    print '(/a, i0, a, f0.1, a)', 'On ', n, ' of these cells the reference solver takes ', &
      1e6_real64*processor/n, ' us each. Errors against it, summed over bins:'
    print '(a)', '               aimaci   doing nothing'
    do row = 1, size(species)
      columns = column(species(row), [(bin, bin=1, n_bins)])
      print '(2x, a, f9.2, a, f14.2, a)', names(row), &
        100*sum(abs(state(cells, columns) - exact(:, columns)))/sum(exact(:, columns)), ' %', &
        100*sum(abs(before(:, columns) - exact(:, columns)))/sum(exact(:, columns)), ' %'
    end do
  end subroutine

  subroutine compare_with_native()
    real(real64) :: elapsed, processor
    call fill_grid()
    call scheme%init(threads=threads)
    call timed_step(scheme, met, state, elapsed, processor)
    print '(/a, f7.2, a, f7.2, a)', 'The native engine on the same grid:', elapsed, ' s elapsed,', processor, &
      ' s of processor time'
  end subroutine

  ! A figure from Linux's /proc/self/status in MB, or zero where there is none.
  real(real64) function memory(key)
    character(*), intent(in) :: key
    character(80) :: line
    integer :: unit, status
    memory = 0
    open (newunit=unit, file='/proc/self/status', action='read', status='old', iostat=status)
    if (status /= 0) return
    do while (status == 0)
      read (unit, '(a)', iostat=status) line
      if (index(line, key) == 1) read (line(len(key) + 2:), *) memory
    end do
    close (unit)
    memory = memory*1024/1e6_real64
  end function

end program
