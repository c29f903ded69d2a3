! Both kinds of real, and long runs on air that is nearly empty.
program precision
  use, intrinsic :: iso_fortran_env, only: int8, real32, real64
  use aimaci, only: aimaci_cells_rejected, aimaci_rejected, aimaci_scheme
  use checks, only: check, drift, hour, make_air
  use synthetic_air, only: air_at
  implicit none
  integer, parameter :: n = 300
  type(aimaci_scheme) :: scheme
  real(real32), allocatable :: met(:, :), before(:, :)

  call make_air(n, met, before)
  call scheme%init()
  call both_kinds()
  call extremes()
  call cold_and_nearly_empty()

contains

  subroutine both_kinds()
    real(real32), allocatable :: single(:, :)
    real(real64), allocatable :: double(:, :)
    real, allocatable :: default(:, :)
    allocate (single, source=before)
    allocate (double, source=real(before, real64))
    allocate (default, source=real(before, kind(0.)))
    call scheme%step(hour, met, single)
    call scheme%step(3600._real64, real(met, real64), double)
    call scheme%step(3600., real(met, kind(0.)), default)
    ! They differ by the rounding of the result alone.
    call check(all(abs(single - double) <= 1e-6*double + 1e-30), 'both kinds agree')
    call check(all(abs(default - double) <= 1e-6*double + 1e-30), 'the default kind is one of them')
    call check(drift(real(before, real64), double) < 1e-13_real64, 'real64 totals hold to double precision')
  end subroutine

  subroutine extremes()
    real(real64) :: given(3, 61), state(3, 61)
    integer(int8) :: outcome(3)
    integer :: stat
    given = before(:3, :)
    given(1, :) = 1e-300_real64
    given(2, 20) = 1e300_real64
    given(3, ::3) = -1e-9_real64
    state = given
    call scheme%step(3600._real64, real(met(:3, :), real64), state, outcome, stat=stat)
    call check(stat == aimaci_cells_rejected .and. all((outcome == aimaci_rejected) .eqv. [.false., .true., .false.]), &
      '1e300 is rejected; 1e-300 and slightly negative values are ordinary')
    call check(all(state >= 0) .and. drift(max(given, 0._real64), state) < 1e-13_real64, 'negative values count as zero')
  end subroutine

  subroutine cold_and_nearly_empty()
    real(real64) :: cold(3, 4), given(3, 61), state(3, 61)
    integer :: step
    cold = spread(air_at(15000._real32, 195._real32, 0.4_real32), 1, 3)
    given(1, :) = 1e-16_real64
    given(2, :) = 1e-9_real64*before(1, :)
    given(3, :) = 1e-4_real64*before(2, :)
    state = given
    do step = 1, 10000
      call scheme%step(600._real64, cold, state)
      call check(all(state >= 0), 'cold, nearly empty air stays non-negative')
    end do
    call check(drift(given, state) < 1e-10_real64, 'and keeps every family for 10,000 steps')
  end subroutine

end program
