! However a host lays out, cuts or orders its cells, each gets the same bits.
program layouts
  use, intrinsic :: iso_fortran_env, only: int8, real32
  use aimaci, only: aimaci_counts, aimaci_emulated, aimaci_scheme, aimaci_solved, aimaci_species_map
  use checks, only: check, hour, make_air, same_bits, state_names
  use synthetic_air, only: n_state
  implicit none
  integer, parameter :: n = 1001, tile(3) = [3, 5, 7]
  type(aimaci_scheme) :: scheme
  type(aimaci_species_map) :: map
  real(real32), allocatable :: met(:, :), before(:, :), expected(:, :)
  integer(int8) :: expected_outcome(n)
  integer :: cell

  call scheme%init()
  call make_air(n, met, before)
  ! Air that no emulator knows, so that the reference solver takes part.
  before(::9, :) = 3e3*before(::9, :)
  expected = before
  do cell = 1, n
    call scheme%step(hour, met(cell:cell, :), expected(cell:cell, :), expected_outcome(cell:cell))
  end do
  call check(all(any(.not. same_bits(expected, before), dim=2)), 'every cell changes')
  call check(any(expected_outcome == aimaci_emulated) .and. any(expected_outcome == aimaci_solved), 'both solvers run')

  call batches()
  call sections()
  call tile_with_halos()
  call cell_major()
  call map%free()
  call scheme%free()
  deallocate (met, before, expected)

contains

  subroutine batches()
    integer, parameter :: sizes(*) = [0, 1, 17, 64, 65, n]
    real(real32), allocatable :: state(:, :)
    type(aimaci_counts) :: counts
    integer :: batch, last
    do batch = 1, size(sizes)
      last = sizes(batch)
      state = before(:last, :)
      call scheme%step(hour, met(:last, :), state, counts=counts)
      call check(all(same_bits(state, expected(:last, :))), 'a batch of any size gives the same bits')
      call check(counts%emulated == count(expected_outcome(:last) == aimaci_emulated) &
        .and. counts%solved == last - counts%emulated, 'the counts are those of the outcomes')
    end do
  end subroutine

  subroutine sections()
    real(real32), allocatable :: state(:, :)
    integer(int8) :: outcome(n)
    allocate (state, source=before)
    outcome = 9_int8
    call scheme%step(hour, met(n:1:-2, :), state(n:1:-2, :), outcome(n:1:-2))
    call check(all(same_bits(state(::2, :), expected(::2, :))), 'a reversed, strided section gives the same bits')
    call check(all(outcome(::2) == expected_outcome(::2)), 'and the same outcomes')
    call check(all(same_bits(state(2::2, :), before(2::2, :))) .and. all(outcome(2::2) == 9), 'and spares the rest')
    call scheme%step(hour, transpose(transpose(met(2::2, :))) + 0, state(2::2, :))
    call check(all(same_bits(state, expected)), 'a temporary may be passed')
  end subroutine

  ! chem(i, k, j, species) with shuffled species among others, as in WRF.
  subroutine tile_with_halos()
    integer, parameter :: n_host = 67
    real(real32), parameter :: untouched = -7e30
    real(real32), allocatable :: fields(:, :, :, :), chem(:, :, :, :)
    character(16) :: names(n_host)
    integer(int8) :: outcome(tile(1), tile(2), tile(3))
    integer :: slots(n_state), column

    slots = 1 + modulo(29*[(column, column=1, n_state)], n_host)
    names = 'other'
    names(slots) = state_names(n_state)
    names(slots(1)) = 'SULF'
    call map%init(names)
    allocate (fields(-3:3, 0:5, 8:18, 4), chem(-3:3, 0:5, 8:18, n_host), source=untouched)
    fields(-1:1, 0:4, 10:16, :) = reshape(met(:product(tile), :), [tile, 4])
    chem(-1:1, 0:4, 10:16, slots) = reshape(before(:product(tile), :), [tile, n_state])

    call scheme%step(hour, map, fields(-1:1, 0:4, 10:16, 1), fields(-1:1, 0:4, 10:16, 2), &
      fields(-1:1, 0:4, 10:16, 3), fields(-1:1, 0:4, 10:16, 4), chem(-1:1, 0:4, 10:16, :), outcome)
    call check(all(same_bits(chem(-1:1, 0:4, 10:16, slots), reshape(expected(:product(tile), :), [tile, n_state]))), &
      'a tile with halos gives the same bits')
    call check(all(outcome == reshape(expected_outcome, tile)), 'and the same outcomes')
    chem(-1:1, 0:4, 10:16, slots) = untouched
    call check(all(same_bits(chem, untouched)), 'halos and other species keep their bits')
  end subroutine

  subroutine cell_major()
    real(real32), allocatable :: fields(:, :, :, :), chem(:, :, :, :)
    allocate (fields, source=reshape(transpose(met), [4, 7, 11, 13]))
    allocate (chem, source=reshape(transpose(before), [n_state, 7, 11, 13]))
    call map%init(state_names(n_state), species_first=.true.)
    call scheme%step(hour, map, fields(1, :, :, :), fields(2, :, :, :), fields(3, :, :, :), fields(4, :, :, :), chem)
    call check(all(same_bits(reshape(chem, [n_state, n]), transpose(expected))), 'species may come first')
  end subroutine

end program
