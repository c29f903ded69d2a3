! Mistakes get a message and lose nothing. Takes a model file, which it deletes, and a truncated one.
program bad_input
  use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_quiet_nan, ieee_value
  use, intrinsic :: iso_fortran_env, only: int8, real32
  use aimaci, only: aimaci_cells_rejected, aimaci_counts, aimaci_flagged, aimaci_rejected, &
    aimaci_scheme, aimaci_solved
  use checks, only: argument, check, check_refused, hour, make_air, same_bits
  implicit none
  integer, parameter :: n = 1000
  type(aimaci_scheme) :: scheme
  real(real32), allocatable :: met(:, :), before(:, :), expected(:, :)
  character(300) :: message
  integer :: stat

  call make_air(n, met, before)
  expected = before
  call scheme%step(hour, met, expected, stat=stat, errmsg=message)
  call check_refused(stat, message, 'has not been initialised')
  call paths_and_options()
  call scheme%step(hour, met, expected)

  call one_bad_cell(1, 15., 'temperature')
  call one_bad_cell(2, -1e5, 'pressure')
  call one_bad_cell(4 + 20, ieee_value(0., ieee_quiet_nan), 'so4_a02')
  call one_bad_cell(4 + 2, ieee_value(0., ieee_positive_inf), 'hno3')
  call one_bad_cell(4 + 61, 9.96921e36, 'num_a04')
  call wrong_arguments()
  call flagging()
  call scheme%free()
  call scheme%free()
  deallocate (met, before, expected)

contains

  subroutine paths_and_options()
    integer :: unit
    call scheme%init(model='')
    call scheme%init(model=trim(argument(1))//achar(0)//'junk')
    call scheme%init(model=argument(1))
    open (newunit=unit, file=argument(1), status='old')
    close (unit, status='delete')

    ! Each of these leaves the scheme as it was.
    call scheme%init(model=argument(1), stat=stat, errmsg=message)
    call check_refused(stat, message, trim(argument(1)))
    call scheme%init(model=argument(2), stat=stat, errmsg=message)
    call check_refused(stat, message, trim(argument(2)))
    call scheme%init(engine='native', device='cuda:0', stat=stat, errmsg=message)
    call check_refused(stat, message, 'needs the engine "cuda" or "torch"')
    call scheme%init(engine='torch', stat=stat, errmsg=message)
    call check_refused(stat, message, 'TORCH=1')
    call scheme%init(solver='mosaic', stat=stat, errmsg=message)
    call check_refused(stat, message, 'is not auto, emulator, reference or flag')
    call scheme%init(n_bins=6, stat=stat, errmsg=message)
    call check_refused(stat, message, 'n_bins is 6')
  end subroutine

  ! The columns of met come first, then those of state.
  subroutine one_bad_cell(column, value, name)
    integer, intent(in) :: column
    real(real32), intent(in) :: value
    character(*), intent(in) :: name
    integer, parameter :: bad = 613
    real(real32), allocatable :: cells(:, :), wanted(:, :)
    integer(int8) :: outcome(n)
    type(aimaci_counts) :: counts
    allocate (cells, source=reshape([met, before], [n, 65]))
    cells(bad, column) = value
    allocate (wanted, source=expected)
    wanted(bad, :) = cells(bad, 5:)
    call scheme%step(hour, cells(:, :4), cells(:, 5:), outcome, counts, stat, message)
    call check_refused(stat, message, 'cell 613 (counting from 1) was rejected: '//name)
    call check(stat == aimaci_cells_rejected .and. counts%rejected == 1 .and. outcome(bad) == aimaci_rejected, &
      'the one bad cell is marked')
    call check(all(same_bits(cells(:, 5:), wanted)), 'it keeps its bits while the rest advance')
  end subroutine

  subroutine wrong_arguments()
    real(real32), allocatable :: state(:, :)
    integer(int8) :: outcome(n - 1)
    allocate (state, source=before)
    call scheme%step(-hour, met, state, stat=stat, errmsg=message)
    call check_refused(stat, message, 'dt is -3600')
    call scheme%step(hour, met(2:, :), state, stat=stat, errmsg=message)
    call check_refused(stat, message, 'met must have the shape')
    call scheme%step(hour, met, state(:, :60), stat=stat, errmsg=message)
    call check_refused(stat, message, 'holds 60 species, not 61')
    call scheme%step(hour, met, state, outcome, stat=stat, errmsg=message)
    call check_refused(stat, message, 'outcome must have')
    call check(all(same_bits(state, before)), 'a refused step changes nothing')
  end subroutine

  subroutine flagging()
    integer, parameter :: few = 20
    real(real32), allocatable :: odd(:, :), solved(:, :), flagged(:, :)
    integer(int8) :: outcome(few), flags(few)
    type(aimaci_counts) :: counts
    allocate (odd, source=before(:few, :))
    odd(::2, :) = 3e3*odd(::2, :)
    allocate (solved, flagged, source=odd)
    call scheme%step(hour, met(:few, :), solved, outcome)
    call scheme%init(solver='flag')
    call scheme%step(hour, met(:few, :), flagged, flags, counts)
    call check(counts%flagged > 0 .and. all((flags == aimaci_flagged) .eqv. (outcome == aimaci_solved)), &
      'the cells that would be solved are flagged')
    call check(all(same_bits(flagged, merge(odd, solved, spread(flags == aimaci_flagged, 2, 61)))), 'and left alone')
  end subroutine

end program
