// Null pointers and impossible numbers get a message.
#include <math.h>

#include "checks.h"

enum { N = 3 };

int main(void) {
  float met[4 * N], state[N_STATE * N], before[N_STATE * N];
  make_air(N, met, state);
  memcpy(before, state, sizeof state);
  CHECK(*aimaci_last_error() == '\0');

  aimaci_scheme *scheme = NULL;
  CHECK_REFUSED(aimaci_init(NULL, NULL), "NULL");
  CHECK_REFUSED(aimaci_init(&(aimaci_options){.model = "no such file"}, &scheme), "no such file");
  CHECK_REFUSED(aimaci_init(&(aimaci_options){.engine = "onnx"}, &scheme), "not native, cuda or torch");
  CHECK(scheme == NULL && aimaci_n_state(NULL) == 0 && aimaci_device(NULL) == NULL);
  CHECK(aimaci_init(&(aimaci_options){0}, &scheme) == AIMACI_OK);
  CHECK(aimaci_n_bins(scheme) == 4 && aimaci_n_state(scheme) == N_STATE && !strcmp(aimaci_engine(scheme), "native"));
  CHECK(!strcmp(aimaci_met_name(3), "qvapor") && !strcmp(aimaci_met_unit(1), "Pa") && !aimaci_met_name(4));
  CHECK(!strcmp(aimaci_state_name(116), "num_a08") && !strcmp(aimaci_state_unit(0), "ppmv") && !aimaci_state_name(117));

  CHECK_REFUSED(aimaci_step(NULL, N, 60, met, state, NULL), "scheme is NULL");
  CHECK_REFUSED(aimaci_step(scheme, N, 60, NULL, state, NULL), "met (temperature) is NULL");
  CHECK_REFUSED(aimaci_step(scheme, N, 60, met, NULL, NULL), "state is NULL");
  CHECK_REFUSED(aimaci_step(scheme, (size_t)-1, 60, met, state, NULL), "over the limit");
  CHECK_REFUSED(aimaci_step(scheme, N, 0, met, state, NULL), "dt is 0");
  CHECK_REFUSED(aimaci_step(scheme, N, NAN, met, state, NULL), "dt is NaN");
  CHECK_REFUSED(aimaci_step(scheme, N, INFINITY, met, state, NULL), "dt is inf");
  CHECK(aimaci_step(scheme, 0, 60, NULL, NULL, NULL) == AIMACI_OK);

  aimaci_tile tile = {.extent = {N, 1, 1}, .met = {{met, {0}}, {met + N, {0}}, {met + 2 * N, {0}}, {met + 3 * N, {0}}},
                      .species = state, .stride = {1}, .species_stride = N, .n_species = N_STATE};
  CHECK_REFUSED(aimaci_step_tile(scheme, NULL, NULL, 60, NULL), "tile is NULL");
  CHECK_REFUSED(aimaci_step_tile(scheme, NULL, &tile, 60, NULL), "real_size is 0");
  tile.real_size = sizeof(float);
  CHECK_REFUSED(aimaci_step_tile(scheme, NULL, &tile, 60, NULL), "strides are in bytes");
  aimaci_species_map *map = NULL;
  CHECK_REFUSED(aimaci_species_map_init(NULL, 5, NULL, 0, &map), "names is NULL");
  CHECK_REFUSED(aimaci_species_map_init((const char *[]){NULL}, 1, NULL, 0, &map), "so4_a01 is missing");
  CHECK(!memcmp(state, before, sizeof state));

  double double_met[4 * N], double_state[N_STATE * N];
  for (int index = 0; index < 4 * N; index++) double_met[index] = met[index];
  for (int index = 0; index < N_STATE * N; index++) double_state[index] = state[index];
  CHECK(aimaci_step_double(scheme, N, 60, double_met, double_state, NULL) == AIMACI_OK);

  uint8_t outcome[N];
  aimaci_counts counts;
  state[HNO3 * N + 2] = NAN;
  CHECK(aimaci_step(scheme, N, 60, met, state, outcome) == AIMACI_CELLS_REJECTED);
  CHECK(strstr(aimaci_last_error(), "cell 2 (counting from 0) was rejected: hno3 is NaN"));
  aimaci_last_counts(&counts);
  CHECK(outcome[2] == AIMACI_REJECTED && counts.rejected == 1 && counts.emulated + counts.solved == 2);
  CHECK(state[NO3_A02 * N] > 0 && fabs(state[NO3_A02 * N] / double_state[NO3_A02 * N] - 1) < 1e-6);

  aimaci_last_counts(NULL);
  aimaci_species_map_free(NULL);
  aimaci_free(NULL);
  aimaci_free(scheme);
  return 0;
}
