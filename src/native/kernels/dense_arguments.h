// What the host layer and the kernels of dense bases must agree on.
#ifndef HX_KERNELS_DENSE_ARGUMENTS_H
#define HX_KERNELS_DENSE_ARGUMENTS_H

#include "native/kernels/arguments.h"

// ---- Formulas

// Their own arguments, for the input and the output.
typedef struct {
  struct {
    const void *table;
    hx_orientation orientation;
  } of[2];
} hx_dense_bases;

// The reals from one element's line to the next in shared memory, so that a read of operands has its lanes in
// different banks. An instruction of side 8 takes four entries of four lines at once, and others one of each.
#define HX_LINE_PITCH(length, side) ((side) == 8 ? ((length) + 3) / 8 * 8 + 4 : HX_PITCH(length))

// ---- The diagonal

// A thread's share. Under T a column has five sums, and else one.
enum { HX_OWN_ELEMENTS = 4 };
#define HX_OWN_COLUMNS(banded) ((banded) ? 3 : 4)

typedef struct {
  hx_diagonal_job job;
  signed char modes[HX_DENSE_MODES][HX_DENSE_MODES]; // [m]: the declared n in order, and then -1
} hx_band_arguments;

#endif
