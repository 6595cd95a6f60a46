// The host's side of the omp back end: an open device, and the size of a launch on it.
#ifndef HX_OMP_DEVICE_H
#define HX_OMP_DEVICE_H

#include "core/runtime/backend.h"

typedef enum { HX_OMP_NOT_OFFLOADED, HX_OMP_HOST, HX_OMP_NVIDIA, HX_OMP_AMD } hx_omp_kind;

enum {
  HX_OMP_THREADS = 128,   // the most in a team
  HX_OMP_SUM_TEAMS = 1024 // the most that share a global sum
};

// Where the teams of a global sum meet, in device memory.
typedef struct {
  int arrived; // zero between kernels
  hx_binned sums[2][HX_OMP_SUM_TEAMS];
} hx_omp_meeting;

// The caller's side of a GPU, through the vendor's library. Entries that do not apply are NULL.
typedef struct {
  void *context;
  int (*push)(void *context), (*pop)(void **context), (*wait)(void *stream);
} hx_omp_vendor;

typedef struct {
  hx_device device;
  int number; // OpenMP's
  hx_omp_kind kind;
  hx_omp_meeting *meeting;
  hx_omp_vendor vendor;
  void *registers; // of the interpreter's threads
  size_t register_bytes;
} hx_omp;

typedef struct {
  int device, teams, threads;
} hx_omp_grid;

// Waits for the caller's stream, and fits a launch to the device. It has no teams if it is not to run.
hx_omp_grid hx_omp_plan(hx_device *device, int64_t teams, int threads);

// Device memory for the interpreter, which grows on demand and then stays. NULL after a failure.
void *hx_omp_registers(hx_device *device, size_t bytes);

// What really runs a target region sent to OpenMP's device `number`.
hx_omp_kind hx_omp_identify(int number);

// The first operation that the device computes otherwise than the host, or NULL.
const char *hx_omp_probe(int number);

extern const hx_kernels hx_omp_kernels_f64, hx_omp_kernels_f32;

#endif
