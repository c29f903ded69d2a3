! The smallest Fortran host: nitric acid and ammonia condense on cold, damp sulfate particles.
program step
  use aimaci, only: aimaci_scheme, aimaci_state_name, aimaci_state_unit
  implicit none
  integer, parameter :: hno3 = 2, nh3 = 4, so4_a02 = 20, no3_a02 = 21, nh4_a02 = 25, num_a02 = 33
  type(aimaci_scheme) :: scheme
  real :: met(1, 4), state(1, 61)

  met(1, :) = [275., 101325., 1.28, 0.0035]  ! K, Pa, kg/m3, kg/kg
  state = 0
  state(1, [hno3, nh3]) = [0.002, 0.005]  ! ppmv
  state(1, [so4_a02, nh4_a02]) = [4., 1.5]  ! ug/kg
  state(1, num_a02) = 3e8  ! 1/kg

  call scheme%init()
  call scheme%step(3600., met, state)
  call scheme%free()

  print '(a, f6.2, 1x, a)', trim(aimaci_state_name(no3_a02)), state(1, no3_a02), trim(aimaci_state_unit(no3_a02))
  if (state(1, no3_a02) < 1) error stop 'the nitric acid did not condense'
end program
