// The back-end interface: memory, plain kernels, and optional fused kernels.
//
// A back end that fills the plain entries has every feature, since the core composes the rest from them.
// A fused entry replaces one such composition and gives its bits; it returns false or no plan, having done
// nothing, for a shape that it does not cover. Entries report failures through the device's report, and are
// never called after one.
#ifndef HX_CORE_RUNTIME_BACKEND_H
#define HX_CORE_RUNTIME_BACKEND_H

#include "core/runtime/fork.h"
#include "core/runtime/formula_job.h"
#include "core/runtime/report.h"

#include <stdio.h>

typedef struct hx_backend hx_backend;

// An open back end. Each back end's own state is a struct that starts with this one.
typedef struct {
  const hx_backend *backend;
  hx_report *report;
  hx_context *context; // for the warnings of a back end that is part of the library
  void *stream;
  int threads;             // that a host back end shares a kernel among; may be 0 for one
  int operations_per_load; // of a program, in the time that a real takes from memory. At 0, forms keep
                           // nothing
  char description[256];
  char pinned[32];   // the caller's strategy, or ""
  char strategy[32]; // what the last fused kernel ran as
  pid_t owner;       // see fork.h
} hx_device;

static inline void hx_note_strategy(hx_device *device, const char *strategy) {
  snprintf(device->strategy, sizeof device->strategy, "%s", strategy);
}

// For a back end that has one kernel for the work. Returns true.
static inline bool hx_note_fused(hx_device *device) {
  hx_note_strategy(device, "fused");
  return true;
}

// A back end's kernel for a stage of an operator, or for a formula, chosen once. Its own plan is a struct
// that starts with this one, in one block of hx_allocate. The jobs that `run` takes differ only in their
// vectors, in adding, in a transposed pattern, and in dropping the mask.
struct hx_plan {
  void (*run)(hx_device *device, const hx_apply_job *job);           // from plan_apply
  void (*run_formula)(hx_device *device, const hx_formula_job *job); // from plan_formula
  void (*release)(hx_plan *plan); // what lies outside the block; may be NULL
  bool leaves_local;    // whether it needs each output's local, and sums the shared nodes from there
  bool makes_direction; // whether `run` takes a job's direction
  hx_plan *inner;       // a plan that this one wraps and owns; may be NULL
};

static inline hx_plan *hx_plan_make(hx_device *device, size_t size, hx_plan start) {
  hx_plan *plan = hx_allocate(device->report, 1, size);
  if (plan) *plan = start;
  return plan;
}

static inline void hx_plan_release(hx_plan *plan) {
  for (hx_plan *inner; plan; plan = inner) {
    inner = plan->inner;
    if (plan->release) plan->release(plan);
    hx_free(plan);
  }
}

// The plain kernels. NAME takes an hx_NAME_job, which point/jobs.h describes.
// clang-format off
#define HX_PLAIN_KERNELS(X)                                                                                  \
  X(gather) X(scatter) X(orient) X(reorder) X(contract) X(map) X(geometry) X(couple) X(convert) X(sparse)    \
  X(convect) X(diagonal) X(program) X(product) X(dot) X(direction) X(residual) X(solution)
// clang-format on
#define HX_DECLARE_ENTRY(name) void (*(name))(hx_device * device, const hx_##name##_job *job);
#define HX_ENTRY(name) .name = (name), // for a table whose functions have those names

// The kernels of one precision.
typedef struct {
  HX_PLAIN_KERNELS(HX_DECLARE_ENTRY)

  // Each may be NULL.
  bool (*fused_basis)(hx_device *device, const hx_basis_job *job);
  bool (*fused_convection)(hx_device *device, const hx_convection_job *job);
  bool (*fused_matrices)(hx_device *device, const hx_matrices_job *job);
  hx_plan *(*plan_apply)(hx_device *device, const hx_apply_job *job);     // which has no vectors yet
  hx_plan *(*plan_formula)(hx_device *device, const hx_formula_job *job); // nor any surface or exports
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

#define HX_INTERFACE HX_VERSION "/4"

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
