// The recorder under a kill, a full disk and calls in the wrong order.
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checks.h"

enum { N = 1000, HEADER_BYTES = 16, PAIR_BYTES = 512 };
static float met[4 * N], state[N_STATE * N];

static aimaci_recorder *open_recorder(const char *folder, double fraction) {
  aimaci_recorder *recorder;
  CHECK(aimaci_recorder_open(&(aimaci_recorder_options){.folder = folder, .fraction = fraction}, &recorder) == AIMACI_OK);
  return recorder;
}

static int32_t record(aimaci_recorder *recorder) {
  CHECK(aimaci_recorder_before(recorder, N, 60, met, state) == AIMACI_OK);
  return aimaci_recorder_after(recorder, N, state);
}

static long pairs_in(const char *path) {
  struct stat file;
  CHECK(stat(path, &file) == 0 && file.st_size % PAIR_BYTES == HEADER_BYTES);
  return file.st_size / PAIR_BYTES;
}

static void killed_and_restarted(void) {
  if (fork() == 0) {
    record(open_recorder("killed", 1));
    raise(SIGKILL);
  }
  wait(NULL);
  CHECK(pairs_in("killed/rank-00000.aimrec") == N);
  aimaci_recorder *recorder = open_recorder("killed", 1);
  CHECK(record(recorder) == AIMACI_OK && aimaci_recorder_close(recorder) == AIMACI_OK);
  CHECK(pairs_in("killed/rank-00000.aimrec") == 2 * N);
}

// A limit on the size of files fails a write part-way, as a full disk does.
static void full_disk(void) {
  struct rlimit usual;
  signal(SIGXFSZ, SIG_IGN);
  CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){N * PAIR_BYTES + 9999, usual.rlim_max}) == 0);
  aimaci_recorder *recorder = open_recorder("full", 1);
  CHECK(record(recorder) == AIMACI_OK);
  CHECK_REFUSED(record(recorder), "full/rank-00000.aimrec");
  CHECK(pairs_in("full/rank-00000.aimrec") == N);
  CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
  CHECK(record(recorder) == AIMACI_OK && aimaci_recorder_close(recorder) == AIMACI_OK);
  CHECK(pairs_in("full/rank-00000.aimrec") == 2 * N);
}

static void sampling(void) {
  aimaci_recorder *recorder = open_recorder("sampled/by/default", 0);
  for (int step = 0; step < 100; step++) CHECK(record(recorder) == AIMACI_OK);
  CHECK(aimaci_recorder_close(recorder) == AIMACI_OK);
  // One in a hundred of 100,000, within five standard deviations.
  CHECK(labs(pairs_in("sampled/by/default/rank-00000.aimrec") - 1000) < 160);
}

static void mistakes(void) {
  aimaci_recorder *recorder = open_recorder("mistakes", 1), *other;
  CHECK_REFUSED(aimaci_recorder_open(&(aimaci_recorder_options){0}, &other), "no folder");
  CHECK_REFUSED(aimaci_recorder_open(&(aimaci_recorder_options){.folder = "mistakes"}, &other), "its own rank");
  CHECK_REFUSED(aimaci_recorder_open(&(aimaci_recorder_options){.folder = "x", .fraction = 5}, &other), "fraction is 5");
  CHECK_REFUSED(aimaci_recorder_after(recorder, N, state), "no before");
  CHECK_REFUSED(aimaci_recorder_before(recorder, N, 0, met, state), "dt is 0");
  CHECK(aimaci_recorder_before(recorder, N, 60, met, state) == AIMACI_OK);
  CHECK_REFUSED(aimaci_recorder_before(recorder, N, 60, met, state), "twice");
  CHECK(aimaci_recorder_before(recorder, N, 60, met, state) == AIMACI_OK);
  CHECK_REFUSED(aimaci_recorder_after(recorder, N - 1, state), "999 cells");
  CHECK(aimaci_recorder_before(recorder, N, 60, met, state) == AIMACI_OK);
  state[5] = NAN;
  CHECK(aimaci_recorder_after(recorder, N, state) == AIMACI_OK && aimaci_recorder_close(recorder) == AIMACI_OK);
  CHECK(pairs_in("mistakes/rank-00000.aimrec") == N - 1);
}

int main(void) {
  make_air(N, met, state);
  killed_and_restarted();
  full_disk();
  sampling();
  mistakes();
  return 0;
}
