// A CUDA host: the cells stay on the GPU, and the step takes its turn in the host's stream.
#include <aimaci.h>
#include <cuda_runtime_api.h>
#include <stdio.h>

enum { HNO3 = 1, NH3 = 3, SO4_A02 = 19, NO3_A02 = 20, NH4_A02 = 24, NUM_A02 = 32 };

int main(void) {
  const float met[4] = {275.0f, 101325.0f, 1.28f, 0.0035f};  // K, Pa, kg/m3, kg/kg
  float state[61] = {[HNO3] = 0.002f, [NH3] = 0.005f, [SO4_A02] = 4.0f, [NH4_A02] = 1.5f, [NUM_A02] = 3e8f};

  void *gpu_met = NULL, *gpu_state = NULL;
  cudaStream_t stream = NULL;
  if (cudaStreamCreate(&stream) || cudaMalloc(&gpu_met, sizeof met) || cudaMalloc(&gpu_state, sizeof state)) {
    fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
    return 1;
  }
  cudaMemcpyAsync(gpu_met, met, sizeof met, cudaMemcpyHostToDevice, stream);
  cudaMemcpyAsync(gpu_state, state, sizeof state, cudaMemcpyHostToDevice, stream);

  aimaci_scheme *scheme = NULL;
  int32_t status = aimaci_init(&(aimaci_options){.engine = "cuda"}, &scheme);
  if (status == AIMACI_OK) status = aimaci_step_on_device(scheme, 1, 3600.0f, gpu_met, gpu_state, NULL, stream);
  aimaci_free(scheme);
  if (status != AIMACI_OK) {
    fprintf(stderr, "%s\n", aimaci_last_error());
    return 1;
  }

  cudaMemcpy(state, gpu_state, sizeof state, cudaMemcpyDeviceToHost);
  printf("%s %5.2f %s\n", aimaci_state_name(NO3_A02), state[NO3_A02], aimaci_state_unit(NO3_A02));
  return state[NO3_A02] > 1.0f ? 0 : 1;
}
