! Describes Fortran arrays and sections to the library by address and stride, so that none is copied.
module aimaci_arrays
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_loc, c_null_ptr, c_ptr
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use aimaci_c, only: c_field, c_tile
  implicit none
  private
  public :: cells, view_of, cells_of_columns, cells_of_grid

  ! Where an array lies. It is valid only until the host's call returns.
  type :: view
    type(c_ptr) :: first = c_null_ptr
    integer :: real_size = 0, extent(4) = 1
    integer(c_intptr_t) :: stride(4) = 0  ! bytes
  end type

  ! The arguments of a call as the library takes them, or why they do not fit together.
  type :: cells
    type(c_tile) :: tile
    type(c_ptr) :: map = c_null_ptr
    character(80) :: problem = ''
  end type

  interface view_of
    module procedure view_2d_real32, view_3d_real32, view_4d_real32
    module procedure view_2d_real64, view_3d_real64, view_4d_real64
  end interface

contains

  ! The cells of state(n_cells, n_state) and met(n_cells, 4).
  type(cells) function cells_of_columns(state, met) result(found)
    type(view), intent(in) :: state
    type(view), intent(in), optional :: met
    integer :: column
    found%tile = tile_of(state, cell_dims=[1, 3, 4], species_dim=2)
    if (.not. present(met)) return
    if (any(met%extent(1:2) /= [state%extent(1), 4])) then
      found%problem = 'met must have the shape (size(state, 1), 4)'
      return
    end if
    do column = 1, 4
      found%tile%met(column) = c_field(transfer(address(met%first) + (column - 1)*met%stride(2), &
        c_null_ptr), met%stride([1, 3, 4]))
    end do
  end function

  ! The cells of a 4-D array of species and four 3-D fields.
  type(cells) function cells_of_grid(map, species_first, chem, met) result(found)
    type(c_ptr), intent(in) :: map
    logical, intent(in) :: species_first
    type(view), intent(in) :: chem
    type(view), intent(in), optional :: met(4)
    integer :: field
    found%map = map
    if (species_first) then
      found%tile = tile_of(chem, cell_dims=[2, 3, 4], species_dim=1)
    else
      found%tile = tile_of(chem, cell_dims=[1, 2, 3], species_dim=4)
    end if
    if (present(met)) then
      do field = 1, 4
        found%tile%met(field) = c_field(met(field)%first, met(field)%stride(1:3))
        if (any(met(field)%extent(1:3) /= found%tile%extent)) &
          found%problem = 'each meteorological field must have the shape of one species of chem'
      end do
    end if
    if (address(map) == 0) found%problem = 'the species map has not been initialised'
  end function

  type(c_tile) function tile_of(species, cell_dims, species_dim) result(tile)
    type(view), intent(in) :: species
    integer, intent(in) :: cell_dims(3), species_dim
    tile%real_size = species%real_size
    tile%species = species%first
    tile%extent = species%extent(cell_dims)
    tile%stride = species%stride(cell_dims)
    tile%n_species = species%extent(species_dim)
    tile%species_stride = species%stride(species_dim)
  end function

  type(view) function sized(real_size, extent)
    integer, intent(in) :: real_size, extent(:)
    sized%real_size = real_size
    sized%extent(:size(extent)) = extent
  end function

  ! Takes the address of the first element, then that of the last along each dimension.
  subroutine locate(seen, corners)
    type(view), intent(inout) :: seen
    type(c_ptr), intent(in) :: corners(0:)
    integer :: dim
    seen%first = corners(0)
    do dim = 1, size(corners) - 1
      seen%stride(dim) = (address(corners(dim)) - address(corners(0)))/max(seen%extent(dim) - 1, 1)
    end do
  end subroutine

  integer(c_intptr_t) function address(location)
    type(c_ptr), intent(in) :: location
    address = transfer(location, 0_c_intptr_t)
  end function

  type(view) function view_2d_real32(a) result(seen)
    real(real32), intent(in), target :: a(:, :)
    integer :: n(2)
    n = shape(a)
    seen = sized(4, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1)), c_loc(a(n(1), 1)), c_loc(a(1, n(2)))])
  end function

  type(view) function view_2d_real64(a) result(seen)
    real(real64), intent(in), target :: a(:, :)
    integer :: n(2)
    n = shape(a)
    seen = sized(8, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1)), c_loc(a(n(1), 1)), c_loc(a(1, n(2)))])
  end function

  type(view) function view_3d_real32(a) result(seen)
    real(real32), intent(in), target :: a(:, :, :)
    integer :: n(3)
    n = shape(a)
    seen = sized(4, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1, 1)), c_loc(a(n(1), 1, 1)), &
      c_loc(a(1, n(2), 1)), c_loc(a(1, 1, n(3)))])
  end function

  type(view) function view_3d_real64(a) result(seen)
    real(real64), intent(in), target :: a(:, :, :)
    integer :: n(3)
    n = shape(a)
    seen = sized(8, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1, 1)), c_loc(a(n(1), 1, 1)), &
      c_loc(a(1, n(2), 1)), c_loc(a(1, 1, n(3)))])
  end function

  type(view) function view_4d_real32(a) result(seen)
    real(real32), intent(in), target :: a(:, :, :, :)
    integer :: n(4)
    n = shape(a)
    seen = sized(4, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1, 1, 1)), c_loc(a(n(1), 1, 1, 1)), &
      c_loc(a(1, n(2), 1, 1)), c_loc(a(1, 1, n(3), 1)), c_loc(a(1, 1, 1, n(4)))])
  end function

  type(view) function view_4d_real64(a) result(seen)
    real(real64), intent(in), target :: a(:, :, :, :)
    integer :: n(4)
    n = shape(a)
    seen = sized(8, n)
    if (all(n > 0)) call locate(seen, [c_loc(a(1, 1, 1, 1)), c_loc(a(n(1), 1, 1, 1)), &
      c_loc(a(1, n(2), 1, 1)), c_loc(a(1, 1, n(3), 1)), c_loc(a(1, 1, 1, n(4)))])
  end function

end module
