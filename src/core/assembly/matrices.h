// Element matrices, a block of a term at a time.
#ifndef HX_CORE_ASSEMBLY_MATRICES_H
#define HX_CORE_ASSEMBLY_MATRICES_H

#include "core/operator/operator.h"

// The oriented matrices of a range of elements: out[element][row][column], `stride` apart.
void hx_block_matrices(hx_scratch s, hx_block block, hx_batch range, void *out, int64_t stride);

// The job for a batch, but for its output. Factors that are not stored are made in scratch.
hx_matrices_job hx_matrices_job_of(hx_scratch *s, hx_block block, hx_batch batch);

// hx_compose_matrices defines the bits. hx_run_matrices takes the back end's fused kernel where it has one.
void hx_compose_matrices(hx_scratch s, const hx_matrices_job *job);
void hx_run_matrices(hx_scratch s, const hx_matrices_job *job);

// out[element][node] = the diagonals of a job's A, for one tensor basis on both sides.
void hx_compose_diagonals(hx_scratch s, const hx_matrices_job *job, bool b_is_identity, void *out);

// out = the operator's diagonal, in the back end's memory.
void hx_operator_run_diagonal(hx_operator *op, void *out);

// The same with no mask, and for the output component c in the columns of the input component partners[c],
// which has the same nodes; -1 is none. With no partners it is the diagonal.
void hx_operator_run_pairs(hx_operator *op, const int *partners, void *out);

#endif
