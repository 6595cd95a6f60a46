// An operator as a sparse matrix. A is the sum over the elements of E_out' (B_out' D B_in) E_in, and you may
// have the element matrices in the middle (COO), or their sum by rows (CSR).
//
//     hx_csr_create(op, &csr);
//     int64_t *starts = calloc(hx_csr_rows(csr) + 1, sizeof *starts);
//     int64_t *columns = calloc(hx_csr_entries(csr), sizeof *columns);
//     hx_csr_indices(csr, HX_INT64, HX_HOST, starts, columns);
//     hx_vector_create(context, HX_F64, hx_csr_entries(csr), &values);
//     hx_csr_values(csr, values); // and again whenever op has changed
//
// Values are vectors of the operator's precision. Indices are based at 0, and are entries of the operator's
// output (rows) and input (columns).
//
// On restrictions with global numbers, indices are global. A rank's owned entries, [component][node], follow
// those of the lower ranks. Its CSR matrix is their whole rows, from components * first_node of its hx_share
// on.
#ifndef HEXACT_ASSEMBLY_H
#define HEXACT_ASSEMBLY_H

#include "common.h"

HX_BEGIN_DECLARATIONS

typedef enum { HX_INT64 = 0, HX_INT32 } hx_index_type;

// ---- COO: each element's oriented B_out' D B_in, as [element][comp_in][comp_out][row][column]
//
// Every pair of components has its block, of +0 if D does not couple them. The mask plays no part. Each call
// takes the elements first .. first + count - 1, so that a result larger than memory can be streamed.

// The length of the arrays below, or -1 if the operator has no such range.
HX_API int64_t hx_coo_entries(const hx_operator *op, int64_t first, int64_t count);

HX_API hx_status hx_coo_values(hx_operator *op, int64_t first, int64_t count, hx_vector *values);
HX_API hx_status hx_coo_indices(hx_operator *op, int64_t first, int64_t count, hx_index_type type,
                                hx_memory memory, void *rows, void *columns);

// ---- CSR: columns ascend within a row, and duplicates are summed in their COO order
//
// Components that D does not couple have no entries. A masked row holds its diagonal alone, which is 1, and
// no other row holds a masked column.

// Finds the pattern, on the host.
HX_API hx_status hx_csr_create(hx_operator *op, hx_csr **csr);

HX_API int64_t hx_csr_rows(const hx_csr *csr);
HX_API int64_t hx_csr_entries(const hx_csr *csr);

// From the operator's present factors. On device memory, a repeat allocates nothing and does not synchronise.
HX_API hx_status hx_csr_values(hx_csr *csr, hx_vector *values);
HX_API hx_status hx_csr_indices(hx_csr *csr, hx_index_type type, hx_memory memory,
                                void *row_starts /* [rows + 1] */, void *columns /* [entries] */);

HX_END_DECLARATIONS

#endif
