// aimaci's surrogate of the multiphase kinetic model KM-SUB. Link with -laimaci_kinetics.
//
// Pointers  Each is NULL or valid for the call, and none is kept. Arrays do not overlap. A handle
//           is not used after its free.
// Threads   Any number may use a handle at once. Only creating one allocates. Nothing prints or exits.
// Floats    Traps are masked during a call, and the caller's floating-point state is restored.

#ifndef AIMACI_KINETICS_H
#define AIMACI_KINETICS_H

#include <stddef.h>
#include <stdint.h>

// The places in a set of inputs.
enum {
  AIMACI_KINETICS_K_BR,    // rate coefficient in the bulk, cm3/s
  AIMACI_KINETICS_K_SLR,   // rate coefficient at the surface, cm2/s
  AIMACI_KINETICS_D_X,     // bulk diffusivity of the gas X, cm2/s
  AIMACI_KINETICS_D_Y,     // bulk diffusivity of the particle's Y, cm2/s
  AIMACI_KINETICS_HENRY,   // Henry's law coefficient of X, mol/cm3/atm
  AIMACI_KINETICS_TAU,     // desorption lifetime of X, s
  AIMACI_KINETICS_ALPHA,   // accommodation coefficient on a free surface
  AIMACI_KINETICS_RADIUS,  // of the particle, cm
  AIMACI_KINETICS_X_GAS,   // X in the gas, 1/cm3
  AIMACI_KINETICS_Y_BULK,  // Y in the particle at the start, 1/cm3
  AIMACI_KINETICS_N_INPUTS
};

// The places in a set of times: when 90, 50 and 10 % of Y remain, s.
enum { AIMACI_KINETICS_T90, AIMACI_KINETICS_T50, AIMACI_KINETICS_T10, AIMACI_KINETICS_N_TIMES };

// How a call ends.
enum {
  AIMACI_KINETICS_OK,
  AIMACI_KINETICS_OUTSIDE,  // all times were written, but some inputs were outside the ranges
  AIMACI_KINETICS_ERROR     // a needed pointer was NULL, or a file could not be read
};

typedef struct aimaci_kinetics aimaci_kinetics;

#ifdef __cplusplus
extern "C" {
#endif

// Loads a file from `aimaci kinetics train`, or the built-in surrogate if `path` is NULL or empty.
// `surrogate` is written only on success. `message`, which may be NULL, gets the reason for a
// failure, cut to `capacity` bytes with its terminator.
int32_t aimaci_kinetics_create(const char *path, aimaci_kinetics **surrogate, char *message,
                               size_t capacity);

// NULL is allowed.
void aimaci_kinetics_free(aimaci_kinetics *surrogate);

// The lowest and the highest value of each input that the surrogate was trained on.
int32_t aimaci_kinetics_ranges(const aimaci_kinetics *surrogate,
                               double ranges[AIMACI_KINETICS_N_INPUTS][2]);

// Takes `count` sets of inputs, one after another, and gives a set of times for each.
// Bit i of a set's flag is 1 if its input i is outside the range; its times are then extrapolated,
// or NaN if an input is negative or not finite. `flags` may be NULL.
int32_t aimaci_kinetics_times(const aimaci_kinetics *surrogate, size_t count, const double *inputs,
                              double *times, int32_t *flags);

#ifdef __cplusplus
}
#endif

#endif
