! All that the host does around the aerosol step, an hour at a time.
module processes
  use climate, only: daylight, fastest_wind, mixed_layer_depth, rain, wind
  use domain, only: exchange_halos, face_of, first, height_of, last, nx, ny, nz, side, thickness_of, x_of, y_of
  use synthetic_air, only: add_particles, bc, ca, cl, co3, coarse, desert_share, hcl, hno3, msa_gas, n_state, na, &
    nh3, oc, oin, plume, sea_share, secondary, smoke, so4, sulf
  implicit none
  private
  public :: advect, emit, mix, deposit

  real, parameter, public :: dt = 3600

contains

  ! First-order upwind, in as many parts as stability needs.
  subroutine advect(chem, hour)
    real, intent(inout) :: chem(0:, :, first - 1:, :)
    integer, intent(in) :: hour
    real, allocatable :: old(:, :, :, :)
    real :: courant(2)
    integer :: parts, part, i, j, k, upwind(2)
    parts = ceiling(fastest_wind*dt*(nx + ny)/side)
    allocate (old(0:nx + 1, nz, first - 1:last + 1, n_state))
    do part = 1, parts
      call exchange_halos(chem)
      old(:, :, :, :) = chem
      !$omp parallel do private(i, k, courant, upwind)
      do j = first, last
        do k = 1, nz
          do i = 1, nx
            courant = wind(x_of(i), y_of(j), height_of(k), hour)*(dt/parts)*[nx, ny]/side
            upwind = [i, j] - merge(1, -1, courant > 0)
            chem(i, k, j, :) = (1 - sum(abs(courant)))*old(i, k, j, :) &
              + abs(courant(1))*old(upwind(1), k, j, :) + abs(courant(2))*old(i, k, upwind(2), :)
          end do
        end do
      end do
    end do
  end subroutine

  ! Surface sources, and the acids that gas chemistry would make. Rates are for each hour, as if spread over 1 km.
  pure subroutine emit(air, x, y, hour)
    real, intent(inout) :: air(:, :)  ! (level, species)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    real :: source(n_state), land, urban, gust, spray, dust
    integer :: k
    land = 1 - sea_share(x, y)
    urban = plume(x, y) + 0.08*land
    gust = min(sum(wind(x, y, 0., hour)**2)/40, 8.)
    spray = (1 - land)*gust
    dust = desert_share(x, y)*gust

    source = 0
    source(nh3) = 1e-3*(0.3*urban + 0.03*land)
    source(hcl) = 1e-5*urban
    call add_particles(source, so4, 0.03*urban, secondary)
    call add_particles(source, oc, 0.4*urban, smoke)
    call add_particles(source, bc, 0.1*urban, smoke)
    call add_particles(source, na, 0.13*spray, coarse)
    call add_particles(source, cl, 0.2*spray, coarse)
    call add_particles(source, oin, 3*dust + 0.2*urban, coarse)
    call add_particles(source, ca, 0.06*dust, coarse)
    call add_particles(source, co3, 0.089*dust, coarse)
    air(1, :) = air(1, :) + source*1000/thickness_of(1)

    do k = 1, nz
      air(k, [sulf, hno3, msa_gas]) = air(k, [sulf, hno3, msa_gas]) + 1e-3*exp(-height_of(k)/1500) &
        *[0.002 + 0.12*urban, 0.004 + 0.4*urban, 0.001*(1 - land)]*(0.15 + daylight(hour))
    end do
  end subroutine

  ! Each pair of levels relaxes towards its common mean, quickly within the mixed layer.
  pure subroutine mix(air, density, x, y, hour)
    real, intent(inout) :: air(:, :)
    real, intent(in) :: density(:), x, y
    integer, intent(in) :: hour
    real :: diffusivity, mass(2), share, difference(n_state)
    integer :: k
    do k = 1, nz - 1
      diffusivity = 2 + 150*exp(-min((face_of(k)/mixed_layer_depth(x, y, hour))**4, 50.))  ! m2/s
      mass = density(k:k + 1)*thickness_of([k, k + 1])
      share = 1 - exp(-diffusivity*dt/(height_of(k + 1) - height_of(k))*sum(1/thickness_of([k, k + 1])))
      difference = share*(air(k + 1, :) - air(k, :))/sum(mass)
      air(k, :) = air(k, :) + mass(2)*difference
      air(k + 1, :) = air(k + 1, :) - mass(1)*difference
    end do
  end subroutine

  ! Dry deposition from the lowest level, and washout below 6 km.
  pure subroutine deposit(air, x, y, hour)
    real, intent(inout) :: air(:, :)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    ! For the five gases, then the four bins: m/s, and the share removed by each mm of rain.
    real, parameter :: velocity(n_state) = [0.01, 0.02, 0.02, 0.007, 0.01, &
      reshape(spread([0.002, 0.001, 0.002, 0.012], 1, 14), [56])]
    real, parameter :: washout(n_state) = [spread(0.2, 1, 5), reshape(spread([0.02, 0.06, 0.1, 0.2], 1, 14), [56])]
    integer :: k
    air(1, :) = air(1, :)*exp(-velocity*dt/thickness_of(1))
    do k = 1, nz
      if (height_of(k) < 6000) air(k, :) = air(k, :)*exp(-washout*rain(x, y, hour))
    end do
  end subroutine

end module
