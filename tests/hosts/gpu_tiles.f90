! A tile with a halo, an inert species and absent ones: on the CPU, on the GPU, and already on the GPU.
! Links the driver, or its mock.
program gpu_tiles
  use, intrinsic :: iso_c_binding, only: c_f_pointer, c_int, c_intptr_t, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: int8, real32, real64
  use aimaci, only: aimaci_counts, aimaci_inert_species, aimaci_name_length, aimaci_scheme, aimaci_solved, &
    aimaci_species_map
  use checks, only: check, check_refused, make_air, same_bits, state_names
  implicit none
  interface
    integer(c_int) function retain_context(context, device) bind(c, name='cuDevicePrimaryCtxRetain')
      import
      type(c_ptr), intent(out) :: context
      integer(c_int), value :: device
    end function
    integer(c_int) function push_context(context) bind(c, name='cuCtxPushCurrent_v2')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function allocate_on_gpu(address, bytes) bind(c, name='cuMemAlloc_v2')
      import
      type(c_ptr), intent(out) :: address
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function allocate_pinned(address, bytes) bind(c, name='cuMemAllocHost_v2')
      import
      type(c_ptr), intent(out) :: address
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function send(to, from, bytes, stream) bind(c, name='cuMemcpyHtoDAsync_v2')
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_intptr_t), value :: stream
    end function
    integer(c_int) function receive(to, from, bytes, stream) bind(c, name='cuMemcpyDtoHAsync_v2')
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
      integer(c_intptr_t), value :: stream
    end function
    integer(c_int) function wait_for(stream) bind(c, name='cuStreamSynchronize')
      import
      integer(c_intptr_t), value :: stream
    end function
  end interface

  ! The weather and then the species lie in one array, of which (2:10, :, 7:1:-1) is stepped.
  integer, parameter :: extent(4) = [11, 6, 7, 4 + 65], dust(4) = 4 + [62, 63, 64, 65]
  integer(c_size_t), parameter :: bytes = 8*product(extent)
  integer(c_intptr_t), parameter :: default_stream = 0
  character(aimaci_name_length) :: names(65)
  character(200) :: messages(3)
  type(aimaci_species_map) :: map
  type(aimaci_scheme) :: scheme
  type(aimaci_counts) :: counts(3)
  type(c_ptr) :: context, gpu_address, pinned_address
  real(real32), allocatable :: met(:, :), state(:, :)
  real(real64), allocatable, dimension(:, :, :, :) :: before, native, hosted
  real(real64), pointer, dimension(:, :, :, :) :: on_gpu, pinned
  integer(int8) :: outcome(9, 6, 7, 3)
  integer :: stat, species, apart

  names = [character(aimaci_name_length) :: state_names(61), 'dust_a01', 'dust_a02', 'dust_a03', 'dust_a04']
  where (names(:)(1:2) == 'bc') names = ''
  call map%init(names, inert=[aimaci_inert_species('dust', 1.9_real64)])
  call make_air(product(extent(:3)), met, state)
  before = reshape(real([met, state], real64), extent, pad=[0.01_real64, 0.2_real64])
  before(5, 2, 6, dust(3)) = -60
  ! Air far from the model's training, so that some cells are handed over.
  before(3:9, 4, 2, 1) = 130
  before(3:9, 4, 2, 4 + 4) = 100

  native = before
  call scheme%init()
  call step(native, 1)
  hosted = before
  call scheme%init(device='cuda:0')
  call check(index(scheme%device(), 'cuda:0 (') == 1, 'the GPU is named')
  call step(hosted, 2)

  call check(retain_context(context, 0) == 0, 'a context')
  call check(push_context(context) == 0, 'a current context')
  call check(allocate_on_gpu(gpu_address, bytes) == 0, 'memory on the GPU')
  call check(allocate_pinned(pinned_address, bytes) == 0, 'page-locked memory')
  call c_f_pointer(gpu_address, on_gpu, extent)
  call c_f_pointer(pinned_address, pinned, extent)
  pinned = before
  call check(send(gpu_address, pinned_address, bytes, default_stream) == 0, 'a copy to the GPU')
  call step(on_gpu, 3, default_stream)
  call check(receive(pinned_address, gpu_address, bytes, default_stream) == 0, 'a copy from the GPU')
  call check(wait_for(default_stream) == 0, 'the end of the copy')
  call scheme%free()

  call check(all(same_bits(pinned, hosted)), 'arrays on the GPU get the bits of those on the host')
  call check(all(outcome(:, :, :, 3) == outcome(:, :, :, 2)) .and. counts(3)%solved == counts(2)%solved, &
    'and their outcomes')
  call check(count(outcome(:, :, :, 2) == aimaci_solved) == counts(2)%solved .and. counts(2)%solved > 0 .and. &
    counts(2)%emulated > 200, 'some cells are handed over')
  call check(all(same_bits(hosted([1, 11], :, :, :), before([1, 11], :, :, :))), 'the halo is untouched')
  call check(all(same_bits(hosted(:, :, :, :4), before(:, :, :, :4))), 'and so is the weather')
  call check(all(abs(sum(hosted(:, :, :, dust), 4)/sum(before(:, :, :, dust), 4) - 1) < 1e-13_real64), &
    'the inert species is conserved')
  apart = 0
  do species = 5, extent(4)
    associate (ours => hosted(:, :, :, species), theirs => native(:, :, :, species))
      apart = apart + count(abs(ours - theirs) > 1e-3_real64*sum(abs(theirs))/size(theirs))
      if (names(species - 4) == '') call check(all(same_bits(ours, before(:, :, :, species))), 'others keep their bits')
      call check(sum(abs(ours - theirs)) <= 0.01*sum(abs(before(:, :, :, species) - theirs)), &
        trim(names(species - 4))//' changes as on the CPU')
    end associate
  end do
  ! Much of this air holds solid NH4NO3, whose exchange magnifies rounding to about 1 %.
  call check(apart < size(hosted)/50, 'the GPU agrees with the CPU')

contains

  subroutine step(a, run, stream)
    real(real64), intent(inout), target :: a(:, :, :, :)
    integer, intent(in) :: run
    integer(c_intptr_t), intent(in), optional :: stream
    call scheme%step(5400._real64, map, a(2:10, :, 7:1:-1, 1), a(2:10, :, 7:1:-1, 2), a(2:10, :, 7:1:-1, 3), &
      a(2:10, :, 7:1:-1, 4), a(2:10, :, 7:1:-1, 5:), outcome(:, :, :, run), counts(run), stat=stat, &
      errmsg=messages(run), stream=stream)
    call check_refused(stat, messages(run), 'cell (4, 2, 2) was rejected: inert tracer 1 in bin 3 is -60')
  end subroutine

end program
