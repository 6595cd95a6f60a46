// The vector steps on lists of arrays, cut into jobs of a few columns each.
#ifndef HX_CORE_VECTOR_COLUMNS_H
#define HX_CORE_VECTOR_COLUMNS_H

#include "core/runtime/device.h"

// One of several fields that lie end to end in each array, with columns and ghosts of its own.
typedef struct {
  int64_t start, length, column, ghosts;
} hx_list_field;

// The shape that the lists of one step share.
typedef struct {
  hx_device *device;
  hx_precision precision;
  int count;        // arrays in a list
  int64_t length;   // of each array
  int64_t column;   // the length of one component, where that matters; else length
  int64_t ghosts;   // that end each column, and count in no sum
  hx_binned *spare; // [2] on the device, for the sums that a step forms of those all the same

  // If there are any, sums go by these, and have no weights.
  int field_count;
  const hx_list_field *fields;
  int64_t start; // of the first column
} hx_list_shape;

typedef void *const *hx_list;

// Column k of a list, counted through its arrays; NULL for no list.
void *hx_column(const hx_list_shape *shape, hx_list list, int64_t k);
int64_t hx_columns(const hx_list_shape *shape);

// How many columns the job that starts at column k takes.
int hx_group(const hx_list_shape *shape, int64_t k);

// point/jobs.h defines each step. scale and weights may be NULL.
void hx_run_product(const hx_list_shape *shape, hx_list a, hx_list b, void *out);
void hx_run_dot(const hx_list_shape *shape, hx_list a, hx_list b, const void *weights, hx_tally dot);
void hx_run_direction(const hx_list_shape *shape, hx_scalar beta, hx_list p_old, hx_list z, hx_list scale,
                      hx_list p_new);
void hx_run_residual(const hx_list_shape *shape, hx_scalar alpha, hx_list ap, hx_list r, hx_list scale,
                     const void *weights, hx_tally rr, hx_tally rz);
void hx_run_solution(const hx_list_shape *shape, int directions, const hx_scalar *alpha,
                     hx_list p /* [directions][count] */, hx_list x);

#endif
