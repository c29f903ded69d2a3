! The grid, and its division among MPI ranks into bands of rows.
module domain
  use mpi_f08, only: MPI_Comm_rank, MPI_Comm_size, MPI_COMM_WORLD, MPI_Gatherv, MPI_PROC_NULL, MPI_REAL, &
    MPI_Sendrecv, MPI_STATUS_IGNORE
  implicit none
  private
  public :: divide_domain, exchange_halos, gather, x_of, y_of, height_of, face_of, thickness_of

  real, parameter, public :: side = 2400e3, top = 10e3  ! m
  ! This rank holds rows first to last of nx x nz x ny cells.
  integer, public, protected :: nx, ny, nz, first, last, rank
  integer :: n_ranks

contains

  subroutine divide_domain(grid)
    integer, intent(in) :: grid(3)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, n_ranks)
    nx = grid(1)
    ny = grid(2)
    nz = grid(3)
    if (any(grid < 1) .or. n_ranks > ny) error stop 'the grid needs at least one row of cells for each rank'
    first = rows_before(rank) + 1
    last = rows_before(rank + 1)
  end subroutine

  elemental integer function rows_before(some_rank)
    integer, intent(in) :: some_rank
    rows_before = some_rank*ny/n_ranks
  end function

  ! Positions as shares of the side.
  elemental real function x_of(i)
    integer, intent(in) :: i
    x_of = (i - 0.5)/nx
  end function

  elemental real function y_of(j)
    integer, intent(in) :: j
    y_of = (j - 0.5)/ny
  end function

  ! The height of the top of a level, m.
  elemental real function face_of(k)
    integer, intent(in) :: k
    face_of = top*(real(k)/nz)**2
  end function

  elemental real function height_of(k)
    integer, intent(in) :: k
    height_of = (face_of(k - 1) + face_of(k))/2
  end function

  elemental real function thickness_of(k)
    integer, intent(in) :: k
    thickness_of = face_of(k) - face_of(k - 1)
  end function

  ! Halos on the edge of the domain are left as they are.
  subroutine exchange_halos(chem)
    real, intent(inout) :: chem(0:, :, first - 1:, :)
    integer :: south, north
    south = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    north = merge(rank + 1, MPI_PROC_NULL, rank < n_ranks - 1)
    call shift(last, north, first - 1, south)
    call shift(first, south, last + 1, north)
  contains
    subroutine shift(row, to, halo, from)
      integer, intent(in) :: row, to, halo, from
      real, allocatable :: sent(:, :, :), received(:, :, :)
      allocate (sent, source=chem(:, :, row, :))
      allocate (received, source=chem(:, :, halo, :))
      call MPI_Sendrecv(sent, size(sent), MPI_REAL, to, 0, received, size(received), MPI_REAL, from, 0, &
        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      chem(:, :, halo, :) = received
    end subroutine
  end subroutine

  ! Rank 0 receives the whole of a field.
  subroutine gather(band, whole)
    real, intent(in) :: band(nx, nz, first:last)
    real, intent(out) :: whole(nx, nz, ny)
    integer :: starts(0:n_ranks), other
    starts = nx*nz*rows_before([(other, other=0, n_ranks)])
    call MPI_Gatherv(band, size(band), MPI_REAL, whole, starts(1:) - starts(:n_ranks - 1), starts, MPI_REAL, 0, &
      MPI_COMM_WORLD)
  end subroutine

end module
