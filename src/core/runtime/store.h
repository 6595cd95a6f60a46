// What checkpoints need from HDF5. src/hdf5/ supplies it as a module, so the core never links HDF5, nor the
// thirty libraries that it brings. docs/files.md has the format.
#ifndef HX_CORE_RUNTIME_STORE_H
#define HX_CORE_RUNTIME_STORE_H

#include "core/runtime/report.h"

// An array of reals, [element][component][width]. A row is all of one element.
typedef struct {
  hx_precision precision;
  int64_t elements, components, width;
  bool is_nodal;
  uint64_t connectivity;           // if so, a digest of which elements share which nodes
  int position_count;              // 0 if they are unknown
  double positions[HX_MAX_POINTS]; // of the nodes or points, along an axis of the element
} hx_array;

static inline size_t hx_row_bytes(const hx_array *a) {
  return (size_t)(a->components * a->width) * (a->precision == HX_F64 ? sizeof(double) : sizeof(float));
}

// An open file. Each of its functions either writes what it is given or reads into it, as the file was
// opened. They report failures, and do nothing after one.
typedef struct hx_store hx_store;
struct hx_store {
  void (*scalar)(hx_store *store, const char *name, double *value);
  void (*solver)(hx_store *store, const char *name, int64_t *solutions); // their arrays are then NAME/...

  // An array is followed by all its rows, in order. Damage to them is found with the last.
  void (*array)(hx_store *store, const char *name, hx_array *array);
  void (*rows)(hx_store *store, int64_t count, void *rows);

  void (*close)(hx_store *store); // also after a failure
};

typedef struct {
  const char *interface; // HX_INTERFACE

  // Opens `path` to read it; or with a draft, which is an empty file, writes that in its name. NULL after a
  // failure.
  hx_store *(*open)(hx_report *report, const char *path, const char *draft);
} hx_store_module;

HX_API extern const hx_store_module hx_module_store;

#endif
