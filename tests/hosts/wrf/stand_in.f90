! Just enough of WRF's modules for the adapter to compile and run.
module module_driver_constants
  implicit none
  integer, parameter :: max_domains = 3
end module

module module_state_description
  implicit none
  integer, parameter :: param_first_scalar = 2
  integer :: num_chem, num_moist = 3, p_qv = 2
end module

module module_scalar_tables
  use module_driver_constants, only: max_domains
  implicit none
  character(256) :: chem_dname_table(max_domains, 200) = repeat(achar(0), 256)
end module

module module_configure
  implicit none
  type :: grid_config_rec_type
    integer :: chem_opt = 7, aerchem_onoff = 1, n2o5_hetchem = 0, mozart_ph_diag = 0, mosaic_aerchem_optaa = 1
  end type
end module

module module_mosaic_driver
  use, intrinsic :: iso_fortran_env, only: real64
  use module_configure, only: grid_config_rec_type
  use module_state_description, only: num_chem, num_moist
  implicit none
contains
  ! Halves every species of the tile, so that a test can tell that it ran. As in WRF, the pH is always written.
  subroutine mosaic_aerchem_driver(id, curr_secs, ktau, dtstep, ktauc, dtstepc, config_flags, &
                                   t_phy, rho_phy, p_phy, moist, chem, vbs_nbin, ph1, ph2, ph3, ph4, &
                                   ids, ide, jds, jde, kds, kde, ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte)
    integer :: id, ktau, ktauc, vbs_nbin(1), ids, ide, jds, jde, kds, kde
    integer :: ims, ime, jms, jme, kms, kme, its, ite, jts, jte, kts, kte
    real(real64) :: curr_secs
    real :: dtstep, dtstepc, moist(ims:ime, kms:kme, jms:jme, num_moist), chem(ims:ime, kms:kme, jms:jme, num_chem)
    type(grid_config_rec_type) :: config_flags
    real, dimension(ims:ime, kms:kme, jms:jme) :: t_phy, rho_phy, p_phy
    real, optional, dimension(ims:ime, kms:kme, jms:jme) :: ph1, ph2, ph3, ph4
    chem(its:ite, kts:kte, jts:jte, :) = chem(its:ite, kts:kte, jts:jte, :)/2
    ph4(its:ite, kts:kte, jts:jte) = 7
  end subroutine
end module

subroutine wrf_message(text)
  character(*), intent(in) :: text
  print '(a)', text
end subroutine

subroutine wrf_error_fatal(text)
  character(*), intent(in) :: text
  print '(2a)', 'FATAL ', text
  stop 3
end subroutine

subroutine wrf_get_myproc(rank)
  integer, intent(out) :: rank
  rank = 5
end subroutine
