// An engine runs where it was asked to, or not at all, and starts no thread on the CPU. Takes an engine.
// With a driver, the host's own CUDA context stays current.
#include <dirent.h>
#include <dlfcn.h>
#include <math.h>

#include "checks.h"

enum { N = 500 };
static float met[4 * N], on_cpu[N_STATE * N], on_gpu[N_STATE * N];

static int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

static void step_on(const char *engine, const char *device, const char *name, float *state) {
  aimaci_scheme *scheme;
  CHECK(aimaci_init(&(aimaci_options){.engine = engine, .device = device, .solver = "emulator"}, &scheme) == AIMACI_OK);
  CHECK(!strcmp(aimaci_engine(scheme), engine));
  CHECK(!strcmp(engine, "native") || strstr(aimaci_device(scheme), name) == aimaci_device(scheme));
  make_air(N, met, state);
  CHECK(aimaci_step(scheme, N, 3600, met, state, NULL) == AIMACI_OK && state[NO3_A02 * N] > 0);
  aimaci_free(scheme);
}

// Calls a function of the CUDA driver. Returns 0 on success, and -1 without a driver.
#define CUDA(name, parameters, arguments) (driver ? ((int(*) parameters)dlsym(driver, name))arguments : -1)

int main(int n_arguments, char **arguments) {
  CHECK(n_arguments == 2);
  const char *engine = arguments[1];
  step_on(strcmp(engine, "cuda") ? engine : "native", "cpu", "cpu", on_cpu);
  CHECK(count_threads() == 1);

  const char *ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
  for (int launcher = 0; launcher < 5; launcher++) unsetenv(ranks[launcher]);
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int n_gpus = 0;
  if (CUDA("cuInit", (unsigned), (0)) == 0) CHECK(CUDA("cuDeviceGetCount", (int *), (&n_gpus)) == 0);
  char device[32];
  aimaci_scheme *scheme;
  snprintf(device, sizeof device, "cuda:%d", n_gpus);
  CHECK_REFUSED(aimaci_init(&(aimaci_options){.engine = engine, .device = device}, &scheme), device);
  CHECK_REFUSED(aimaci_init(&(aimaci_options){.engine = engine, .device = "cuda:-1"}, &scheme), "cuda:-1");
  if (n_gpus == 0 || !strcmp(engine, "native")) return 0;
  CHECK_REFUSED(aimaci_init(&(aimaci_options){.engine = engine, .device = "cuda:local"}, &scheme), "holds a rank");

  void *own, *current;
  CHECK(CUDA("cuCtxCreate_v2", (void **, unsigned, int), (&own, 0, 0)) == 0);
  snprintf(device, sizeof device, "%d", 2 * n_gpus - 1);
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", device, 1);
  setenv("SLURM_LOCALID", "0", 1);
  snprintf(device, sizeof device, "cuda:%d (", n_gpus - 1);
  step_on(engine, "cuda:local", device, on_gpu);
  CHECK(CUDA("cuCtxGetCurrent", (void **), (&current)) == 0 && current == own);
  for (int cell = NO3_A02 * N; cell < (NO3_A02 + 1) * N; cell++) CHECK(fabsf(on_gpu[cell] / on_cpu[cell] - 1) < 1e-2f);
  printf("ran on the last of %d GPUs\n", n_gpus);
  return 0;
}
