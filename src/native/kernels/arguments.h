// What the host layer and the kernels must agree on: the arguments that are not plain jobs, and the sizes
// of shared memory. A kernel's shape is fixed when it is compiled, and is not repeated here.
#ifndef HX_KERNELS_ARGUMENTS_H
#define HX_KERNELS_ARGUMENTS_H

#include "point/jobs.h"

// An element in shared memory is a tile of rows whose pitch is odd, so that rows start in different banks.
#define HX_PITCH(width) ((width) | 1)
#define HX_TILE_SIZE(dimension, width)                                                                       \
  (HX_PITCH(width) * ((dimension) > 1 ? (width) : 1) * ((dimension) > 2 ? (width) : 1))

// The reals in a buffer of kernels/columns.h, whose planes are padded for the same reason.
#define HX_PLANE_PADDING(real_size) (128 / (real_size) - 1)
#define HX_BUFFER_SIZE(dimension, width, threads, real_size)                                                 \
  ((dimension) > 1 ? (width) * ((threads) + HX_PLANE_PADDING(real_size)) : 1)

// With HX_TABLES_BY_VALUE, copies of the two tables follow the arguments that start with this.
typedef struct {
  const void *interpolation, *derivative;
} hx_table_pointers;

typedef struct {
  hx_table_pointers tables;
  int64_t elements;
  int64_t in_element, in_component, out_element, out_component, direction; // strides
  int components;
  const void *in;
  void *out;
} hx_basis_arguments;

typedef struct {
  hx_table_pointers tables;
  int64_t component_stride, factor_stride;
  int elements, components, batches; // of HX_ELEMENTS elements, that a block takes in turn
  double diffusion, mass;
  const int32_t *offsets;
  const hx_echo *echoes;
  const bool *mask;
  const void *positions, *weights;
  const void *geometry; // factors if HX_STORED, else multilinear coefficients
  const void *in;
  void *local, *out;
  hx_new_direction direction; // if HX_DIRECTION
} hx_apply_arguments;

typedef enum { HX_FROM_ARRAYS, HX_FROM_MULTILINEAR, HX_FROM_COORDINATES } hx_flow_source;

typedef struct {
  int64_t elements;
  int row_stride, column_stride; // of the derivatives
  const void *derivative[3];
  hx_flow_arrays flow;
  const void *geometry, *positions;
  const void *u[HX_MAX_COLUMNS];
  void *du[HX_MAX_COLUMNS];
} hx_convection_arguments;

// Where blocks merge their global sums: a count that is 0 between kernels, followed by hx_binned[block][sum].
typedef struct {
  int arrived;
  int64_t padding[7];
} hx_sum_meeting;

typedef struct {
  hx_dot_job job;
  hx_sum_meeting *meeting;
} hx_dot_arguments;

typedef struct {
  hx_residual_job job;
  hx_sum_meeting *meeting;
} hx_residual_arguments;

// The arguments of a formula's kernel are an hx_formula_head, an hx_field_arguments for each input and
// output, an hx_plane_array for each array in memory, and then the kernel's own. Both lists have one entry to
// spare.
typedef struct {
  int elements;
  const void *coefficients, *positions; // of the multilinear maps
  void *totals;
  hx_sum_meeting *meeting;
} hx_formula_head;

typedef struct {
  int64_t component_stride;
  int elements;
  bool add;
  const int32_t *offsets;
  const hx_echo *echoes;
  const bool *mask;
  const void *in;
  void *local, *out;
} hx_field_arguments;

// The arrays that a formula's program names, as the host renumbers them. The modes are
// [field][component][mode].
enum { HX_MODES_IN, HX_MODES_OUT, HX_JACOBIAN, HX_TERMS, HX_FIRST_IN_MEMORY };

// The own arguments of kernels/formula_tensor.cu are one of these for each field and one to spare, and then
// HX_COPIES reals of the tables themselves.
typedef struct {
  const void *interpolation, *derivative, *ends;
} hx_field_tables;

// Entries that a thread of a vector step loads before it uses the first.
enum { HX_STEP_DEPTH = 4 };

// Sets *differ if any entry of a and b differs in its bits, unless both are NaN.
typedef struct {
  int64_t length;
  const void *a, *b;
  int *differ;
} hx_compare_arguments;

// in[3][HX_PROBE_SIZE] holds a, b and c.
enum { HX_PROBE_SIZE = 256, HX_PROBE_OPERATIONS = 4 };
typedef struct {
  const void *in;
  void *out;
} hx_probe_arguments;

#endif
