// The smallest C host: nitric acid and ammonia condense on cold, damp sulfate particles.
#include <aimaci.h>
#include <stdio.h>

enum { HNO3 = 1, NH3 = 3, SO4_A02 = 19, NO3_A02 = 20, NH4_A02 = 24, NUM_A02 = 32 };

int main(void) {
  const float met[4] = {275.0f, 101325.0f, 1.28f, 0.0035f};  // K, Pa, kg/m3, kg/kg
  float state[61] = {[HNO3] = 0.002f, [NH3] = 0.005f, [SO4_A02] = 4.0f, [NH4_A02] = 1.5f, [NUM_A02] = 3e8f};

  aimaci_scheme *scheme = NULL;
  int32_t status = aimaci_init(NULL, &scheme);
  if (status == AIMACI_OK) status = aimaci_step(scheme, 1, 3600.0f, met, state, NULL);
  aimaci_free(scheme);
  if (status != AIMACI_OK) {
    fprintf(stderr, "%s\n", aimaci_last_error());
    return 1;
  }

  printf("%s %5.2f %s\n", aimaci_state_name(NO3_A02), state[NO3_A02], aimaci_state_unit(NO3_A02));
  return state[NO3_A02] > 1.0f ? 0 : 1;
}
