// What the host layer and the assembly kernels must agree on.
#ifndef HX_KERNELS_ASSEMBLE_ARGUMENTS_H
#define HX_KERNELS_ASSEMBLE_ARGUMENTS_H

#include "native/kernels/arguments.h"

// A sheet has Q x Q entries for each declared pair of modes. Its rows start on even entries, so that they
// load two at a time, and its size is twice an odd number, so that sheets start in different banks.
#define HX_EVEN(width) (((width) + 1) / 2 * 2)
#define HX_SHEET_SIZE(pairs, points) (((pairs) * (points) * HX_EVEN(points)) | 2)

// With HX_TABLES_BY_VALUE, copies of the job's out_tables and in_tables follow.
typedef struct {
  int64_t elements, out_stride;
  int64_t plane_starts[HX_MAX_MODES][HX_MAX_MODES]; // in factors
  const void *pairs, *factors;
  void *out;
} hx_sheet_arguments;

// A slice is so many (mode, point) rows. Four rows that a warp reads together start in different banks.
enum { HX_SLICE = 16, HX_STRIP = 16 };
#define HX_SLICE_PITCH(width) ((width) + 4)

typedef struct {
  int64_t elements, run, out_stride; // a run is the elements of one strip
  const void *out_table, *in_table, *factors;
  void *out;
  int64_t plane_starts[HX_DENSE_MODES][HX_DENSE_MODES]; // in factors; negative if not declared
} hx_dense_arguments;

#endif
