! Built with floating-point traps on. Takes an engine.
program traps
  use, intrinsic :: ieee_arithmetic, only: ieee_get_flag, ieee_get_halting_mode, ieee_get_rounding_mode, &
    ieee_nearest, ieee_round_type, ieee_set_flag, ieee_set_rounding_mode, ieee_up, ieee_usual, operator(==)
  use, intrinsic :: iso_fortran_env, only: int32, real32, real64
  use aimaci, only: aimaci_counts, aimaci_recorder, aimaci_scheme
  use checks, only: argument, check, hour, make_air, same_bits
  implicit none
  character(*), parameter :: solvers(3) = [character(9) :: 'auto', 'emulator', 'reference']
  integer(int32), parameter :: quiet_nan = int(z'7fc00000'), signalling_nan = int(z'7fa00000')
  type(aimaci_scheme) :: scheme
  type(aimaci_recorder) :: recorder
  type(aimaci_counts) :: counts
  type(ieee_round_type) :: rounding
  real(real32), allocatable :: met(:, :), before(:, :), state(:, :), expected(:, :)
  real(real64) :: huge_state(1, 61) = 1e300_real64
  integer(int32) :: bits(3) = [1, quiet_nan, signalling_nan]
  logical :: halting(3), raised(3)
  integer :: solver, stat

  call make_air(67, met, before)
  before(1, :) = 0
  before(2:4, :) = spread(transfer(bits, before), 2, 61)
  met(5, :) = 0
  call ieee_set_flag(ieee_usual, .false.)

  do solver = 1, size(solvers)
    call scheme%init(engine=argument(1), solver=solvers(solver))
    expected = before
    call scheme%step(hour, met, expected, counts=counts, stat=stat)
    call check(counts%rejected == 3, 'zero and subnormal cells advance, and the others are rejected')

    state = before
    call ieee_set_rounding_mode(ieee_up)
    call scheme%step(hour, met, state, stat=stat)
    call ieee_get_rounding_mode(rounding)
    call ieee_set_rounding_mode(ieee_nearest)
    call check(rounding == ieee_up, 'the rounding mode is restored')
    call check(all(same_bits(state, expected)), 'and has no effect on the result')
  end do

  call recorder%open('trapped', fraction=1._real64)
  call recorder%before(hour, met, before)
  call recorder%after(state)
  call recorder%before(3600._real64, real(met(:1, :), real64), huge_state)
  call recorder%after(huge_state)
  call recorder%close()

  call ieee_get_halting_mode(ieee_usual, halting)
  call ieee_get_flag(ieee_usual, raised)
  call check(all(halting) .and. .not. any(raised), 'the traps are on again and no flag is raised')
end program
