// host CELLS CELLS_IN_A_CALL PASSES native|torch|cuda|threads|recorder [FRACTION]
// Steps or records the cells of the file "air", and prints the processor and elapsed seconds of each pass.
#include <aimaci.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if BYTES == 4
typedef float real;
#define step aimaci_step
#else
typedef double real;
#define step aimaci_step_double
#endif

enum { N_MET = 4, N_COLUMNS = 65, MOST_SAMPLES = 10000 };
static float air[N_COLUMNS * MOST_SAMPLES];

static void check(int32_t status) {
  if (status == 0) return;
  fprintf(stderr, "%s\n", aimaci_last_error());
  exit(1);
}

static double seconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(int count, char **words) {
  FILE *file = fopen("air", "rb");
  if (count < 5 || !file) return 2;
  size_t samples = fread(air, sizeof *air, N_COLUMNS * MOST_SAMPLES, file) / N_COLUMNS;
  size_t cells = atol(words[1]), in_a_call = atol(words[2]);
  // Each call has a block of its own: met, then state.
  real *blocks = malloc(cells * N_COLUMNS * sizeof(real));
  if (!blocks || cells % in_a_call) return 2;

  aimaci_scheme *scheme = NULL;
  aimaci_recorder *recorder = NULL;
  if (count > 5) {
    aimaci_recorder_options options = {.folder = "recorded", .fraction = atof(words[5])};
    remove("recorded/rank-00000.aimrec");
    check(aimaci_recorder_open(&options, &recorder));
  } else if (strcmp(words[4], "threads") == 0) {
    check(aimaci_init(&(aimaci_options){.threads = 2}, &scheme));
  } else {
    check(aimaci_init(&(aimaci_options){.engine = words[4]}, &scheme));
  }

  for (int pass = atoi(words[3]); pass > 0; pass--) {
    real *next = blocks;
    for (size_t first = 0; first < cells; first += in_a_call)
      for (size_t column = 0; column < N_COLUMNS; column++)
        for (size_t cell = first; cell < first + in_a_call; cell++)
          *next++ = air[column * samples + cell % samples];

    double processor = seconds(CLOCK_PROCESS_CPUTIME_ID), elapsed = seconds(CLOCK_MONOTONIC);
    for (real *met = blocks; met < next; met += in_a_call * N_COLUMNS) {
      real *state = met + in_a_call * N_MET;
      if (scheme) check(step(scheme, in_a_call, 3600, met, state, NULL));
#if BYTES == 4
      if (recorder) check(aimaci_recorder_before(recorder, in_a_call, 3600, met, state));
      if (recorder) check(aimaci_recorder_after(recorder, in_a_call, state));
#endif
    }
    printf("%g %g\n", seconds(CLOCK_PROCESS_CPUTIME_ID) - processor, seconds(CLOCK_MONOTONIC) - elapsed);
  }
  check(aimaci_recorder_close(recorder));
  aimaci_free(scheme);
  free(blocks);
  return fclose(file);
}
