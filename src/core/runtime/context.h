// Objects, the context, and the frame that every public call runs in:
//
//     hx_call call;
//     if (hx_begin(&call, object, __func__) && arguments_are_good(...)) do_the_work(...);
//     return hx_end(&call);
#ifndef HX_CORE_RUNTIME_CONTEXT_H
#define HX_CORE_RUNTIME_CONTEXT_H

#include "core/runtime/arena.h"
#include "core/runtime/threads.h"
#include "core/runtime/warnings.h"
#include "hexact/context.h"

#include <fenv.h>

// The start of every handle.
typedef struct {
  int64_t references;
  hx_context *context;
  void (*destroy)(void *object); // releases what the object holds, even if it is half built; may be NULL
} hx_object;

// A host array that stands in device memory for the length of a call.
typedef struct hx_staged {
  struct hx_staged *next;
  void *host, *device;
  size_t bytes;
  bool written;
} hx_staged;

typedef struct hx_call {
  hx_context *context;    // NULL if the call was given no object
  hx_report *report;      // the context's
  struct hx_call *outer;  // the call whose callback made this one
  const char *outer_name; // a copy, since a fork may leave that call on the stack of a thread that is gone
  fenv_t callers_mode;
  hx_staged *staged;
  void *temporaries; // see hx_call_allocate

  // Across ranks.
  bool ends_together;           // with an agreement
  hx_report *outcome;           // a solver's, which travels as a failure does; may be NULL
  bool all_failed, all_stopped; // whether every rank knows of a failure, and of the outcome
} hx_call;

struct hx_context {
  hx_object object;
  hx_report report;
  hx_device *device;       // NULL if the back end did not open
  hx_transport *transport; // NULL for one rank
  hx_threads threads;      // of the host, for set-up
  char backend[64];
  hx_call *call;
  hx_arena arena; // for calls whose object has none
  hx_warnings warnings;
};

// Sets the default floating-point mode, and returns the caller's for fesetenv.
static inline fenv_t hx_enter_default_mode(void) {
  fenv_t callers_mode;
  fegetenv(&callers_mode);
  fesetenv(FE_DFL_ENV);
  return callers_mode;
}

// Sets the default floating-point mode and makes the device current. False if there is nothing to work on.
bool hx_begin(hx_call *call, const void *object, const char *name);

// The same for a collective call: a failure on any rank is then returned on all.
bool hx_begin_together(hx_call *call, const void *object, const char *name);

// A call whose first handle is NULL begins on another, so that it has a context to be refused in.
static inline const void *hx_either(const void *first, const void *other) { return first ? first : other; }

// Zeroed host memory that lasts until the call ends, or NULL.
void *hx_call_allocate(hx_call *call, int64_t count, size_t size);

// Frees early what was allocated since call->temporaries was `mark`.
void hx_call_free_since(hx_call *call, const void *mark);

// Brings staged outputs home, unless the call has failed.
void hx_unstage(hx_call *call);

// Unstages, restores the caller's mode and device, and returns the call's status.
hx_status hx_end(hx_call *call);

// A zeroed object of `size` bytes with one reference, or NULL.
void *hx_object_create(hx_context *context, size_t size, void (*destroy)(void *object));

// Ends a constructor: the object if the call has not failed; else it is released and the result is NULL.
void *hx_object_finish(void *object);

// Copies a caller's struct of `size` bytes, or NULL, over a zeroed one. It refuses fields it does not know.
bool hx_read_options(hx_report *report, void *options, size_t own_size, const void *given, size_t size);

// The reverse, for a struct of results: fields that the library does not know become zero.
void hx_write_results(void *given, size_t size, const void *results, size_t own_size);

#endif
