! NetCDF output that `aimaci evaluate` reads. Any such file also restarts a run from its last time.
module history
  use, intrinsic :: iso_fortran_env, only: error_unit
  use aimaci, only: aimaci_met_name, aimaci_met_unit, aimaci_state_name, aimaci_state_unit
  use domain, only: first, gather, last, nx, ny, nz, rank, thickness_of, y_of
  use netcdf, only: nf90_64bit_offset, nf90_close, nf90_create, nf90_def_dim, nf90_def_var, nf90_enddef, &
    nf90_float, nf90_get_var, nf90_inq_dimid, nf90_inq_varid, nf90_inquire_dimension, nf90_int, nf90_noclobber, &
    nf90_noerr, nf90_nowrite, nf90_open, nf90_put_att, nf90_put_var, nf90_strerror, nf90_sync, nf90_unlimited
  use synthetic_air, only: n_state
  implicit none
  private
  public :: create_history, write_history, close_history, read_restart

  character(*), parameter :: axes(4) = [character(5) :: 'x', 'level', 'y', 'time']
  integer :: file, time_id, field_ids(4 + n_state), n_times = 0

contains

  subroutine create_history(path)
    character(*), intent(in) :: path
    integer :: lengths(4), dims(4), axis, column, thickness_id, latitude_id, j, k
    if (rank /= 0) return
    call check(nf90_create(path, ior(nf90_noclobber, nf90_64bit_offset), file), path)
    lengths = [nx, nz, ny, nf90_unlimited]
    do axis = 1, 4
      call check(nf90_def_dim(file, axes(axis), lengths(axis), dims(axis)), axes(axis))
    end do
    call define('time', 'hours since 2001-01-01', nf90_int, dims(4:), time_id)
    call define('layer_thickness', 'm', nf90_float, dims(2:2), thickness_id)
    call define('lat', 'degrees_north', nf90_float, dims(3:3), latitude_id)
    do column = 1, 4
      call define(aimaci_met_name(column), aimaci_met_unit(column), nf90_float, dims, field_ids(column))
    end do
    do column = 1, n_state
      call define(aimaci_state_name(column), aimaci_state_unit(column), nf90_float, dims, field_ids(4 + column))
    end do
    call check(nf90_enddef(file), path)
    call check(nf90_put_var(file, thickness_id, thickness_of([(k, k=1, nz)])), 'layer_thickness')
    call check(nf90_put_var(file, latitude_id, 22 + 21.6*y_of([(j, j=1, ny)])), 'lat')
  end subroutine

  subroutine define(name, unit, kind, dims, id)
    character(*), intent(in) :: name, unit
    integer, intent(in) :: kind, dims(:)
    integer, intent(out) :: id
    call check(nf90_def_var(file, trim(name), kind, dims, id), name)
    call check(nf90_put_att(file, id, 'units', trim(unit)), name)
  end subroutine

  ! The arrays are this rank's cells, without halos.
  subroutine write_history(hour, met, chem)
    integer, intent(in) :: hour
    real, intent(in) :: met(:, :, :, :), chem(:, :, :, :)
    real, allocatable :: whole(:, :, :)
    integer :: field
    allocate (whole(nx, nz, ny))
    n_times = n_times + 1
    do field = 1, size(field_ids)
      if (field <= 4) then
        call gather(met(:, :, :, field), whole)
      else
        call gather(chem(:, :, :, field - 4), whole)
      end if
      if (rank == 0) call check(nf90_put_var(file, field_ids(field), whole, start=[1, 1, 1, n_times]), 'history')
    end do
    if (rank /= 0) return
    call check(nf90_put_var(file, time_id, hour, start=[n_times]), 'time')
    call check(nf90_sync(file), 'history')
  end subroutine

  subroutine close_history()
    if (rank == 0) call check(nf90_close(file), 'history')
  end subroutine

  subroutine read_restart(path, hour, chem)
    character(*), intent(in) :: path
    integer, intent(out) :: hour
    real, intent(out) :: chem(:, :, :, :)
    integer :: restart, id, lengths(4), axis, column
    call check(nf90_open(path, nf90_nowrite, restart), path)
    do axis = 1, 4
      call check(nf90_inq_dimid(restart, trim(axes(axis)), id), axes(axis))
      call check(nf90_inquire_dimension(restart, id, len=lengths(axis)), axes(axis))
    end do
    if (any(lengths(:3) /= [nx, nz, ny])) error stop 'the restart file has another grid'
    call check(nf90_inq_varid(restart, 'time', id), 'time')
    call check(nf90_get_var(restart, id, hour, start=lengths(4:)), 'time')
    do column = 1, n_state
      call check(nf90_inq_varid(restart, trim(aimaci_state_name(column)), id), aimaci_state_name(column))
      call check(nf90_get_var(restart, id, chem(:, :, :, column), start=[1, 1, first, lengths(4)], &
        count=[nx, nz, last - first + 1, 1]), aimaci_state_name(column))
    end do
    call check(nf90_close(restart), path)
  end subroutine

  subroutine check(status, subject)
    integer, intent(in) :: status
    character(*), intent(in) :: subject
    if (status == nf90_noerr) return
    write (error_unit, '(3a)') trim(subject), ': ', trim(nf90_strerror(status))
    error stop 1
  end subroutine

end module
