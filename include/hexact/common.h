// Conventions that all calls share.
//
// Status.   A call that can fail returns an hx_status, and hx_context_message gives the cause, unless the
//           call was given no handle at all. A refused call leaves its outputs untouched. After any failure
//           but the device's, the context and its objects still work. The library never aborts or prints.
// Order.    The object comes first, then options, inputs and outputs. A new handle is the last argument.
// Objects.  Handles are reference-counted, and an object keeps alive what it was made from, so they can be
//           released in any order. A context and its objects serve one thread at a time.
// Owners.   The caller releases each handle that it receives through an argument. What a function returns
//           belongs to its object, and for a NULL object is zero or empty. Only hx_vector_borrow,
//           hx_vector_rebind, hx_context_set_stream and a solver's callbacks keep a pointer of the caller's.
// Options.  Zero means the default in every field, and NULL means all defaults. Each struct reaches the
//           library with its size, through an inline wrapper of a `_sized` function, so it can grow.
// Shapes.   [a][b] is a row-major array: b is fastest. Within an element, x is fastest.
// Bits.     Results do not depend on the back end or on the caller's floating-point mode.
//
//     if (hx_space_create(mesh, &(hx_space_options){.degree = 7}, &space) != HX_SUCCESS)
//       fprintf(stderr, "%s\n", hx_context_message(context));
//     hx_release(mesh); // the space keeps what it needs
#ifndef HEXACT_COMMON_H
#define HEXACT_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HX_VERSION "0.2.0"
#define HX_ARITHMETIC_VERSION 2 // result bits change only with this number

#define HX_MAX_NODES 16  // P, nodes per direction
#define HX_MAX_POINTS 24 // Q, quadrature points per direction
#define HX_MAX_DENSE_MODES 16
#define HX_MAX_DENSE_NODES 4096
#define HX_MAX_DENSE_POINTS 8192

#define HX_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define HX_BEGIN_DECLARATIONS extern "C" {
#define HX_END_DECLARATIONS }
#else
#define HX_BEGIN_DECLARATIONS
#define HX_END_DECLARATIONS
#endif

HX_BEGIN_DECLARATIONS

typedef enum {
  HX_SUCCESS = 0,
  HX_ERROR_ARGUMENT,      // an argument is missing, out of range or inconsistent with another
  HX_ERROR_MEMORY,        // host or device memory ran out
  HX_ERROR_BACKEND,       // the back end is not available
  HX_ERROR_DEVICE,        // the device, its driver or its compiler failed
  HX_ERROR_FILE,          // a file cannot be read or written
  HX_ERROR_MESH,          // a mesh is malformed, unsupported or tangled
  HX_ERROR_MISMATCH,      // verify:NAME found a bit that differs from ref
  HX_ERROR_CALLBACK,      // for callbacks to return when they have no better status
  HX_ERROR_COMMUNICATION, // MPI failed, or a neighbouring rank did
  HX_NOT_CONVERGED,       // a solve reached its iteration limit, or found that it cannot converge
  HX_INDEFINITE,          // a solve met an operator or preconditioner that is not positive definite
  HX_NOT_FINITE           // a solve met Inf or NaN
} hx_status;

typedef enum { HX_F64 = 0, HX_F32 } hx_precision;

// Where a pointer points. Device memory is an error on a CPU back end.
typedef enum { HX_HOST = 0, HX_DEVICE } hx_memory;

// What a linear map A does to its output.
typedef enum {
  HX_APPLY = 0,    // out = A in
  HX_ADD,          // out += A in
  HX_TRANSPOSE,    // out = A' in
  HX_TRANSPOSE_ADD // out += A' in
} hx_action;

typedef struct hx_context hx_context;
typedef struct hx_vector hx_vector;
typedef struct hx_restriction hx_restriction;
typedef struct hx_basis hx_basis;
typedef struct hx_mesh hx_mesh;
typedef struct hx_space hx_space;
typedef struct hx_operator hx_operator;
typedef struct hx_csr hx_csr;
typedef struct hx_solver hx_solver;
typedef struct hx_form hx_form;
typedef struct hx_probes hx_probes;

// Adds or drops one reference to any handle above. Both ignore NULL.
HX_API void hx_retain(void *object);
HX_API void hx_release(void *object);

// HX_VERSION and HX_ARITHMETIC_VERSION of the library that is loaded.
HX_API const char *hx_version(void);
HX_API int hx_arithmetic_version(void);

HX_API const char *hx_status_name(hx_status status);

HX_END_DECLARATIONS

#endif
