! Calls the adapter as WRF-Chem does, on two domains with their own steps and on OpenMP tiles.
! The group `test` in namelist.input sets WRF's options and says what should have happened.
program driver
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use aimaci, only: aimaci_scheme
  use checks, only: check, make_air, same_bits, state_names
  use module_aimaci_wrfchem, only: aimaci_aerchem_driver
  use module_configure, only: grid_config_rec_type
  use module_scalar_tables, only: chem_dname_table
  use module_state_description, only: num_chem, num_moist, p_qv
  implicit none
  integer, parameter :: tile(3) = [5, 3, 4], n = product(tile)
  type(grid_config_rec_type) :: flags
  character(16) :: expect = 'auto', device = ''
  logical :: bad_cell = .false.
  namelist /test/ flags, expect, device, bad_cell
  integer, allocatable :: columns(:), slots(:)
  integer :: unit, n_bins

  open (newunit=unit, file='namelist.input')
  read (unit, nml=test)
  close (unit)
  call register_species()
  call run_domain(1, chemdt=3600.)
  call run_domain(2, chemdt=600.)

contains

  ! The placeholder slot, ozone, the option's species in reverse order, then cloud-borne sulfate.
  subroutine register_species()
    character(16), allocatable :: names(:)
    integer :: column
    n_bins = merge(8, 4, any(flags%chem_opt == [8, 10, 33, 34]))
    allocate (names, source=state_names(5 + 14*n_bins))
    columns = pack([(column, column=1, size(names))], flags%chem_opt > 30 .or. &
      (names(:)(:3) /= 'msa' .and. (n_bins == 8 .or. (names(:)(:3) /= 'co3' .and. names(:)(:3) /= 'ca_'))))
    slots = [(column, column=size(columns) + 2, 3, -1)]
    num_chem = size(columns) + 3
    chem_dname_table(:, 1) = 'sulf'
    chem_dname_table(:, 2) = 'o3'
    chem_dname_table(:, slots) = spread(names(columns), 1, size(chem_dname_table, 1))
    chem_dname_table(:, num_chem) = 'so4_cw01'
  end subroutine

  subroutine run_domain(id, chemdt)
    integer, intent(in) :: id
    real, intent(in) :: chemdt
    real(real32), allocatable :: met(:, :), air(:, :), state(:, :)
    real, allocatable :: fields(:, :, :, :), moist(:, :, :, :), chem(:, :, :, :), wanted(:, :, :, :), ph(:, :, :, :)
    type(aimaci_scheme) :: scheme
    integer :: j, stat

    call make_air(n, met, air)
    allocate (state(n, 5 + 14*n_bins), source=0.)
    state(:, pack(columns, columns <= 61)) = air(:, pack(columns, columns <= 61))
    if (bad_cell) met(7, 1) = 15
    allocate (fields(9:17, 4, 19:26, 4), moist(9:17, 4, 19:26, num_moist), chem(9:17, 4, 19:26, num_chem), source=0.25)
    fields(11:15, :3, 21:24, :) = reshape(met, [tile, 4])
    moist(:, :, :, p_qv) = fields(:, :, :, 4)
    chem(11:15, :3, 21:24, slots) = reshape(state(:, columns), [tile, size(columns)])

    allocate (wanted, source=chem)
    allocate (ph(9:17, 4, 19:26, 4), source=0.)
    if (expect == 'mosaic') then
      wanted(11:15, :3, 21:24, :) = chem(11:15, :3, 21:24, :)/2
    else if (expect /= 'nothing') then
      call scheme%init(solver=expect, device=device, n_bins=n_bins)
      call scheme%step(chemdt, met, state, stat=stat)
      wanted(11:15, :3, 21:24, slots) = reshape(state(:, columns), [tile, size(columns)])
    end if

    !$omp parallel do num_threads(2)
    do j = 21, 24, 2
      call aimaci_aerchem_driver(id, 0._real64, 1, 60., 1, chemdt, flags, fields(:, :, :, 1), fields(:, :, :, 3), &
        fields(:, :, :, 2), moist, chem, [0], ph(:, :, :, 1), ph(:, :, :, 2), ph(:, :, :, 3), ph(:, :, :, 4), &
        ids=1, ide=40, jds=1, jde=40, kds=1, kde=4, &
        ims=9, ime=17, jms=19, jme=26, kms=1, kme=4, its=11, ite=15, jts=j, jte=j + 1, kts=1, kte=3)
    end do
    call check(all(same_bits(chem, wanted)), 'the tile is stepped by '//trim(expect)//' and all else keeps its bits')
    call check(any(ph > 0) .eqv. (expect == 'mosaic' .and. flags%mozart_ph_diag /= 0), 'the pH is written only on request')
  end subroutine

end program
