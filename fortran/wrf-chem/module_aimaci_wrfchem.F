! Stands in for mosaic_aerchem_driver in WRF-Chem 4. See docs/wrf-chem.md.
!
! The optional group aimaci_control in namelist.input chooses what runs.
module module_aimaci_wrfchem
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use aimaci, only: aimaci_cells_rejected, aimaci_counts, aimaci_message_length, aimaci_ok, &
    aimaci_recorder, aimaci_scheme, aimaci_species_map, aimaci_version
  use module_configure, only: grid_config_rec_type
  use module_driver_constants, only: max_domains
  use module_mosaic_driver, only: mosaic_aerchem_driver
  use module_scalar_tables, only: chem_dname_table
  use module_state_description, only: num_chem, num_moist, p_qv, param_first_scalar
  implicit none
  private
  public :: aimaci_aerchem_driver

  ! CBM-Z with 4 or 8 bins, with or without DMS and aqueous chemistry.
  integer, parameter :: covered_options(8) = [7, 8, 9, 10, 31, 32, 33, 34]

  character(16) :: mode = 'auto', engine = '', device = ''
  integer :: threads = 1
  character(1024) :: model = '', record_folder = 'aimaci_records'
  real(real64) :: record_fraction = 0.01_real64
  namelist /aimaci_control/ mode, model, engine, device, threads, record_folder, record_fraction

  logical :: namelist_is_read = .false., domain_is_ready(max_domains) = .false.
  type(aimaci_species_map), save :: maps(max_domains)
  type(aimaci_scheme), save :: schemes(max_domains)
  type(aimaci_recorder), save :: recorders(max_domains)

  external :: wrf_error_fatal, wrf_get_myproc, wrf_message

contains

  ! The arguments are those of mosaic_aerchem_driver. dtstepc is the chemdt of this domain, in s.
  subroutine aimaci_aerchem_driver(id, curr_secs, ktau, dtstep, ktauc, dtstepc, config_flags, &
                                   t_phy, rho_phy, p_phy, moist, chem, vbs_nbin, &
                                   ph_aer01, ph_aer02, ph_aer03, ph_aer04, &
                                   ids, ide, jds, jde, kds, kde, &
                                   ims, ime, jms, jme, kms, kme, &
                                   its, ite, jts, jte, kts, kte)
    integer, intent(in) :: id, ktau, ktauc, vbs_nbin(1)
    integer, intent(in) :: ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme
    integer, intent(in) :: its, ite, jts, jte, kts, kte
    real(real64), intent(in) :: curr_secs
    real, intent(in) :: dtstep, dtstepc
    type(grid_config_rec_type), intent(in) :: config_flags
    real, intent(in), dimension(ims:ime, kms:kme, jms:jme) :: t_phy, rho_phy, p_phy
    real, intent(in) :: moist(ims:ime, kms:kme, jms:jme, num_moist)
    real, intent(inout) :: chem(ims:ime, kms:kme, jms:jme, num_chem)
    real, intent(out), optional, dimension(ims:ime, kms:kme, jms:jme) :: ph_aer01, ph_aer02, ph_aer03, ph_aer04

    character(aimaci_message_length) :: message
    type(aimaci_counts) :: counts
    real, allocatable :: spare(:, :, :, :)
    integer(int64) :: start
    integer :: stat

    if (config_flags%aerchem_onoff <= 0) return
!$omp critical (aimaci_set_up)
    if (.not. domain_is_ready(id)) call set_up(id, config_flags)
!$omp end critical (aimaci_set_up)

    call system_clock(start)
    if (mode == 'record') then
      call recorders(id)%before(dtstepc, maps(id), t_phy(its:ite, kts:kte, jts:jte), &
        p_phy(its:ite, kts:kte, jts:jte), rho_phy(its:ite, kts:kte, jts:jte), &
        moist(its:ite, kts:kte, jts:jte, p_qv), chem(its:ite, kts:kte, jts:jte, :), stat, message)
      call stop_on_error(stat, message)
    end if

    if (mode == 'mosaic' .or. mode == 'record') then
      if (config_flags%mozart_ph_diag /= 0) then
        call run_mosaic(ph_aer01, ph_aer02, ph_aer03, ph_aer04)
      else
        ! WRF 4.7.1 then gives each pH array one element, yet MOSAIC's driver copies whole columns back.
        allocate (spare(ims:ime, kms:kme, jms:jme, 4))
        call run_mosaic(spare(:, :, :, 1), spare(:, :, :, 2), spare(:, :, :, 3), spare(:, :, :, 4))
      end if
      write (message, '(i0, a)') (ite - its + 1)*(kte - kts + 1)*(jte - jts + 1), ' by MOSAIC'
    else
      call schemes(id)%step(dtstepc, maps(id), t_phy(its:ite, kts:kte, jts:jte), &
        p_phy(its:ite, kts:kte, jts:jte), rho_phy(its:ite, kts:kte, jts:jte), &
        moist(its:ite, kts:kte, jts:jte, p_qv), chem(its:ite, kts:kte, jts:jte, :), &
        counts=counts, first_index=[its, kts, jts], stat=stat, errmsg=message)
      if (stat == aimaci_cells_rejected) then
        call report(id, 'WARNING, at (i, k, j): '//message)
      else
        call stop_on_error(stat, message)
      end if
      write (message, '(3(i0, a))') counts%emulated, ' emulated, ', counts%solved, ' solved, ', &
        counts%rejected, ' rejected'
    end if

    if (mode == 'record') call finish_recording(id, chem(its:ite, kts:kte, jts:jte, :))
    call report_step(id, message, start)

  contains

    subroutine run_mosaic(ph1, ph2, ph3, ph4)
      real, intent(out), optional, dimension(ims:ime, kms:kme, jms:jme) :: ph1, ph2, ph3, ph4
      call mosaic_aerchem_driver(id, curr_secs, ktau, dtstep, ktauc, dtstepc, config_flags, &
        t_phy, rho_phy, p_phy, moist, chem, vbs_nbin, ph1, ph2, ph3, ph4, &
        ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte)
    end subroutine
  end subroutine

  subroutine finish_recording(id, chem)
    integer, intent(in) :: id
    real, intent(in) :: chem(:, :, :, :)
    character(aimaci_message_length) :: message
    integer :: stat
    call recorders(id)%after(maps(id), chem, stat, message)
    call stop_on_error(stat, message)
  end subroutine

  subroutine set_up(id, config_flags)
    integer, intent(in) :: id
    type(grid_config_rec_type), intent(in) :: config_flags
    character(aimaci_message_length) :: message
    character(len(chem_dname_table)) :: names(num_chem)
    character(len(mode)) :: solver
    character(2) :: domain
    integer :: stat, rank

    if (.not. namelist_is_read) call read_namelist()
    domain_is_ready(id) = .true.
    call report(id, 'version '//trim(aimaci_version())//', mode '//mode)
    if (mode == 'mosaic') return
    call refuse_what_is_not_covered(config_flags)

    ! The slots before param_first_scalar are where WRF points every absent species.
    names = chem_dname_table(id, :num_chem)
    names(:param_first_scalar - 1) = ''
    call maps(id)%init(names, stat=stat, errmsg=message)
    call stop_on_error(stat, message)

    if (mode == 'record') then
      call wrf_get_myproc(rank)
      write (domain, '(i2.2)') id
      call recorders(id)%open(trim(record_folder)//'/d'//domain, rank=rank, fraction=record_fraction, &
        n_bins=maps(id)%n_bins(), stat=stat, errmsg=message)
    else
      solver = mode
      if (maps(id)%n_bins() == 8 .and. model == '' .and. mode == 'auto') then
        call report(id, 'there is no built-in model for 8 bins, so the reference solver runs')
        solver = 'reference'
      end if
      call schemes(id)%init(model=model, engine=engine, device=device, solver=solver, &
        n_bins=maps(id)%n_bins(), threads=threads, stat=stat, errmsg=message)
      if (stat == aimaci_ok .and. solver /= 'reference') &
        call report(id, trim(schemes(id)%engine())//' engine on '//schemes(id)%device())
    end if
    call stop_on_error(stat, message)
  end subroutine

  subroutine refuse_what_is_not_covered(config_flags)
    type(grid_config_rec_type), intent(in) :: config_flags
    if (all(config_flags%chem_opt /= covered_options)) call refuse('chem_opt', config_flags%chem_opt, &
      'only 7 to 10 and 31 to 34 are, which have no secondary organics')
    if (config_flags%n2o5_hetchem /= 0) call refuse('n2o5_hetchem', config_flags%n2o5_hetchem, &
      'there is no N2O5 uptake')
    if (config_flags%mozart_ph_diag /= 0) call refuse('mozart_ph_diag', config_flags%mozart_ph_diag, &
      'there is no pH diagnostic')
    if (config_flags%mosaic_aerchem_optaa /= 1) call refuse('mosaic_aerchem_optaa', &
      config_flags%mosaic_aerchem_optaa, 'only the default, 1, is')
  end subroutine

  subroutine refuse(option, value, reason)
    character(*), intent(in) :: option, reason
    integer, intent(in) :: value
    character(aimaci_message_length) :: message
    write (message, '(2a, i0, 3a)') option, ' = ', value, ' is not covered: ', reason, &
      '. Change it, or set mode to mosaic in aimaci_control.'
    call stop_with(message)
  end subroutine

  subroutine read_namelist()
    character(aimaci_message_length) :: message
    integer :: unit, stat
    namelist_is_read = .true.
    open (newunit=unit, file='namelist.input', action='read', status='old', iostat=stat, iomsg=message)
    call stop_on_error(stat, message)
    if (has_our_group(unit)) then
      rewind (unit)
      read (unit, nml=aimaci_control, iostat=stat, iomsg=message)
      if (stat /= 0) call stop_with('cannot read aimaci_control in namelist.input: '//message)
    end if
    close (unit)
    mode = lower_case(mode)
    if (all(mode /= [character(9) :: 'auto', 'emulator', 'reference', 'mosaic', 'record'])) &
      call stop_with('the mode '//trim(mode)//' is not auto, emulator, reference, mosaic or record')
  end subroutine

  ! A namelist read reports the end of the file both for a missing group and for some faulty ones.
  logical function has_our_group(unit)
    integer, intent(in) :: unit
    character(256) :: line
    integer :: stat, first
    do
      read (unit, '(a)', iostat=stat) line
      first = max(verify(line, ' '//achar(9)), 1)
      has_our_group = stat == 0 .and. index(lower_case(line(first:)), achar(38)//'aimaci') == 1
      if (has_our_group .or. stat /= 0) return
    end do
  end function

  function lower_case(text)
    character(*), intent(in) :: text
    character(len(text)) :: lower_case
    integer :: position
    lower_case = text
    do position = 1, len(text)
      if (lge(text(position:position), 'A') .and. lle(text(position:position), 'Z')) &
        lower_case(position:position) = achar(iachar(text(position:position)) + 32)
    end do
  end function

  subroutine report_step(id, cells, start)
    integer, intent(in) :: id
    character(*), intent(in) :: cells
    integer(int64), intent(in) :: start
    character(128) :: message
    integer(int64) :: finish, rate
    call system_clock(finish, rate)
    write (message, '(2a, f11.5, a)') trim(cells), ' in', real(finish - start, real64)/rate, ' s'
    call report(id, message)
  end subroutine

  subroutine report(id, text)
    integer, intent(in) :: id
    character(*), intent(in) :: text
    character(12) :: prefix
    write (prefix, '(a, i2.2, a)') 'aimaci d', id, ':'
    call wrf_message(prefix//trim(text))
  end subroutine

  subroutine stop_on_error(stat, message)
    integer, intent(in) :: stat
    character(*), intent(in) :: message
    if (stat /= aimaci_ok) call stop_with(message)
  end subroutine

  subroutine stop_with(message)
    character(*), intent(in) :: message
    call wrf_error_fatal('aimaci: '//trim(message))
  end subroutine

end module
