! An OpenACC host: the cells stay on the GPU from step to step. Takes a device, such as cuda:0.
program on_gpu
  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t
  use aimaci, only: aimaci_scheme
  implicit none
  interface
    integer(c_intptr_t) function acc_get_cuda_stream(queue) bind(c)
      import
      integer(c_int), value :: queue
    end function
  end interface
  integer, parameter :: n = 100, queue = 1, hno3 = 2, nh3 = 4, so4_a02 = 20, no3_a02 = 21, nh4_a02 = 25, num_a02 = 33
  type(aimaci_scheme) :: scheme
  real :: met(n, 4), state(n, 61)
  character(16) :: device
  integer :: hour, cell

  met = spread([275., 101325., 1.28, 0.0035], 1, n)  ! K, Pa, kg/m3, kg/kg
  state = 0
  state(:, [nh3, so4_a02, nh4_a02, num_a02]) = spread([0.005, 4., 1.5, 3e8], 1, n)
  call get_command_argument(1, device)
  call scheme%init(engine='cuda', device=device)

  !$acc data copyin(met) copy(state)
  do hour = 1, 2
    !$acc parallel loop async(queue)
    do cell = 1, n
      state(cell, hno3) = state(cell, hno3) + 0.001  ! ppmv, from the host's own gas chemistry
    end do
    !$acc host_data use_device(met, state)
    call scheme%step(3600., met, state, stream=acc_get_cuda_stream(queue))
    !$acc end host_data
  end do
  !$acc end data
  call scheme%free()

  print '(a, f6.2, a)', 'no3_a02', state(n, no3_a02), ' ug kg-1'
  if (any(state(:, no3_a02) < 1)) error stop 'the nitric acid did not condense'
end program
