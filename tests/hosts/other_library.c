// Calls aimaci and a second Rust archive in one program.
#include "checks.h"

int other_digits(int number);

int main(void) {
  float met[4], state[N_STATE];
  aimaci_scheme *scheme;
  make_air(1, met, state);
  CHECK(aimaci_init(NULL, &scheme) == AIMACI_OK);
  CHECK(other_digits(1234) == 4 && other_digits(-1) == -1);
  CHECK(aimaci_step(scheme, 1, 3600, met, state, NULL) == AIMACI_OK && state[NO3_A02] > 0);
  aimaci_free(scheme);
  return 0;
}
