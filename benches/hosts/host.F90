! host CELLS CELLS_IN_A_CALL PASSES flat|tile|columns|openmp|species-first
! Steps the cells of the file "air", and prints the processor and elapsed seconds of each pass.
program host
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use aimaci, only: aimaci_name_length, aimaci_scheme, aimaci_species_map, aimaci_state_name
  implicit none

  integer, parameter :: wp = merge(real32, real64, BYTES == 4)
  real(wp), parameter :: dt = 3600
  ! As in WRF-Chem, the aerosol follows the species of the gas phase.
  integer, parameter :: nx = 140, nz = 49, halo = 5, n_others = 50, n_state = 61
  integer :: cells, in_a_call, ny, pass, column
  character(16) :: layout
  character(aimaci_name_length) :: names(n_others + n_state)
  real(real32), allocatable :: air(:, :)
  real(wp), allocatable :: flat(:, :), met(:, :, :, :), chem(:, :, :, :)
  type(aimaci_scheme) :: scheme
  type(aimaci_species_map) :: map
  real(real64) :: processor(2)
  integer(int64) :: clock(2), rate

  cells = number(1)
  in_a_call = number(2)
  ny = cells/(nx*nz)
  call get_command_argument(4, layout)
  call read_air()
  names = ''
  names(n_others + 1:) = [character(aimaci_name_length) :: (aimaci_state_name(column), column=1, n_state)]
  call map%init(names, species_first=layout == 'species-first')
  call scheme%init()

  do pass = 1, number(3)
    call fill()
    call system_clock(clock(1), rate)
    call cpu_time(processor(1))
    call step()
    call cpu_time(processor(2))
    call system_clock(clock(2))
    print *, processor(2) - processor(1), real(clock(2) - clock(1), real64)/rate
  end do

contains

  integer function number(position)
    integer, intent(in) :: position
    character(16) :: text
    call get_command_argument(position, text)
    read (text, *) number
  end function

  subroutine read_air()
    integer :: unit, length
    open (newunit=unit, file='air', access='stream', action='read')
    inquire (unit, size=length)
    allocate (air(length/(4*(4 + n_state)), 4 + n_state))
    read (unit) air
    close (unit)
  end subroutine

  ! The cells that a call steps together are neighbours in the file, whatever the layout.
  subroutine fill()
    integer :: cell, order(3), species
    real(wp), allocatable :: grid(:, :, :)
    flat = air([(1 + modulo(cell, size(air, 1)), cell=0, cells - 1)], :)
    if (layout == 'flat') return
    if (.not. allocated(met)) then
      allocate (met(1 - halo:nx + halo, nz + 1, 1 - halo:ny + halo, 4), source=0._wp)
      if (layout == 'species-first') then
        allocate (chem(size(names), nx, nz, ny), source=0._wp)
      else
        allocate (chem(1 - halo:nx + halo, nz + 1, 1 - halo:ny + halo, size(names)), source=0._wp)
      end if
    end if
    order = merge([2, 1, 3], [1, 2, 3], layout == 'columns')
    do column = 1, 4 + n_state
      grid = reshape(flat(:, column), [nx, nz, ny], order=order)
      species = n_others + column - 4
      if (column <= 4) then
        met(1:nx, :nz, 1:ny, column) = grid
      else if (layout == 'species-first') then
        chem(species, :, :, :) = grid
      else
        chem(1:nx, :nz, 1:ny, species) = grid
      end if
    end do
  end subroutine

  subroutine step()
    integer :: i, j
    select case (layout)
    case ('flat')
      do i = 1, cells, in_a_call
        call scheme%step(dt, flat(i:i + in_a_call - 1, :4), flat(i:i + in_a_call - 1, 5:))
      end do
    case ('tile')
      call step_part(met(1:nx, :nz, 1:ny, :), chem(1:nx, :nz, 1:ny, :))
    case ('species-first')
      call step_part(met(1:nx, :nz, 1:ny, :), chem)
    case ('columns')
      do j = 1, ny
        do i = 1, nx
          call step_part(met(i:i, :nz, j:j, :), chem(i:i, :nz, j:j, :))
        end do
      end do
    case ('openmp')
      !$omp parallel do num_threads(2)
      do j = 1, ny
        call step_part(met(1:nx, :nz, j:j, :), chem(1:nx, :nz, j:j, :))
      end do
    case default
      error stop 'unknown layout'
    end select
  end subroutine

  subroutine step_part(weather, species)
    real(wp), intent(in) :: weather(:, :, :, :)
    real(wp), intent(inout) :: species(:, :, :, :)
    call scheme%step(dt, map, weather(:, :, :, 1), weather(:, :, :, 2), weather(:, :, :, 3), &
      weather(:, :, :, 4), species)
  end subroutine

end program
