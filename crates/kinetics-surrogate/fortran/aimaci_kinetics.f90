!> aimaci's surrogate of the multiphase kinetic model KM-SUB. Link with -laimaci_kinetics.
module aimaci_kinetics
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int32_t, c_null_char, c_null_ptr, c_ptr, c_size_t
  implicit none
  private

  !> The places in a set of inputs.
  integer, parameter, public :: &
    kinetics_k_br = 1, &    ! rate coefficient in the bulk, cm3/s
    kinetics_k_slr = 2, &   ! rate coefficient at the surface, cm2/s
    kinetics_d_x = 3, &     ! bulk diffusivity of the gas X, cm2/s
    kinetics_d_y = 4, &     ! bulk diffusivity of the particle's Y, cm2/s
    kinetics_henry = 5, &   ! Henry's law coefficient of X, mol/cm3/atm
    kinetics_tau = 6, &     ! desorption lifetime of X, s
    kinetics_alpha = 7, &   ! accommodation coefficient on a free surface
    kinetics_radius = 8, &  ! of the particle, cm
    kinetics_x_gas = 9, &   ! X in the gas, 1/cm3
    kinetics_y_bulk = 10, & ! Y in the particle at the start, 1/cm3
    kinetics_n_inputs = 10
  !> The places in a set of times: when 90, 50 and 10 % of Y remain, s.
  integer, parameter, public :: kinetics_t90 = 1, kinetics_t50 = 2, kinetics_t10 = 3, kinetics_n_times = 3
  !> How a call ends. With kinetics_outside all times were written, but some are flagged.
  integer, parameter, public :: kinetics_ok = 0, kinetics_outside = 1, kinetics_error = 2

  !> Any number of threads may use one at once.
  type, public :: kinetics_surrogate
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: init, times => decay_times, ranges => input_ranges, free
  end type

  interface
    integer(c_int32_t) function c_create(path, handle, message, capacity) bind(c, name='aimaci_kinetics_create')
      import :: c_char, c_int32_t, c_ptr, c_size_t
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: handle
      character(kind=c_char), intent(inout) :: message(*)
      integer(c_size_t), value :: capacity
    end function
    subroutine c_free(handle) bind(c, name='aimaci_kinetics_free')
      import :: c_ptr
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int32_t) function c_ranges(handle, ranges) bind(c, name='aimaci_kinetics_ranges')
      import :: c_double, c_int32_t, c_ptr
      type(c_ptr), value :: handle
      real(c_double), intent(out) :: ranges(*)
    end function
    integer(c_int32_t) function c_times(handle, count, inputs, times, flags) bind(c, name='aimaci_kinetics_times')
      import :: c_double, c_int32_t, c_ptr, c_size_t
      type(c_ptr), value :: handle
      integer(c_size_t), value :: count
      real(c_double), intent(in) :: inputs(*)
      real(c_double), intent(out) :: times(*)
      integer(c_int32_t), intent(out) :: flags(*)
    end function
  end interface

contains

  !> Loads the built-in surrogate, or a file from `aimaci kinetics train`.
  subroutine init(self, status, path, message)
    class(kinetics_surrogate), intent(inout) :: self
    integer, intent(out) :: status
    character(*), intent(in), optional :: path
    character(*), intent(out), optional :: message !< why it failed
    character(1024, kind=c_char) :: text

    call self%free()
    text = c_null_char
    if (present(path)) then
      status = c_create(trim(path)//c_null_char, self%handle, text, len(text, c_size_t))
    else
      status = c_create(c_null_char, self%handle, text, len(text, c_size_t))
    end if
    if (present(message)) message = text(:index(text, c_null_char) - 1)
  end subroutine

  !> The status is kinetics_error before init, or if the shapes are not these.
  subroutine decay_times(self, inputs, times, flags, status)
    class(kinetics_surrogate), intent(in) :: self
    real(c_double), intent(in), contiguous :: inputs(:, :) !< (kinetics_n_inputs, n)
    real(c_double), intent(out), contiguous :: times(:, :) !< (kinetics_n_times, n), s
    !> (n); btest(flag, i - 1) if input i is outside its range. The times are then extrapolated, or
    !> NaN if an input is negative or not finite.
    integer(c_int32_t), intent(out), contiguous :: flags(:)
    integer, intent(out) :: status

    status = kinetics_error
    if (any(shape(inputs) /= [kinetics_n_inputs, size(flags)])) return
    if (any(shape(times) /= [kinetics_n_times, size(flags)])) return
    status = c_times(self%handle, size(flags, kind=c_size_t), inputs, times, flags)
  end subroutine

  !> The lowest and the highest value of each input that the surrogate was trained on.
  subroutine input_ranges(self, ranges, status)
    class(kinetics_surrogate), intent(in) :: self
    real(c_double), intent(out) :: ranges(2, kinetics_n_inputs)
    integer, intent(out) :: status

    status = c_ranges(self%handle, ranges)
  end subroutine

  subroutine free(self)
    class(kinetics_surrogate), intent(inout) :: self

    call c_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
