! Says which of a host's species the scheme works on.
module aimaci_mapping
  use, intrinsic :: iso_c_binding, only: c_null_ptr, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: real64
  use aimaci_c, only: aimaci_species_map_free, aimaci_species_map_init, aimaci_species_map_n_bins, &
    c_inert_species, c_text, conclude, lend_text
  implicit none
  private

  ! A further species of every bin that takes up room but does not react.
  type, public :: aimaci_inert_species
    character(64) :: name    ! 'dust' stands for dust_a01, dust_a02 and so on, in ug/kg
    real(real64) :: density  ! g/cm3
  end type

  type, public :: aimaci_species_map
    ! For the other aimaci modules only.
    type(c_ptr) :: handle = c_null_ptr
    logical :: species_first = .false.
  contains
    procedure :: init, n_bins, free
  end type

contains

  ! After an error the map is as it was.
  subroutine init(self, names, inert, species_first, stat, errmsg)
    class(aimaci_species_map), intent(inout) :: self
    character(*), intent(in) :: names(:)  ! one for each species of chem; blank ones are skipped
    type(aimaci_inert_species), intent(in), optional :: inert(:)
    logical, intent(in), optional :: species_first  ! chem is (species, :, :, :), not (:, :, :, species)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_text), target :: name_texts(size(names))
    type(c_text), allocatable, target :: inert_texts(:)
    type(c_ptr) :: c_names(size(names)), handle
    type(c_inert_species), allocatable :: c_inert(:)
    integer :: species, n_inert, status

    do species = 1, size(names)
      call lend_text(names(species), name_texts(species), c_names(species))
    end do
    n_inert = 0
    if (present(inert)) n_inert = size(inert)
    allocate (inert_texts(n_inert), c_inert(n_inert))
    do species = 1, n_inert
      call lend_text(inert(species)%name, inert_texts(species), c_inert(species)%name)
      c_inert(species)%density = inert(species)%density
    end do

    status = aimaci_species_map_init(c_names, size(names, kind=c_size_t), &
      c_inert, int(n_inert, c_size_t), handle)
    call conclude(status, stat, errmsg)
    if (status /= 0) return
    call self%free()
    self%handle = handle
    if (present(species_first)) self%species_first = species_first
  end subroutine

  ! 4 or 8, as the names showed; 0 before init.
  integer function n_bins(self)
    class(aimaci_species_map), intent(in) :: self
    n_bins = aimaci_species_map_n_bins(self%handle)
  end function

  subroutine free(self)
    class(aimaci_species_map), intent(inout) :: self
    call aimaci_species_map_free(self%handle)
    self%handle = c_null_ptr
    self%species_first = .false.
  end subroutine

end module
