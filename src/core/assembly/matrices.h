// Element matrices, a block of a term at a time.
#ifndef HX_CORE_ASSEMBLY_MATRICES_H
#define HX_CORE_ASSEMBLY_MATRICES_H

#include "core/operator/operator.h"

// Whether a term has matrices of its own for a block: if D is shared, the first block's serve all.
static inline bool hx_block_is_distinct(hx_block block) {
  return hx_block_is_declared(block) && (!block.term->shared || block.of[HX_IN].index == 0);
}

int64_t hx_distinct_entries(hx_term *term); // of an element, in those blocks

typedef enum {
  HX_BY_ELEMENTS, // [element][comp_in][comp_out][row][column], with room for the other blocks
  HX_BY_BLOCKS    // [block][element][row][column], by ascending input and then output component
} hx_matrices_layout;

// The oriented matrices of a range of elements, in the distinct blocks.
void hx_term_matrices(hx_scratch s, hx_term *term, hx_batch range, hx_matrices_layout layout, void *out);

// Those of one block: out[element][row][column], `stride` apart. It makes all blocks' factors for itself.
void hx_block_matrices(hx_scratch s, hx_block block, hx_batch range, void *out, int64_t stride);

// The batch of a range that starts at the element `first`. Only factors that are not stored need several.
hx_batch hx_factors_batch_at(const hx_term *term, hx_batch range, int64_t first);

#define HX_EACH_FACTORS_BATCH(b, term, range)                                                                \
  for (hx_batch b = hx_factors_batch_at(term, range, (range).first); (b).count;                              \
       (b) = hx_factors_batch_at(term, range, (b).first + (b).count))

// The job for a batch and its factors, but for its output.
hx_matrices_job hx_matrices_job_of(hx_scratch s, hx_block block, hx_batch batch, hx_factors factors);

// The same job on some of its elements.
hx_matrices_job hx_matrices_part(const hx_matrices_job *job, hx_precision precision, hx_batch part);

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
