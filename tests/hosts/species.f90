! Hosts with fewer species, with more, and with 8 bins.
program species
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use aimaci, only: aimaci_inert_species, aimaci_scheme, aimaci_species_map
  use checks, only: check, check_refused, drift, hour, make_air, same_bits, state_names
  use synthetic_air, only: ca, co3, column, msa, msa_gas, n_state, num, oin, so4, sulf
  implicit none
  integer, parameter :: n = 200, bins(4) = [1, 2, 3, 4]
  type(aimaci_scheme) :: scheme
  type(aimaci_species_map) :: map
  real(real32), allocatable :: met(:, :), before(:, :)
  character(200) :: message
  integer :: stat

  call make_air(n, met, before)
  call scheme%init()
  call fewer_species()
  call inert_species()
  call wrong_names()
  call eight_bins()

contains

  subroutine step_mapped(state)
    real(real32), intent(inout) :: state(:, :)
    real(real32), allocatable :: fields(:, :, :, :), chem(:, :, :, :)
    allocate (fields, source=reshape(met, [n, 1, 1, 4]))
    allocate (chem, source=reshape(state, [n, 1, 1, size(state, 2)]))
    call scheme%step(hour, map, fields(:, :, :, 1), fields(:, :, :, 2), fields(:, :, :, 3), fields(:, :, :, 4), &
      chem, stat=stat, errmsg=message)
    state = chem(:, 1, 1, :)
  end subroutine

  subroutine fewer_species()
    real(real32) :: state(n, n_state), expected(n, n_state)
    character(16) :: names(n_state)
    integer :: lacking(12)
    lacking = [column(msa, bins), column(co3, bins), column(ca, bins)]
    names = state_names(n_state)
    names(lacking) = ''
    call map%init(names)
    state = before
    call step_mapped(state)
    call check(stat == 0 .and. drift(real(before, real64), real(state, real64)) < 2e-6, 'absent species lose no mass')
    call check(all(same_bits(state(:, msa_gas), before(:, msa_gas))), 'a gas with nowhere to condense is left alone')

    expected = before
    expected(:, [msa_gas, lacking]) = 0
    call scheme%step(hour, met, expected)
    state(:, [msa_gas, lacking]) = 0
    call check(all(same_bits(state, expected)), 'absent species count as zero')
  end subroutine

  ! Half of oin is handed over as a species of half its density, so the particles are the same.
  subroutine inert_species()
    real(real32) :: state(n, n_state + 4), expected(n, n_state)
    call map%init([character(16) :: state_names(n_state), 'DUST_a01', 'dust_a02', 'dust_a03', 'dust_a04'], &
      inert=[aimaci_inert_species('dust', 1.3_real64)])
    state(:, :n_state) = before
    state(:, column(oin, bins)) = before(:, column(oin, bins))/2
    state(:, n_state + bins) = before(:, column(oin, bins))/4
    call step_mapped(state)
    expected = before
    call scheme%step(hour, met, expected)
    call check(stat == 0 .and. close_to(state(:, column(num, bins)), expected(:, column(num, bins))), &
      'an inert species counts towards the particles')
    call check(close_to(4*state(:, n_state + bins), expected(:, column(oin, bins))), 'and moves with them')
    call check(.not. close_to(before(:, column(oin, bins)), expected(:, column(oin, bins))), 'which do move')
    call check(all(abs(4*sum(state(:, n_state + bins), 2)/sum(before(:, column(oin, bins)), 2) - 1) < 2e-6), &
      'and is conserved')
  end subroutine

  pure logical function close_to(found, expected)
    real(real32), intent(in) :: found(:, :), expected(:, :)
    close_to = all(abs(found - expected) <= 1e-4*expected)
  end function

  subroutine wrong_names()
    character(16) :: names(n_state)
    names = state_names(n_state)
    call map%init(names)
    call map%init([names, names(4)], stat=stat, errmsg=message)
    call check_refused(stat, message, 'nh3 is named twice')
    call map%init(names(2:), stat=stat, errmsg=message)
    call check_refused(stat, message, 'sulf is missing')
    call step_mapped(before(:, 2:))
    call check_refused(stat, message, 'holds 60 species, not 61')
    call map%free()
    call step_mapped(before)
    call check_refused(stat, message, 'species map has not been initialised')
  end subroutine

  subroutine eight_bins()
    real(real32), allocatable :: state(:, :)
    allocate (state(n, 117), source=0._real32)
    state(:, sulf) = 1e-4
    state(:, column(so4, 5)) = 50
    state(:, column(num, 5)) = 7e7
    call map%init(state_names(117))
    call step_mapped(state)
    call check_refused(stat, message, 'has 8 bins, not 4')
    call scheme%init(solver='reference', n_bins=map%n_bins())
    call step_mapped(state)
    call check(stat == 0 .and. all(state(:, sulf) < 1e-5 .and. state(:, column(so4, 5)) > 40), '8 bins take up acid')
    call check(scheme%n_state() == 117, '8 bins have 117 columns')
  end subroutine

end program
