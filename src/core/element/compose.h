// The algorithms, written once on the plain kernels, over bounded batches of elements.
//
// hx_compose_X defines the bits of X. hx_run_X takes the back end's fused kernel where it has one.
#ifndef HX_CORE_ELEMENT_COMPOSE_H
#define HX_CORE_ELEMENT_COMPOSE_H

#include "core/runtime/device.h"
#include "point/shape.h"

void hx_compose_basis(hx_workspace *workspace, hx_precision precision, const hx_basis_job *job);
void hx_compose_apply(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job);
void hx_compose_convection(hx_workspace *workspace, hx_precision precision, const hx_convection_job *job);
void hx_compose_tensor_matrices(hx_workspace *workspace, hx_precision precision,
                                const hx_tensor_matrices_job *job);
void hx_compose_dense_matrices(hx_workspace *workspace, hx_precision precision,
                               const hx_dense_matrices_job *job);

void hx_run_basis(hx_workspace *workspace, hx_precision precision, const hx_basis_job *job);
void hx_run_apply(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job);
void hx_run_convection(hx_workspace *workspace, hx_precision precision, const hx_convection_job *job);
void hx_run_tensor_matrices(hx_workspace *workspace, hx_precision precision,
                            const hx_tensor_matrices_job *job);
void hx_run_dense_matrices(hx_workspace *workspace, hx_precision precision, const hx_dense_matrices_job *job);

// The diagonals of the element matrices, local[element][node], from the job's tensor and factors. derivative
// is the direct table [Q][P] in double. Where offsets (host; NULL if there is no need) repeat within an
// element, an entry also takes its couplings to its twins, by the job's terms.
void hx_compose_diagonal(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                         const hx_mode_planes *planes, const double *derivative, const int32_t *offsets,
                         void *local);

// ---- What the compositions share

// Elements first .. first + count - 1.
typedef struct {
  int64_t first, count;
} hx_batch;

// The batch that starts at `first`, for elements of width^dimension entries; empty only at the end.
hx_batch hx_batch_at(const hx_device *device, int64_t elements, int dimension, int width, int64_t first);

static inline hx_batch hx_tensor_batch(const hx_device *device, const hx_tensor *tensor, int64_t elements,
                                       int64_t first) {
  const int width = tensor->points > tensor->nodes ? tensor->points : tensor->nodes;
  return hx_batch_at(device, elements, tensor->dimension, width, first);
}

// The table of one direction, points x nodes; NULL is the identity.
typedef struct {
  const void *table;
  int points, nodes;
  bool column_major;
} hx_axis;

// out (+)= the product of the axes' tables times in: x, y, z in turn, or z, y, x if transposed.
typedef struct {
  int dimension;
  hx_axis axis[3];
  bool transpose, add;
  int64_t elements, in_stride, out_stride; // a stride of 0 is packed
  const void *in;
  void *out;
} hx_sweep;

void hx_compose_sweep(hx_workspace *workspace, hx_precision precision, const hx_sweep *sweep);

// A basis job on the default layouts. The caller sets what it does, and its arrays.
hx_basis_job hx_packed_basis_job(const hx_tensor *tensor, int components, int64_t elements);

// A batch's factors of D, stored or made now.
typedef struct {
  const void *planes;
  int64_t stride;
} hx_factors;

hx_factors hx_compose_factors(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                              hx_batch batch);

// out = B' D B in, for one component of a batch; both are [element][node].
void hx_compose_elements(hx_workspace *workspace, hx_precision precision, const hx_apply_job *job,
                         hx_batch batch, hx_factors factors, const void *in, void *out);

// out = the sum over pairs of modes of their transposed pair tables times their plane of factors, in the
// order that hx_tensor_matrices_job states. Along an axis, a pair takes tables[table_of[hx_pair_along]].
typedef struct {
  int dimension;
  int64_t elements;
  hx_axis tables[HX_PAIRS];
  int table_of[HX_PAIRS];
  hx_mode_planes planes;
  hx_factors factors;
  void *out;
} hx_pair_sweeps;

void hx_compose_pair_sweeps(hx_workspace *workspace, hx_precision precision, const hx_pair_sweeps *job);

// out[element][.] = table in[element][.], for a table [column][row]: neighbouring outputs read neighbours.
void hx_compose_dense(hx_device *device, hx_precision precision, const void *table, int rows, int columns,
                      int64_t elements, const void *in, void *out);

// Points flow at geometry held as planes: the nine cofactors, then the inverse determinant.
enum { HX_FLOW_PLANES = 10 };
void hx_point_at_flow_geometry(hx_flow_arrays *flow, hx_precision precision, const void *planes,
                               int64_t stride);

// Copies the exports' values from these slots of local[component][local_stride].
void hx_compose_exports(hx_device *device, hx_precision precision, const hx_exports *exports,
                        const int32_t *slots, int components, const void *local, int64_t local_stride);

// Records that the work in hand took the plain kernels.
void hx_note_composed(hx_device *device);

#endif
