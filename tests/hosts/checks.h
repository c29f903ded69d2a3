// What the C tests share.
#include <aimaci.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(claim)                                                                          \
  do {                                                                                        \
    if (!(claim)) {                                                                           \
      fprintf(stderr, "line %d: not true: %s (%s)\n", __LINE__, #claim, aimaci_last_error()); \
      exit(1);                                                                                \
    }                                                                                         \
  } while (0)
#define CHECK_REFUSED(call, text) CHECK((call) != AIMACI_OK && strstr(aimaci_last_error(), text))

enum { N_STATE = 61, HNO3 = 1, NO3_A02 = 20 };

// Cold, polluted air that differs a little from cell to cell.
static inline void make_air(size_t n_cells, float *met, float *state) {
  const float cell_met[4] = {275.0f, 101325.0f, 1.28f, 0.0035f};
  const float cell_state[N_STATE] = {[HNO3] = 0.002f, [3] = 0.005f, [19] = 4.0f, [24] = 1.5f, [32] = 3e8f};
  for (size_t cell = 0; cell < n_cells; cell++) {
    const float factor = 1.0f + 0.01f * (float)(cell % 100);
    for (size_t column = 0; column < 4; column++) met[column * n_cells + cell] = cell_met[column];
    for (size_t column = 0; column < N_STATE; column++) state[column * n_cells + cell] = factor * cell_state[column];
  }
}
