// A vector is an array of doubles or floats that the context owns or borrows.
//
//     double mine[3] = {1, 2, 3};
//     hx_vector_borrow(context, HX_F64, 3, HX_HOST, mine, &u);
//     hx_vector_create(context, HX_F64, 3, &v);
//     hx_vector_fill(v, 10);
//     hx_vector_combine(2, (double[]){2, 1}, (hx_vector *[]){u, v}, u); // u = 2 u + v: mine is 12, 14, 16
//
// Borrowed host memory works on every back end: a GPU back end stages it, and the call returns finished.
// Calls on device memory are queued on the context's stream. An output may overlap an input only where a
// call says so.
#ifndef HEXACT_VECTOR_H
#define HEXACT_VECTOR_H

#include "common.h"

HX_BEGIN_DECLARATIONS

// A vector of +0 in the context's memory.
HX_API hx_status hx_vector_create(hx_context *context, hx_precision precision, int64_t length,
                                  hx_vector **vector);

// A vector on the caller's array, with no copy. The array must outlive the calls that use it.
// Any thread may release the vector, even while another is in a call that does not use it.
HX_API hx_status hx_vector_borrow(hx_context *context, hx_precision precision, int64_t length,
                                  hx_memory memory, void *data /* [length] */, hx_vector **vector);

// Entries start .. start + length - 1 of a vector, such as one component or one unknown, with no copy. The
// view keeps the vector alive, and stays on the array that the vector has now.
HX_API hx_status hx_vector_view(hx_vector *vector, int64_t start, int64_t length, hx_vector **view);

// Points a borrowed vector at another array of the same length.
HX_API hx_status hx_vector_rebind(hx_vector *vector, hx_memory memory, void *data);

HX_API int64_t hx_vector_length(const hx_vector *vector);
HX_API hx_precision hx_vector_precision(const hx_vector *vector);
HX_API hx_memory hx_vector_memory(const hx_vector *vector);
HX_API void *hx_vector_data(const hx_vector *vector);

// Copies all entries from or to a host array of the vector's precision, and returns finished.
HX_API hx_status hx_vector_write(hx_vector *vector, const void *host);
HX_API hx_status hx_vector_read(const hx_vector *vector, void *host);

HX_API hx_status hx_vector_fill(hx_vector *vector, double value);
HX_API hx_status hx_vector_copy(const hx_vector *in, hx_vector *out);

// out_i = a_i b_i. out may be a or b.
HX_API hx_status hx_vector_multiply(const hx_vector *a, const hx_vector *b, hx_vector *out);

// out = c_0 in_0, and then out = fma(c_j, in_j, out) for each j in order. A coefficient is rounded once to
// the vectors' precision. out may be any of the inputs.
HX_API hx_status hx_vector_combine(int count, const double *coefficients /* [count], host */,
                                   hx_vector *const in[], hx_vector *out);

HX_END_DECLARATIONS

#endif
