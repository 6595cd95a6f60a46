// verify:NAME, a back end that wraps another's table and checks each kernel against ref.
//
// An entry mirrors its job's arrays to the host, outputs included, as they are before the call. ref works on
// the mirrors and NAME on the originals, and then each output must equal its mirror. Since an input and an
// output have separate mirrors, a call in place needs no care, and since an output is mirrored whole, a write
// between its strides is caught too.
#ifndef HX_CORE_VERIFY_VERIFY_H
#define HX_CORE_VERIFY_VERIFY_H

#include "core/runtime/arena.h"

// The first two are those of hx_precision.
typedef enum { HX_ITEM_F64, HX_ITEM_F32, HX_ITEM_INT64, HX_ITEM_INT32, HX_ITEM_BOOL } hx_item;

// `planes` runs of `count` items, `stride` apart. Their mirror is packed.
typedef struct {
  const char *output; // its name, or NULL for an input
  hx_item item;
  const void *original;
  int64_t count, planes, stride;
  void *mirror;
} hx_mirrored;

typedef struct {
  hx_device device;
  hx_backend backend; // these entries, with NAME's memory
  hx_kernels kernels[2];
  hx_device *checked;
  hx_arena oracle;
  hx_mirrored arrays[8 * HX_MAX_ARRAYS]; // of the kernel in hand; a formula has the most
  int count;
} hx_verify;

// NAME's device, brought up to date with the caller's stream and strategy.
hx_device *hx_verify_checked(hx_device *device);

// The array on the host. NULL stays NULL, and is also the result after a failure.
void *hx_verify_mirror(hx_device *device, hx_mirrored array);

// Fails at the first item of an output that differs from its mirror, then drops the mirrors. A kernel that
// did not run has no name.
void hx_verify_compare(hx_device *device, const char *kernel);

extern const hx_kernels hx_verify_kernels_f64, hx_verify_kernels_f32;

#endif
