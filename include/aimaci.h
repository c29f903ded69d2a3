// aimaci: an emulator of MOSAIC aerosol chemistry. Written by `make header`; do not edit.
//
// Status    Functions that can fail return AIMACI_OK or leave a message for aimaci_last_error().
//           A new handle is written only on success. Nothing prints or exits.
// Pointers  Each is NULL or valid for the call, and none is kept. A NULL that is not allowed is an
//           error. Returned strings belong to the library. A handle is not used after its free.
// Threads   Any number may use a handle at once, on different cells.
// Floats    Traps are masked during a call, and the caller's floating-point state is restored.

#ifndef AIMACI_H
#define AIMACI_H

#include <stddef.h>
#include <stdint.h>

// The call did all that was asked.
#define AIMACI_OK 0

// Some cells were not valid and were left as they were. The rest advanced.
#define AIMACI_CELLS_REJECTED 1

// The call failed.
#define AIMACI_ERROR 2

// The cell was advanced by the emulator.
#define AIMACI_EMULATED 0

// The cell was advanced by the reference solver.
#define AIMACI_SOLVED 1

// The cell is not valid and was left as it was.
#define AIMACI_REJECTED 2

// With the solver "flag": the cell was left as it was, for the host's own scheme.
#define AIMACI_FLAGGED 3

// Saves sampled before-and-after pairs of a host's own aerosol step. Threads may share one: each
// calls a `before` function, the host's step and an `after` function on cells of its own.
typedef struct aimaci_recorder aimaci_recorder;

// The aerosol step, ready to run. Threads may share one.
typedef struct aimaci_scheme aimaci_scheme;

// Which of a host's species the scheme works on. Threads, schemes and recorders may share one.
typedef struct aimaci_species_map aimaci_species_map;

// The choices of `aimaci_recorder_open`. Zero means the default, so zero the struct first.
typedef struct aimaci_recorder_options {
  // Where the file goes. It is required, and made if need be.
  const char *folder;
  // The share of cells to save; 0.01 by default.
  double fraction;
  // The number of this process, which names its file.
  int32_t rank;
  // 4 (the default) or 8.
  int32_t n_bins;
  // Varies the choice of cells.
  int32_t seed;
} aimaci_recorder_options;

// One meteorological field of a tile.
typedef struct aimaci_field {
  // The value in the tile's first cell.
  const void *data;
  // Bytes from a cell to the next along each dimension.
  ptrdiff_t stride[3];
} aimaci_field;

// A block of cells within a host's arrays, in any layout. Cells are numbered with dimension 0
// fastest, and are quickest to reach when that dimension has the smallest stride.
typedef struct aimaci_tile {
  // sizeof(float) or sizeof(double), for every array.
  size_t real_size;
  // The number of cells along each dimension; 1 for a dimension that is not used.
  size_t extent[3];
  // The indices by which a message names the first cell.
  int32_t first_index[3];
  // Temperature (K), pressure (Pa), density of moist air (kg/m3) and water vapour (kg/kg).
  struct aimaci_field met[4];
  // The host's first species in the tile's first cell.
  void *species;
  // Bytes from a cell to the next along each dimension.
  ptrdiff_t stride[3];
  // Bytes from a species to the next.
  ptrdiff_t species_stride;
  // The number of species: that of the map's names, or without a map that of the state's columns.
  size_t n_species;
} aimaci_tile;

// The choices of `aimaci_init`. Zero, NULL and "" each mean the default, so zero the struct first.
typedef struct aimaci_options {
  // A model file, in place of the built-in model. It is read only by `aimaci_init`.
  const char *model;
  // "native", "cuda" or "torch". By default "native", or "cuda" if `device` is a GPU.
  const char *engine;
  // "cpu", "cuda:N", or "cuda:local" for the GPU that the MPI rank within the node picks.
  // By default "cpu", or "cuda:0" for the cuda engine.
  const char *device;
  // "auto" (the default): the emulator where it can be trusted, else the reference solver.
  // "flag": the emulator where it can be trusted; other cells are left for the host.
  // "emulator" or "reference": that one for every cell.
  const char *solver;
  // 4 or 8. By default, those of the model.
  int32_t n_bins;
  // The most threads that share a step, the caller's included. By default none is started.
  int32_t threads;
} aimaci_options;

// A further species of every bin that takes up room but does not react.
typedef struct aimaci_inert_species {
  // "dust" stands for dust_a01, dust_a02 and so on, in ug/kg.
  const char *name;
  // g/cm3.
  double density;
} aimaci_inert_species;

// How many cells of a step had each outcome.
typedef struct aimaci_counts {
  int64_t emulated;
  int64_t solved;
  int64_t rejected;
  int64_t flagged;
} aimaci_counts;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *aimaci_version(void);

// The name of a column of `met`, counted from 0, or NULL beyond the last.
const char *aimaci_met_name(size_t column);

// The unit of a column of `met`.
const char *aimaci_met_unit(size_t column);

// The name of a column of `state`, such as "so4_a01", or NULL beyond the last column of 8 bins.
const char *aimaci_state_name(size_t column);

// The unit of a column of `state`.
const char *aimaci_state_unit(size_t column);

// Starts this rank's file, or continues it after a restart.
int32_t aimaci_recorder_open(const struct aimaci_recorder_options *options,
                             struct aimaci_recorder **recorder);

// Samples the cells that the host is about to advance. The arrays are those of `aimaci_step`.
int32_t aimaci_recorder_before(const struct aimaci_recorder *recorder,
                               size_t n_cells,
                               float dt,
                               const float *met,
                               const float *state);

// Pairs this thread's sample with the same cells after the host's step, and writes the pairs.
int32_t aimaci_recorder_after(const struct aimaci_recorder *recorder,
                              size_t n_cells,
                              const float *state);

// `aimaci_recorder_before` for the arguments of `aimaci_step_tile`. The arrays are only read.
int32_t aimaci_recorder_before_tile(const struct aimaci_recorder *recorder,
                                    const struct aimaci_species_map *map,
                                    const struct aimaci_tile *tile,
                                    double dt);

// `aimaci_recorder_after` for a tile, whose `met` is not used.
int32_t aimaci_recorder_after_tile(const struct aimaci_recorder *recorder,
                                   const struct aimaci_species_map *map,
                                   const struct aimaci_tile *tile);

// Waits until the file is on the disk, and frees the recorder whatever the status. NULL is allowed.
int32_t aimaci_recorder_close(struct aimaci_recorder *recorder);

// Creates a scheme. NULL options mean the defaults.
int32_t aimaci_init(const struct aimaci_options *options, struct aimaci_scheme **scheme);

// Frees a scheme. NULL is allowed.
void aimaci_free(struct aimaci_scheme *scheme);

// The number of size bins; 0 for NULL.
int32_t aimaci_n_bins(const struct aimaci_scheme *scheme);

// The number of columns of `state`: 61 for 4 bins, 117 for 8; 0 for NULL.
size_t aimaci_n_state(const struct aimaci_scheme *scheme);

// "native", "cuda" or "torch". The text lasts as long as the scheme.
const char *aimaci_engine(const struct aimaci_scheme *scheme);

// What the scheme runs on: an instruction set such as "avx2", "cpu", or a GPU such as
// "cuda:0 (NVIDIA A100-SXM4-40GB)".
const char *aimaci_device(const struct aimaci_scheme *scheme);

// Maps a host's species from their names, in any case and order. NULL and unknown names are skipped.
// `inert` may be NULL if `n_inert` is 0.
int32_t aimaci_species_map_init(const char *const *names,
                                size_t n_names,
                                const struct aimaci_inert_species *inert,
                                size_t n_inert,
                                struct aimaci_species_map **map);

// The number of size bins that the names showed; 0 for NULL.
int32_t aimaci_species_map_n_bins(const struct aimaci_species_map *map);

// Frees a map. NULL is allowed.
void aimaci_species_map_free(struct aimaci_species_map *map);

// Why this thread's latest unsuccessful call failed; empty if none has. Never NULL.
// The text belongs to the thread and is replaced by its next failure.
const char *aimaci_last_error(void);

// Advances cells by `dt` seconds, in place. Column `c` of cell `i` is `met[c * n_cells + i]` or
// `state[c * n_cells + i]`: the Fortran arrays `met(n_cells, 4)` and `state(n_cells, n_state)`.
// `outcome` may be NULL, or receives AIMACI_EMULATED and so on for each cell.
int32_t aimaci_step(const struct aimaci_scheme *scheme,
                    size_t n_cells,
                    float dt,
                    const float *met,
                    float *state,
                    uint8_t *outcome);

// `aimaci_step` in double precision, to which the totals of each family then hold.
int32_t aimaci_step_double(const struct aimaci_scheme *scheme,
                           size_t n_cells,
                           double dt,
                           const double *met,
                           double *state,
                           uint8_t *outcome);

// Advances a tile of the host's own arrays in place. A NULL map means the columns of `state`, in
// order. `outcome` may be NULL, or has one byte for each cell of the tile, with no gaps.
int32_t aimaci_step_tile(const struct aimaci_scheme *scheme,
                         const struct aimaci_species_map *map,
                         const struct aimaci_tile *tile,
                         double dt,
                         uint8_t *outcome);

// `aimaci_step` for `met` and `state` in the memory of the cuda engine's GPU; `outcome` stays on the
// host. The work follows what is already in `stream`, a cudaStream_t or CUstream that may be NULL, and
// is complete on return.
int32_t aimaci_step_on_device(const struct aimaci_scheme *scheme,
                              size_t n_cells,
                              float dt,
                              const float *met,
                              float *state,
                              uint8_t *outcome,
                              void *stream);

// `aimaci_step_tile` in the same way, for any layout and either precision. `tile` itself stays on the host.
int32_t aimaci_step_tile_on_device(const struct aimaci_scheme *scheme,
                                   const struct aimaci_species_map *map,
                                   const struct aimaci_tile *tile,
                                   double dt,
                                   uint8_t *outcome,
                                   void *stream);

// The counts of this thread's latest step; all zero if it returned AIMACI_ERROR.
void aimaci_last_counts(struct aimaci_counts *counts);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* AIMACI_H */
