! Prescribed weather: seasons, days, meandering westerlies, and a storm that crosses every ten days.
! Hours count from the start of the year.
module climate
  use synthetic_air, only: air_at, desert_share, sea_share
  implicit none
  private
  public :: meteorology, wind, rain, daylight, mixed_layer_depth

  real, parameter, public :: fastest_wind = 40  ! m/s, in either direction
  real, parameter :: pi = 3.14159265

contains

  ! 1 in mid-July and -1 in mid-January.
  pure real function summer(hour)
    integer, intent(in) :: hour
    summer = -cos(2*pi*(hour/24. - 15)/365)
  end function

  pure real function daylight(hour)
    integer, intent(in) :: hour
    daylight = max(sin(2*pi*(modulo(hour, 24) - 6)/24), 0.)*(1 + 0.4*summer(hour))
  end function

  ! From the centre of the storm, which comes in from the south-east and leaves to the north-west.
  pure function storm_offset(x, y, hour)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    real :: storm_offset(2), days
    days = modulo(hour, 240)/24. - 5
    storm_offset = [x - 0.55 + 0.2*days, y - 0.45 - 0.15*days]/0.15
  end function

  pure real function storm(x, y, hour)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    storm = exp(-min(sum(storm_offset(x, y, hour)**2)/2, 50.))
  end function

  ! Temperature, pressure, density and water vapour.
  pure function meteorology(x, y, height, hour)
    real, intent(in) :: x, y, height
    integer, intent(in) :: hour
    real :: meteorology(4), land, heating, front, temperature, humidity
    land = 1 - sea_share(x, y)
    heating = land*sin(2*pi*(modulo(hour, 24) - 9)/24)*exp(-height/1200)
    front = sin(2*pi*(x - hour/130.) + 3*y)
    temperature = 296 - 16*y + (5 + 8*land)*summer(hour) + 4*heating + 3*front - 0.0065*height
    humidity = (0.78 - 0.2*land + 0.08*summer(hour) - 0.3*desert_share(x, y) - 0.14*heating + 0.12*front) &
      *exp(-height/12000) + 0.5*storm(x, y, hour)
    meteorology = air_at(height, max(temperature, 210.), min(max(humidity, 0.08), 0.99))
  end function

  ! Eastward and northward, m/s.
  pure function wind(x, y, height, hour)
    real, intent(in) :: x, y, height
    integer, intent(in) :: hour
    real :: wind(2), offset(2)
    offset = storm_offset(x, y, hour)
    wind = [(3 - 1.5*summer(hour))*(1 + height/2500), 2*summer(hour) + 4*cos(2*pi*(x - hour/130.))] &
      + 28*storm(x, y, hour)*[-offset(2), offset(1)]
  end function

  ! mm/h.
  pure real function rain(x, y, hour)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    rain = 8*storm(x, y, hour)**2
  end function

  ! m.
  pure real function mixed_layer_depth(x, y, hour)
    real, intent(in) :: x, y
    integer, intent(in) :: hour
    mixed_layer_depth = 500 + 1200*(1 - sea_share(x, y))*daylight(hour) + 5000*storm(x, y, hour)
  end function

end module
