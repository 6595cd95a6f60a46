// What the host layer and the kernels of dense bases must agree on.
#ifndef HX_KERNELS_DENSE_ARGUMENTS_H
#define HX_KERNELS_DENSE_ARGUMENTS_H

#include "native/kernels/arguments.h"

// ---- The diagonal

// A thread's share. Under T a column has five sums, and else one.
enum { HX_OWN_ELEMENTS = 4 };
#define HX_OWN_COLUMNS(banded) ((banded) ? 3 : 4)

typedef struct {
  hx_diagonal_job job;
  signed char modes[HX_DENSE_MODES][HX_DENSE_MODES]; // [m]: the declared n in order, and then -1
} hx_band_arguments;

#endif
