// Steps after the first allocate nothing. The linker's --wrap sends the archive's allocations through here.
#include "checks.h"

enum { N = 3 };
static long allocations;

#define COUNT(type, name, parameters, arguments) \
  type __real_##name parameters;                 \
  type __wrap_##name parameters {                \
    allocations++;                               \
    return __real_##name arguments;              \
  }
COUNT(void *, malloc, (size_t size), (size))
COUNT(void *, calloc, (size_t count, size_t size), (count, size))
COUNT(void *, realloc, (void *old, size_t size), (old, size))
COUNT(int, posix_memalign, (void **place, size_t alignment, size_t size), (place, alignment, size))

int main(void) {
  float met[4 * N], state[N_STATE * N];
  const char *solvers[] = {"auto", "emulator", "reference"};
  for (int solver = 0; solver < 3; solver++) {
    aimaci_scheme *scheme;
    CHECK(aimaci_init(&(aimaci_options){.solver = solvers[solver]}, &scheme) == AIMACI_OK);
    CHECK(allocations > 0);
    make_air(N, met, state);
    CHECK(aimaci_step(scheme, N, 600, met, state, NULL) == AIMACI_OK);
    allocations = 0;
    for (int step = 0; step < 10000; step++) CHECK(aimaci_step(scheme, N, 600, met, state, NULL) == AIMACI_OK);
    CHECK(allocations == 0);
    aimaci_free(scheme);
  }
  return 0;
}
