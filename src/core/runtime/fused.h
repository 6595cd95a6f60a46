// The arguments of the fused kernels. Like the plain jobs, they point to the back end's memory.
#ifndef HX_CORE_RUNTIME_FUSED_H
#define HX_CORE_RUNTIME_FUSED_H

#include "hexact/basis.h"
#include "point/jobs.h"
#include "point/shape.h"

// A 1D table of reals, row-major, with a host copy for back ends that pass it by value.
typedef struct {
  const void *device, *host;
} hx_table;

// A tensor basis in one precision.
typedef struct {
  int dimension, nodes, points;
  bool collocated;
  hx_table interpolation; // [points][nodes]; NULL pointers for the identity, and then collocated holds
  hx_table derivative;    // [points][points] if collocated, else [points][nodes]
  hx_table weights, positions;
  hx_table ends; // of a face, whose last axis has one point, at -1: B and G there, as [2][HX_MAX_NODES]
} hx_tensor;

// The most entries that an element has on its way between the nodes and the points.
static inline int hx_tensor_size(const hx_tensor *t) {
  return hx_power(t->points > t->nodes ? t->points : t->nodes, t->dimension);
}

// Interpolation or gradient. All strides are set.
typedef struct {
  hx_tensor tensor;
  bool gradient, transpose, add;
  int components;
  int64_t elements;
  hx_strides node_strides, point_strides;
  const void *in;
  void *out;
} hx_basis_job;

// Some entries of an operator's element-local result, which other ranks or another job need apart from the
// sums.
typedef struct {
  int64_t count, stride;
  const int32_t *slots; // [count], by ascending element and node
  void *values;         // [component][stride]
} hx_exports;

typedef struct hx_term hx_term;
typedef struct hx_plan hx_plan;

// E and E' of one field, on the elements of a stage. E reads `in`, with +0 where that is masked. E' makes
// out (+)= the ordered sum, at the nodes that some element holds. A masked row takes `in` in place of its
// sum, or when adding nothing, if that is NULL.
typedef struct {
  int components, nodes;                      // of an element
  int64_t elements, component_stride, length; // of in, out and mask
  const int32_t *offsets;                     // [element][node]
  const hx_echo *echoes;                      // [element], shifting its surface and its inside; may be NULL
  const bool *mask;                           // may be NULL
  const void *in;

  // The rest is for E'.
  bool add;
  hx_node_map all;     // slots are element * nodes + node
  hx_node_map surface; // slots are element * surface_nodes + hx_surface_slot
  int surface_nodes;   // 0, and no such map, unless the nodes inside an element are private and need no sum
  void *local; // if the plan leaves them: [component][element][node], or [component][element][surface slot]
  hx_exports exports; // for any other plan to write
  void *out;
} hx_stage_field;

// The ordered sum of a field's local values into its output.
static inline hx_scatter_job hx_local_sum_of(const hx_stage_field *field) {
  return (hx_scatter_job){.map = field->surface_nodes ? field->surface : field->all,
                          .component_stride = field->component_stride,
                          .local_stride =
                              field->elements * (field->surface_nodes ? field->surface_nodes : field->nodes),
                          .components = field->components,
                          .add = field->add,
                          .mask = field->mask,
                          .identity = field->in,
                          .local = field->local,
                          .out = field->out};
}

// A stage of a term that has one field, a tensor basis and a built-in pattern: E' B' D B E.
typedef struct {
  hx_plan *plan;
  const hx_term *term;  // the whole description, which verify:NAME composes
  hx_stage_field field; // whose `in` is never NULL
  hx_tensor tensor;
  hx_physics physics;
  int64_t factor_stride;   // between planes
  const void *factors;     // [plane][element][point]; or NULL, and then the coefficients are constants and
  const void *multilinear; // the geometry is [element][hx_multilinear_size]
  const hx_new_direction *direction; // NULL, or else field.in is to be made from it: see hx_plan
} hx_apply_job;

// Convection of `count` fields. The geometry is multilinear, or else coordinates, or else in flow.
typedef struct {
  int n, count;
  int64_t elements;
  const void *derivative[3]; // [n][n]
  bool column_major;
  hx_flow_arrays flow;
  const void *multilinear, *positions; // [element][21] and [n]
  const void *coordinates;             // [3][element][point], relative to each element's first node
  const void *u[HX_MAX_COLUMNS];
  void *du[HX_MAX_COLUMNS];
} hx_convection_job;

static inline bool hx_is_oriented(hx_orientation o) { return o.signs || o.tridiagonal; }

// That of the elements from `first` on.
static inline hx_orientation hx_orientation_from(hx_orientation o, int64_t first) {
  if (o.signs) o.signs += first * o.nodes;
  if (o.tridiagonal) o.tridiagonal += 3 * first * o.nodes;
  return o;
}

// A job on packed elements. The caller sets its direction and its arrays.
static inline hx_orient_job hx_orient_job_of(hx_orientation o, int64_t elements, int outer, int inner) {
  const int size = outer * o.nodes * inner;
  return (hx_orient_job){
      elements, size, size, outer, o.nodes, inner, .signs = o.signs, .tridiagonal = o.tridiagonal};
}

_Static_assert(HX_DENSE_MODES == HX_MAX_DENSE_MODES, "a job must hold any D");

static inline bool hx_matrices_have_t(const hx_matrices_job *job) {
  return job->out_orientation.tridiagonal || job->in_orientation.tridiagonal;
}

static inline bool hx_matrices_are_oriented(const hx_matrices_job *job) {
  return hx_is_oriented(job->out_orientation) || hx_is_oriented(job->in_orientation);
}

static inline int hx_matrices_points(const hx_matrices_job *job) { // of an element
  return job->dimension ? hx_power(job->points, job->dimension - job->is_face) : job->points;
}

// The most entries that an element has on its way to its matrix.
static inline int64_t hx_matrices_size(const hx_matrices_job *job) {
  const int width = job->rows * job->columns, depth = job->out_modes * job->points;
  if (job->dimension) return hx_power(width > job->points ? width : job->points, job->dimension);
  return (int64_t)(depth > job->rows ? depth : job->rows) * job->columns;
}

#endif
