! Prints the bits of a host's own cube roots and remainders, with the library linked or without it.
program own_maths
  use, intrinsic :: iso_fortran_env, only: int64, real64
#ifdef WITH_AIMACI
  use aimaci, only: aimaci_scheme
#endif
  implicit none
  real(real64), volatile :: x
  integer :: i
#ifdef WITH_AIMACI
  type(aimaci_scheme) :: scheme
  call scheme%init()
#endif
  do i = 1, 2000
    x = 0.37_real64*i
    print '(2z17)', transfer(x**(1._real64/3), 0_int64), transfer(mod(x, 0.11_real64), 0_int64)
  end do
end program
