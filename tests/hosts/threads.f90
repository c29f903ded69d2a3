! OpenMP threads share one scheme and one recorder, and the library's own threads share a step.
program threads
  use, intrinsic :: iso_fortran_env, only: int8, real32, real64
  use aimaci, only: aimaci_counts, aimaci_inert_species, aimaci_name_length, aimaci_recorder, &
    aimaci_scheme, aimaci_species_map, aimaci_state_name
  use checks, only: check, hour, make_air, same_bits
  implicit none
  integer, parameter :: n = 2000, batch = 25
  type(aimaci_scheme) :: scheme
  type(aimaci_recorder) :: recorder
  real(real32), allocatable :: met(:, :), before(:, :), serial(:, :), state(:, :)
  integer :: first

  call make_air(n, met, before)
  allocate (serial, state, source=before)
  call scheme%init()
  call scheme%step(hour, met, serial)

  call recorder%open('records', rank=7, fraction=1._real64)
  !$omp parallel do num_threads(4) schedule(static, 1)
  do first = 1, n, batch
    call record_and_step(met(first:first + batch - 1, :), state(first:first + batch - 1, :), first)
  end do
  call recorder%close()
  call check(all(same_bits(state, serial)), 'threads give the serial bits')
  call check_recording()
  call check_own_threads()

contains

  ! A tile with a halo, an inert species and two bad cells.
  subroutine check_own_threads()
    character(aimaci_name_length) :: names(65)
    type(aimaci_species_map) :: map
    type(aimaci_counts) :: counts(3)
    real(real32), allocatable :: air(:, :, :, :), chem(:, :, :, :, :)
    integer(int8) :: outcome(23, 8, 10, 3)
    character(200) :: messages(3)
    integer :: column, run, stat
    names = [character(aimaci_name_length) :: (aimaci_state_name(column), column=1, 61), &
      'dust_a01', 'dust_a02', 'dust_a03', 'dust_a04']
    call map%init(names, inert=[aimaci_inert_species('dust', 2.6_real64)])
    allocate (air(25, 8, 10, 4), chem(25, 8, 10, 65, 3))
    air = reshape(met, shape(air))
    air(7, 3, [4, 9], 1) = 0
    do run = 1, 3
      chem(:, :, :, :, run) = reshape(before, [25, 8, 10, 65], pad=[0.01_real32])
      call scheme%init(threads=run**3)
      call scheme%step(hour, map, air(2:24, :, :, 1), air(2:24, :, :, 2), air(2:24, :, :, 3), air(2:24, :, :, 4), &
        chem(2:24, :, :, :, run), outcome(:, :, :, run), counts(run), stat=stat, errmsg=messages(run))
      call check(index(messages(run), '(6, 3, 4)') > 0 .and. counts(run)%rejected == 2, 'the first bad cell is named')
      call check(all(same_bits(chem(:, :, :, :, run), chem(:, :, :, :, 1))), 'any number of threads gives the same bits')
      call check(all(outcome(:, :, :, run) == outcome(:, :, :, 1)) .and. counts(run)%solved == counts(1)%solved, &
        'and the same outcomes')
    end do
    call scheme%init(threads=-1, stat=stat, errmsg=messages(1))
    call check(index(messages(1), 'threads is -1') > 0, 'a negative number of threads is refused')
  end subroutine

  subroutine record_and_step(own_met, own_state, marker)
    real(real32), intent(in) :: own_met(:, :)
    real(real32), intent(inout) :: own_state(:, :)
    integer, intent(in) :: marker
    type(aimaci_counts) :: counts
    character(100) :: message, wanted
    integer :: stat
    call recorder%before(hour, own_met, own_state)
    call scheme%step(hour, own_met, own_state, counts=counts)
    call recorder%after(own_state)
    call check(counts%emulated + counts%solved == batch, 'each thread gets its own counts')
    call scheme%step(-real(marker, real32), own_met, own_state, stat=stat, errmsg=message)
    write (wanted, '(a, i0, a)') 'dt is -', marker, ' s'
    call check(index(message, trim(wanted)) > 0, 'and its own messages')
  end subroutine

  ! Reads the file as docs/recording.md describes it.
  subroutine check_recording()
    real(real32) :: pair(128)
    logical :: seen(n)
    integer :: unit, record, cell, bytes
    open (newunit=unit, file='records/rank-00007.aimrec', access='stream', action='read')
    inquire (unit, size=bytes)
    call check(bytes == 16 + 512*n, 'every cell is recorded')
    seen = .false.
    do record = 1, n
      read (unit, pos=17 + 512*(record - 1)) pair
      cell = findloc(same_bits(met(:, 1), pair(2)) .and. same_bits(met(:, 2), pair(3)), .true., 1)
      call check(all(same_bits(pair(:127), [hour, met(cell, :), before(cell, :), serial(cell, :)])), &
        'each cell is paired with its own result')
      seen(cell) = .true.
    end do
    call check(all(seen), 'and recorded once')
  end subroutine

end program
