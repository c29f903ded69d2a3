! What the Fortran tests share.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64, real32, real64
  use aimaci, only: aimaci_name_length, aimaci_state_name
  use synthetic_air, only: family_totals, n_state, sample_air
  implicit none
  private
  public :: check, check_refused, same_bits, make_air, state_names, drift, argument

  real(real32), parameter, public :: hour = 3600

  interface same_bits
    module procedure same_bits_real32, same_bits_real64
  end interface

contains

  subroutine check(holds, claim)
    logical, intent(in) :: holds
    character(*), intent(in) :: claim
    if (holds) return
    write (error_unit, '(2a)') 'not true: ', claim
    error stop 1
  end subroutine

  subroutine check_refused(stat, message, text)
    integer, intent(in) :: stat
    character(*), intent(in) :: message, text
    call check(stat /= 0 .and. index(message, text) > 0, 'refused with "'//text//'": '//trim(message))
  end subroutine

  elemental logical function same_bits_real32(a, b)
    real(real32), intent(in) :: a, b
    same_bits_real32 = transfer(a, 0_int32) == transfer(b, 0_int32)
  end function

  elemental logical function same_bits_real64(a, b)
    real(real64), intent(in) :: a, b
    same_bits_real64 = transfer(a, 0_int64) == transfer(b, 0_int64)
  end function

  subroutine make_air(n_cells, met, state)
    integer, intent(in) :: n_cells
    real(real32), allocatable, intent(out) :: met(:, :), state(:, :)
    allocate (met(n_cells, 4), state(n_cells, n_state))
    call sample_air(met, state)
  end subroutine

  function state_names(n_columns) result(names)
    integer, intent(in) :: n_columns
    character(aimaci_name_length) :: names(n_columns)
    integer :: column
    do column = 1, n_columns
      names(column) = aimaci_state_name(column)
    end do
  end function

  ! The largest relative change of a family in any row.
  pure real(real64) function drift(before, after)
    real(real64), intent(in) :: before(:, :), after(:, :)
    integer :: cell
    drift = 0
    do cell = 1, size(before, 1)
      associate (old => family_totals(before(cell, :)), new => family_totals(after(cell, :)))
        drift = max(drift, maxval(abs(new - old)/max(old, tiny(old))))
      end associate
    end do
  end function

  character(1024) function argument(position)
    integer, intent(in) :: position
    call get_command_argument(position, argument)
  end function

end module
