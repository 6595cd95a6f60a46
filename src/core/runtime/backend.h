// The back-end interface: memory, plain kernels, and optional fused kernels.
//
// A back end that fills the plain entries has every feature, since core/compose builds the rest from them.
// A fused entry replaces one such composition and gives its bits; it returns false, having done nothing,
// for a shape that it does not cover. Entries report failures through the device's report, and are never
// called after one.
#ifndef HX_CORE_RUNTIME_BACKEND_H
#define HX_CORE_RUNTIME_BACKEND_H

#include "core/runtime/fork.h"
#include "core/runtime/report.h"
#include "hexact/basis.h"
#include "point/jobs.h"

// ---- The arguments of the fused kernels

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
} hx_tensor;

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
  const int32_t *slots, *surface_slots; // [count], ascending: as in the job's two maps
  void *values;                         // [component][stride]
} hx_exports;

// out (+)= E' B' D B E in at the nodes that some element holds, with masked rows the identity.
typedef struct {
  hx_tensor tensor;
  int components;
  int64_t elements, component_stride, length; // of in, out and mask
  int64_t factor_stride;                      // between planes
  bool add;
  const int32_t *offsets;
  const bool *mask;       // may be NULL
  hx_node_map all;        // slots are element * P^d + node
  hx_node_map surface;    // slots are element * hx_surface_nodes + hx_surface_slot; see private_interiors
  bool private_interiors; // no node inside an element is shared, so surface is set and they need no sum
  hx_physics physics;
  const void *factors;     // [plane][element][point]; or NULL, and then the coefficients are constants and
  const void *multilinear; // the geometry is [element][hx_multilinear_size]
  void *local;             // scratch: [component][element][node], or [component][element][surface slot]
  void *plan;              // from plan_apply; it takes the place of surface and local
  hx_exports exports; // a fused kernel writes them only if it has a plan; else the core takes them from local
  const void *in;
  void *out;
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

// Element matrices of one pair of components, for tensor bases on both sides. Modes are those of terms.h:
//
//     out[e][i][j] = sum over modes m, n and points q of B_out,m[q][i] D[m][n](e, q) B_in,n[q][j]
//
// Along an axis, the pair of modes (m, n) has the pair table hx_pair_along(axis, m, n). Its plane is
// contracted along z, then y. Pairs with the same table along x are added, by ascending m, then n. Each such
// sum is contracted along x, and the results are added by ascending table. Some entry of D is declared.
typedef struct {
  int dimension, points, rows, columns;        // along an axis: Q, and the P of the output and of the input
  int64_t elements, factor_stride, out_stride; // strides between planes, and between elements
  hx_mode_planes planes;
  const void *out_tables, *in_tables; // host; B then G: [2][points][rows] and [2][points][columns]
  const void *pairs;                  // their rounded products, [HX_PAIRS][points][rows][columns]
  const void *factors;                // [plane][element][point]
  void *out;                          // [element][rows^d][columns^d]
} hx_tensor_matrices_job;

// The same for dense tables: D B_in as in hx_mix_job, then one sum over (m, q), cut at HX_MAX_CHAIN.
typedef struct {
  int points, rows, columns, out_modes, in_modes;
  int64_t elements, factor_stride, out_stride;
  const int32_t *planes, *host_planes; // [m][n]: the plane that holds that entry, or -1
  const void *out_table, *in_table;    // [m][point][row] and [n][point][column]
  const void *factors;
  void *out; // [element][row][column]
} hx_dense_matrices_job;

// ---- The table

typedef struct hx_backend hx_backend;

// An open back end. Each back end's own state is a struct that starts with this one.
typedef struct {
  const hx_backend *backend;
  hx_report *report;
  void *stream;
  int threads; // that a host back end shares a kernel among; may be 0 for one
  char description[256];
  char pinned[32];   // the caller's strategy, or ""
  char strategy[32]; // what the last fused kernel ran as
  pid_t owner;       // see fork.h
} hx_device;

// The kernels of one precision.
typedef struct {
  void (*gather)(hx_device *device, const hx_gather_job *job);
  void (*scatter)(hx_device *device, const hx_scatter_job *job);
  void (*orient)(hx_device *device, const hx_orient_job *job);
  void (*reorder)(hx_device *device, const hx_reorder_job *job);
  void (*contract)(hx_device *device, const hx_contract_job *job);
  void (*map)(hx_device *device, const hx_map_job *job);
  void (*geometry)(hx_device *device, const hx_geometry_job *job);
  void (*couple)(hx_device *device, const hx_couple_job *job);
  void (*mix)(hx_device *device, const hx_mix_job *job);
  void (*convert)(hx_device *device, const hx_convert_job *job);
  void (*sparse)(hx_device *device, const hx_sparse_job *job);
  void (*convect)(hx_device *device, const hx_convect_job *job);
  void (*product)(hx_device *device, const hx_product_job *job);
  void (*dot)(hx_device *device, const hx_dot_job *job);
  void (*direction)(hx_device *device, const hx_direction_job *job);
  void (*residual)(hx_device *device, const hx_residual_job *job);
  void (*solution)(hx_device *device, const hx_solution_job *job);

  // Each may be NULL.
  bool (*fused_basis)(hx_device *device, const hx_basis_job *job);
  bool (*fused_apply)(hx_device *device, const hx_apply_job *job);
  bool (*fused_convection)(hx_device *device, const hx_convection_job *job);
  bool (*fused_tensor_matrices)(hx_device *device, const hx_tensor_matrices_job *job);
  bool (*fused_dense_matrices)(hx_device *device, const hx_dense_matrices_job *job);

  // May be NULL. What fused_apply keeps for an operator, from its job's restriction: one allocation of the
  // back end's memory, which the operator releases.
  void *(*plan_apply)(hx_device *device, const hx_apply_job *job);
} hx_kernels;

typedef enum { HX_TO_DEVICE, HX_TO_HOST, HX_ON_DEVICE } hx_direction;

struct hx_backend {
  const char *interface; // HX_INTERFACE, so that a module of another build is refused
  hx_memory memory;

  // Returns NULL and reports the reason if it cannot: as HX_ERROR_DEVICE if the device is there, and else as
  // HX_ERROR_BACKEND. Only a back end with device memory is given a negative ordinal: see hx_device_number.
  hx_device *(*open)(hx_report *report, int ordinal);
  void (*close)(hx_device *device);

  // Makes room for other ranks on this host. May be NULL.
  void (*share_host)(hx_device *device, int ranks);

  // Make the device current on this thread, and undo that. They nest. Both may be NULL.
  void (*enter)(hx_device *device);
  void (*leave)(hx_device *device);

  // release and synchronize are also called after a failure. release waits for work that uses the memory.
  void *(*allocate)(hx_device *device, size_t bytes);
  void (*release)(hx_device *device, void *memory);
  void (*synchronize)(hx_device *device);

  // Pinned host memory, for quick copies. Both may be NULL.
  void *(*allocate_pinned)(hx_device *device, size_t bytes);
  void (*release_pinned)(hx_device *device, void *memory);

  // In stream order. When it returns, the host's side of the copy is finished.
  void (*copy)(hx_device *device, hx_direction direction, void *to, const void *from, size_t bytes);

  const hx_kernels *kernels[2]; // by hx_precision
};

#define HX_INTERFACE HX_VERSION "/1"

// The one symbol that the module libhexact_NAME.so exports.
HX_API extern const hx_backend hx_module_backend;

// The ordinals -1, -2, ... take `count` devices in turn.
static inline int hx_device_number(int ordinal, int count) {
  return ordinal >= 0 ? ordinal : count > 0 ? (-1 - ordinal) % count : 0;
}

static inline size_t hx_real_size(hx_precision precision) {
  return precision == HX_F64 ? sizeof(double) : sizeof(float);
}

#endif
