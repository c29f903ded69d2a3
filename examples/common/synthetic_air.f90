! An invented but plausible atmosphere for the examples and tests: a sea in the east, a desert in the
! north-west, two cities, and clean air aloft. Positions x and y run from 0 to 1.
module synthetic_air
  use, intrinsic :: iso_fortran_env, only: real32, real64
  implicit none
  private
  public :: column, air_at, weather, fresh_air, add_particles, plume, sea_share, desert_share
  public :: mix_for_an_hour, sample_air, family_totals

  integer, parameter, public :: n_bins = 4, n_state = 61, n_families = 10
  ! The gases, which are also their columns, and the species of a bin.
  integer, parameter, public :: sulf = 1, hno3 = 2, hcl = 3, nh3 = 4, msa_gas = 5
  integer, parameter, public :: so4 = 1, no3 = 2, cl = 3, msa = 4, co3 = 5, nh4 = 6, na = 7, ca = 8, &
    oin = 9, oc = 10, bc = 11, hysw = 12, water = 13, num = 14
  ! Shares of mass by bin.
  real(real32), parameter, public :: secondary(n_bins) = [0.08_real32, 0.62_real32, 0.28_real32, 0.02_real32]
  real(real32), parameter, public :: smoke(n_bins) = [0.18_real32, 0.6_real32, 0.2_real32, 0.02_real32]
  real(real32), parameter, public :: coarse(n_bins) = [0.0005_real32, 0.02_real32, 0.2_real32, 0.78_real32]

  integer, parameter :: wp = real32
  real(wp), parameter :: pi = 3.14159265_wp

contains

  elemental integer function column(species, bin)
    integer, intent(in) :: species, bin
    column = 5 + 14*(bin - 1) + species
  end function

  ! The four meteorological columns at a height in m.
  pure function air_at(height, temperature, relative_humidity) result(met)
    real(wp), intent(in) :: height, temperature, relative_humidity
    real(wp) :: met(4), pressure, vapour_pressure, qvapor
    pressure = 101325*exp(-height/7600)
    ! Bolton (1980), eq. 10.
    vapour_pressure = relative_humidity*611.2_wp*exp(17.67_wp*(temperature - 273.15_wp)/(temperature - 29.65_wp))
    qvapor = 0.622_wp*vapour_pressure/(pressure - vapour_pressure)
    met = [temperature, pressure, (pressure - 0.378_wp*vapour_pressure)/(287*temperature), qvapor]
  end function

  pure function weather(x, y, height, hour) result(met)
    real(wp), intent(in) :: x, y, height, hour
    real(wp) :: met(4), daily, temperature, humidity
    daily = sin(2*pi*(hour - 9)/24)*(1 - sea_share(x, y))*exp(-height/1200)
    temperature = max(300 - 24*y - 0.0065_wp*height + 5*daily, 212._wp)
    humidity = (0.55_wp + 0.25_wp*sea_share(x, y) - 0.35_wp*desert_share(x, y) - 0.15_wp*daily &
      + 0.15_wp*sin(9*x + 5*y + height/900 - hour/8))*exp(-height/12000)
    met = air_at(height, temperature, min(max(humidity, 0.08_wp), 0.97_wp))
  end function

  pure real(wp) function sea_share(x, y)
    real(wp), intent(in) :: x, y
    sea_share = 1/(1 + exp(-25*(x - 0.62_wp - 0.15_wp*y)))
  end function

  pure real(wp) function desert_share(x, y)
    real(wp), intent(in) :: x, y
    desert_share = exp(-((x - 0.1_wp)**2 + (y - 0.85_wp)**2)/0.05_wp)
  end function

  ! The strength of urban pollution, up to about 1.
  pure real(wp) function plume(x, y)
    real(wp), intent(in) :: x, y
    plume = exp(-((x - 0.5_wp)**2 + (y - 0.6_wp)**2)/0.02_wp) &
      + 0.6_wp*exp(-((x - 0.35_wp)**2 + (y - 0.2_wp)**2)/0.015_wp)
  end function

  ! Adds a mass of one species in ug/kg, spread over the bins, and the particles that it makes.
  pure subroutine add_particles(state, species, mass, shares)
    real(wp), intent(inout) :: state(n_state)
    integer, intent(in) :: species
    real(wp), intent(in) :: mass, shares(n_bins)
    real(wp), parameter :: diameter(n_bins) = [0.09_wp, 0.29_wp, 1.1_wp, 4.2_wp]  ! um
    real(wp), parameter :: density(bc) = [18, 18, 22, 18, 26, 18, 22, 26, 26, 10, 17]/10._wp  ! g/cm3
    integer :: bin
    do bin = 1, n_bins
      state(column(species, bin)) = state(column(species, bin)) + mass*shares(bin)
      state(column(num, bin)) = state(column(num, bin)) &
        + 1e6_wp*mass*shares(bin)/(density(species)*pi/6*diameter(bin)**3)
    end do
  end subroutine

  ! What the sources at a place would build up in a day if nothing reacted.
  pure function fresh_air(x, y, height) result(state)
    real(wp), intent(in) :: x, y, height
    real(wp) :: state(n_state), low, land, urban, marine, dust, sulfate
    low = exp(-height/1800)
    land = (1 - 0.9_wp*sea_share(x, y))*low + 0.03_wp
    urban = plume(x, y)*low
    marine = (sea_share(x, y) + 0.02_wp)*exp(-height/1000) + 0.001_wp
    dust = (desert_share(x, y) + 0.01_wp)*exp(-height/3000)
    sulfate = 0.15_wp + 1.5_wp*land + 8*urban

    state = 0
    state(sulf:msa_gas) = 1e-3_wp*[0.15_wp*land + urban, 0.05_wp + 0.8_wp*land + 8*urban, &
      0.03_wp*land + 0.3_wp*urban, 2*land*low + 0.02_wp + 14*urban, 0.01_wp*marine]
    call add_particles(state, so4, sulfate, secondary)
    call add_particles(state, nh4, 0.3_wp*sulfate, secondary)
    call add_particles(state, oc, 1.5_wp*land + 12*urban, smoke)
    call add_particles(state, bc, 0.2_wp*land + 3*urban, smoke)
    call add_particles(state, oin, 0.5_wp*land + 6*urban, secondary)
    call add_particles(state, na, 3.9_wp*marine, coarse)
    call add_particles(state, cl, 6*marine, coarse)
    call add_particles(state, oin, 60*dust, coarse)
    call add_particles(state, ca, 1.2_wp*dust, coarse)
    call add_particles(state, co3, 1.79_wp*dust, coarse)
  end function

  ! Stands for a host's emissions and transport: replaces a twenty-fourth of the air.
  elemental subroutine mix_for_an_hour(state, fresh)
    real(wp), intent(inout) :: state
    real(wp), intent(in) :: fresh
    state = state + (fresh - state)/24
  end subroutine

  ! Fills the rows with fresh air from all over the lowest 12 km, the same on every call.
  pure subroutine sample_air(met, state)
    real(wp), intent(out) :: met(:, :), state(:, :)
    real(real64), parameter :: strides(4) = sqrt([2._real64, 3._real64, 5._real64, 7._real64])
    real(wp) :: place(4)
    integer :: cell
    do cell = 1, size(met, 1)
      place = real(modulo(cell*strides, 1._real64), wp)
      met(cell, :) = weather(place(1), place(2), 12000*place(3)**3, 24*place(4))
      state(cell, :) = fresh_air(place(1), place(2), 12000*place(3)**3)
    end do
  end subroutine

  ! What a step conserves, in ug/kg: five species with their gases, then na, ca, oin, oc and bc.
  pure function family_totals(state) result(totals)
    real(real64), intent(in) :: state(:)
    real(real64) :: totals(n_families)
    integer, parameter :: members(n_families) = [so4, no3, cl, nh4, msa, na, ca, oin, oc, bc]
    real(real64), parameter :: molar_mass(5) = [96066, 62007, 35450, 18042, 96109]/1000._real64
    integer :: family
    do family = 1, n_families
      totals(family) = sum(state(column(members(family), 1)::14))
    end do
    totals(:5) = totals(:5) + state(:5)*molar_mass*1000/28.966_real64
  end function

end module
