// A CSR matrix: its pattern, and the ordered sums that fill its values from element matrices.
#ifndef HX_CORE_ASSEMBLY_CSR_H
#define HX_CORE_ASSEMBLY_CSR_H

#include "core/assembly/matrices.h"
#include "hexact/assembly.h"

// values[base + node] += the map's ordered sum of one block of a batch's matrices.
typedef struct {
  hx_block block;
  hx_batch batch;
  int64_t source; // where the block starts among the batch's matrices, which are by blocks
  int64_t base;   // which keeps the map's numbers within 32 bits
  hx_node_map map;
} hx_csr_sum;

struct hx_csr {
  hx_object object;
  hx_operator *op;
  int64_t rows, entries;
  int64_t *starts, *columns; // host
  const bool *ones;          // [entries] on the device: the diagonals of masked rows; NULL with no mask
  int64_t sum_count, batch_entries; // the latter bounds those of a batch's matrices
  hx_csr_sum *sums;                 // in COO order
  hx_exchange exchange;             // in their place, on restrictions with global numbers
};

// These take the operator's mask on the host, or NULL.
void hx_csr_find_pattern(hx_csr *csr, const bool *mask);
void hx_csr_plan_sums(hx_csr *csr, const bool *mask);

// Both in one, for restrictions with global numbers. Collective. It returns the mask of this rank's rows.
const bool *hx_csr_plan_shared(hx_call *call, hx_csr *csr, const bool *mask);
void hx_csr_fill_shared(hx_call *call, hx_csr *csr, void *values); // all but the ones

#endif
