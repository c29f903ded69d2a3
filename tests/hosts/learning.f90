! Learning from a host's own scheme: `learning record FOLDER`, aimaci train, `learning judge MODEL`.
program learning
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use aimaci, only: aimaci_recorder, aimaci_scheme
  use checks, only: argument, check, hour, make_air
  use synthetic_air, only: column, hno3, no3
  implicit none
  integer, parameter :: n = 6000, n_recorded = 5000
  real(real32), allocatable :: met(:, :), state(:, :), truth(:, :)
  type(aimaci_scheme) :: reference

  call make_air(n, met, state)
  call reference%init(solver='reference')
  if (argument(1) == 'record') then
    call record(met(:n_recorded, :), state(:n_recorded, :))
  else
    call judge(met(n_recorded + 1:, :), state(n_recorded + 1:, :))
  end if

contains

  ! Unlike anything the library knows: after each step, half of the nitrate returns to the gas.
  subroutine own_scheme(cells_met, cells)
    real(real32), intent(in) :: cells_met(:, :)
    real(real32), intent(inout) :: cells(:, :)
    real(real32), parameter :: ppmv_per_microgram = 28.966e-3/62.007
    integer :: bin
    call reference%step(hour, cells_met, cells)
    do bin = 1, 4
      cells(:, column(no3, bin)) = cells(:, column(no3, bin))/2
      cells(:, hno3) = cells(:, hno3) + ppmv_per_microgram*cells(:, column(no3, bin))
    end do
  end subroutine

  subroutine record(cells_met, cells)
    real(real32), intent(in) :: cells_met(:, :)
    real(real32), intent(inout) :: cells(:, :)
    type(aimaci_recorder) :: recorder
    call recorder%open(argument(2), fraction=0.8_real64)
    call recorder%before(hour, cells_met, cells)
    call own_scheme(cells_met, cells)
    call recorder%after(cells)
    call recorder%close()
  end subroutine

  subroutine judge(cells_met, cells)
    real(real32), intent(in) :: cells_met(:, :), cells(:, :)
    real(real32) :: learned(size(cells, 2)), built_in(size(cells, 2))
    integer :: nitrate(5)
    truth = cells
    call own_scheme(cells_met, truth)
    learned = step_errors(argument(2), cells_met, cells)
    built_in = step_errors('', cells_met, cells)
    nitrate = [hno3, column(no3, [1, 2, 3, 4])]
    print '(a, 5f6.2/a, 5f6.2)', 'step errors of nitrate, learned ', learned(nitrate), &
      '                       built in ', built_in(nitrate)
    call check(count(learned < 1) > size(learned)/2, 'the model beats doing nothing on most columns')
    call check(sum(learned(nitrate)) < min(5., sum(built_in(nitrate)))/2, 'and has learned what is new in this scheme')
  end subroutine

  ! For each column: 0 is perfect, and 1 is no better than doing nothing.
  function step_errors(model, cells_met, cells)
    character(*), intent(in) :: model
    real(real32), intent(in) :: cells_met(:, :), cells(:, :)
    real(real32) :: step_errors(size(cells, 2))
    real(real32), allocatable :: stepped(:, :)
    type(aimaci_scheme) :: scheme
    allocate (stepped, source=cells)
    call scheme%init(model=model, solver='emulator')
    call scheme%step(hour, cells_met, stepped)
    call scheme%free()
    step_errors = sum(abs(stepped - truth), 1)/max(sum(abs(cells - truth), 1), tiny(1.))
  end function

end program
