// A context is one back end on one device. Every other object is made in one, and leaves its errors and
// warnings there. Contexts share no mutable state.
//
//     if (hx_context_create("cuda", &context) == HX_SUCCESS) puts(hx_context_description(context));
//     else puts(hx_context_message(context)); // why it cannot run here
//     hx_release(context);
#ifndef HEXACT_CONTEXT_H
#define HEXACT_CONTEXT_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// backend: "ref", "cpu", "cuda", "hip" or "omp", with ":N" to pick a device; "auto", the fastest present; or
// "verify:NAME", which checks every bit of NAME against ref. NULL reads HEXACT_BACKEND, whose default is
// "auto". A back end that is missing is an error, never a fallback.
//
// On failure *context still receives a context, good only for hx_context_message and hx_release.
HX_API hx_status hx_context_create(const char *backend, hx_context **context);

// The back ends that this version knows, present or not. NULL past the last.
HX_API const char *hx_backend_name(int index);

// The cause of the last failure in this context or its objects.
HX_API const char *hx_context_message(const hx_context *context);

// Takes the oldest warning from this context or its objects, or returns NULL if none waits. A warning is
// about a call that succeeded, but perhaps not as it was meant. The text is valid until this function is next
// called on the context. Up to 16 wait; any more are dropped, and a warning in their place says how many.
HX_API const char *hx_context_next_warning(hx_context *context);

// The back end in use, such as "cuda" or "verify:cuda", and a line on its device for people.
HX_API const char *hx_context_backend(const hx_context *context);
HX_API const char *hx_context_description(const hx_context *context);

// Where the context's own vectors live.
HX_API hx_memory hx_context_memory(const hx_context *context);

// Later work goes on this CUstream or hipStream_t, after the work already submitted has finished. NULL is
// the default stream. CPU back ends ignore it. The context waits for a stream as it leaves it, so set another
// before you destroy one.
HX_API hx_status hx_context_set_stream(hx_context *context, void *stream);

// Waits for all work submitted through this context.
HX_API hx_status hx_context_synchronize(hx_context *context);

// Pins the strategy of the native kernels, as HEXACT_STRATEGY does: "point", "slab" or "matrix", with ":N"
// for its Nth launch shape, counted from 0. Kernels that have no such candidate use their default, and so
// do all after NULL or "". No choice changes a bit.
HX_API hx_status hx_context_set_strategy(hx_context *context, const char *strategy);

// What the last basis, operator, form or convection call ran as: a candidate such as "slab:2", "fused" on a
// back end that has one kernel for the work, or "composed" for a sequence of plain kernels. On cpu, the fused
// kernel of a form or of the caller's D is "compiled" or "interpreted".
HX_API const char *hx_context_strategy(const hx_context *context);

HX_END_DECLARATIONS

#endif
