// The surrogate from C, beside the aerosol step's library and with floating-point traps on.
#define _GNU_SOURCE
#include <aimaci.h>
#include <aimaci_kinetics.h>
#include <assert.h>
#include <fenv.h>
#include <math.h>
#include <string.h>

int main(void) {
  aimaci_kinetics *surrogate = NULL;
  char message[24];
  assert(aimaci_kinetics_create("/no/such/file", &surrogate, message, sizeof message) == AIMACI_KINETICS_ERROR);
  assert(surrogate == NULL && strcmp(message, "cannot read the model /") == 0);
  assert(strcmp(aimaci_last_error(), "") == 0);
  assert(aimaci_kinetics_create(NULL, NULL, NULL, 0) == AIMACI_KINETICS_ERROR);
  assert(aimaci_kinetics_create(NULL, &surrogate, NULL, 0) == AIMACI_KINETICS_OK);

  double ranges[AIMACI_KINETICS_N_INPUTS][2];
  assert(aimaci_kinetics_ranges(surrogate, ranges) == AIMACI_KINETICS_OK);
  assert(ranges[AIMACI_KINETICS_RADIUS][0] == 2.5e-6 && ranges[AIMACI_KINETICS_Y_BULK][1] == 2e21);

  // Ozone on oleic acid, for which the full model gives 3.25, 16.45 and 30.54 s.
  const double oleic[] = {1.7e-15, 6e-12, 1e-5, 1e-10, 4.8e-4, 0.01, 4.2e-4, 2e-5, 7e13, 1.21e21};
  double inputs[3][AIMACI_KINETICS_N_INPUTS], times[3][AIMACI_KINETICS_N_TIMES];
  int32_t flags[3];
  for (int set = 0; set < 3; set++) memcpy(inputs[set], oleic, sizeof oleic);
  inputs[1][AIMACI_KINETICS_X_GAS] = 7e9;
  inputs[2][AIMACI_KINETICS_TAU] = NAN;
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  assert(aimaci_kinetics_times(surrogate, 1, *inputs, *times, NULL) == AIMACI_KINETICS_OK);
  assert(aimaci_kinetics_times(surrogate, 3, *inputs, *times, flags) == AIMACI_KINETICS_OUTSIDE);
  assert(fabs(times[0][AIMACI_KINETICS_T50] / 16.45 - 1) < 0.02 && isnan(times[2][AIMACI_KINETICS_T10]));
  assert(flags[0] == 0 && flags[1] == 1 << AIMACI_KINETICS_X_GAS && flags[2] == 1 << AIMACI_KINETICS_TAU);

  assert(aimaci_kinetics_times(surrogate, 0, NULL, NULL, NULL) == AIMACI_KINETICS_OK);
  assert(aimaci_kinetics_times(surrogate, 1, NULL, *times, flags) == AIMACI_KINETICS_ERROR);
  assert(aimaci_kinetics_times(surrogate, (size_t)-1, *inputs, *times, flags) == AIMACI_KINETICS_ERROR);
  assert(aimaci_kinetics_times(NULL, 1, *inputs, *times, flags) == AIMACI_KINETICS_ERROR);
  aimaci_kinetics_free(surrogate);
  aimaci_kinetics_free(NULL);
}
