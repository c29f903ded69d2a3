!> The surrogate from Fortran.
program kinetics
  use, intrinsic :: iso_fortran_env, only: int32, real64
  use aimaci_kinetics, only: kinetics_error, kinetics_n_inputs, kinetics_n_times, kinetics_ok, &
                             kinetics_outside, kinetics_radius, kinetics_surrogate
  implicit none
  type(kinetics_surrogate) :: surrogate
  real(real64) :: inputs(kinetics_n_inputs, 2), times(kinetics_n_times, 2), ranges(2, kinetics_n_inputs)
  integer(int32) :: flags(2)
  integer :: status
  character(200) :: message

  ! Ozone on oleic acid, and the same in a particle that is too large.
  inputs = spread([1.7d-15, 6d-12, 1d-5, 1d-10, 4.8d-4, 1d-2, 4.2d-4, 2d-5, 7d13, 1.21d21], 2, 2)
  inputs(kinetics_radius, 2) = 1d-2

  call surrogate%init(status, 'missing.safetensors   ', message)
  if (status /= kinetics_error .or. index(message, 'missing.safetensors:') == 0) error stop 'a missing file'
  call surrogate%times(inputs, times, flags, status)
  if (status /= kinetics_error) error stop 'a call before init'

  call surrogate%init(status)
  if (status /= kinetics_ok) error stop 'init'
  call surrogate%times(inputs, times, flags, status)
  if (status /= kinetics_outside .or. any(flags /= [0, ibset(0, kinetics_radius - 1)])) error stop 'flags'
  if (.not. all(abs(times(:, 1)/[3.25d0, 16.45d0, 30.54d0] - 1) < 0.02)) error stop 'times'
  call surrogate%times(inputs(:9, :), times, flags, status)
  if (status /= kinetics_error) error stop 'a wrong shape'
  call surrogate%ranges(ranges, status)
  if (status /= kinetics_ok .or. abs(ranges(2, kinetics_radius) - 5d-3) > 1d-12) error stop 'ranges'
  call surrogate%free()
  call surrogate%free()
end program
