// What the host layer needs from a vendor. A module links the host layer with one driver, which defines
// these functions and supplies the kernels' "vendor.h". No vendor's name appears outside its driver.
#ifndef HX_NATIVE_DRIVER_H
#define HX_NATIVE_DRIVER_H

#include "core/runtime/backend.h"
#include "core/runtime/cache.h"

typedef struct {
  char name[128];        // of the device, for people
  char architecture[64]; // what the compiler is asked for
  char toolchain[128];   // the versions of compiler and driver: a cached kernel is good only for these
  int warp;              // lanes
  int processors;
  int shared_bytes; // the most that one block may have
  bool matrix[2];   // by precision: whether vendor.h has a matrix instruction
  bool measured;    // whether defaults.c has rows measured on this family of devices
} hx_target;

// A file that the build embedded, under the name that kernels include it by.
typedef struct {
  const char *name, *text;
} hx_source;

extern const hx_source hx_sources[];
extern const int hx_source_count;

// These two need no device. The first fits a target, as the device describes itself, to what the compiler
// knows, or reports the cure. The second compiles a program that includes hx_sources, with no contraction of
// a b + c.
void hx_driver_aim(hx_report *report, hx_target *target);
hx_blob hx_driver_compile(hx_report *report, const hx_target *target, const char *program);

typedef struct hx_driver hx_driver;
typedef struct hx_driver_kernel hx_driver_kernel;

// These follow the entries of hx_backend, and report to the report given to open.
hx_driver *hx_driver_open(hx_report *report, int ordinal, hx_target *target);
void hx_driver_close(hx_driver *driver);
void hx_driver_enter(hx_driver *driver);
void hx_driver_leave(hx_driver *driver);
void *hx_driver_allocate(hx_driver *driver, size_t bytes);
void hx_driver_release(hx_driver *driver, void *memory);
void *hx_driver_allocate_pinned(hx_driver *driver, size_t bytes);
void hx_driver_release_pinned(hx_driver *driver, void *memory);
void hx_driver_synchronize(hx_driver *driver, void *stream);
void hx_driver_copy(hx_driver *driver, void *stream, hx_direction direction, void *to, const void *from,
                    size_t bytes);

// The kernel `symbol` of a compiled program, to be launched with this shape of block.
hx_driver_kernel *hx_driver_load(hx_driver *driver, hx_blob binary, const char *symbol, int threads,
                                 int shared_bytes);
void hx_driver_unload(hx_driver *driver, hx_driver_kernel *kernel);

// Every kernel takes one struct, by value, of at most HX_MAX_ARGUMENT_BYTES.
enum { HX_MAX_ARGUMENT_BYTES = 3968 };
void hx_driver_launch(hx_driver *driver, void *stream, hx_driver_kernel *kernel, int64_t blocks,
                      const void *argument);

#endif
