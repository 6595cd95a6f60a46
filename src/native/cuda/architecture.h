// NVIDIA's names: sm_90 is machine code for compute capability 9.0, and compute_90 is PTX, which the driver
// compiles for that GPU or any later one.
#ifndef HX_CUDA_ARCHITECTURE_H
#define HX_CUDA_ARCHITECTURE_H

#include "native/driver.h"

#include <stdlib.h>
#include <string.h>

static inline bool hx_is_ptx(const hx_target *target) { return strncmp(target->architecture, "sm_", 3) != 0; }

static inline int hx_capability(const hx_target *target) {
  return (int)strtol(target->architecture + strcspn(target->architecture, "0123456789"), NULL, 10);
}

#endif
