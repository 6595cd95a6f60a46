// Whether an operator is symmetric, by its action on seeded vectors.
#ifndef HX_SOLVE_SYMMETRY_H
#define HX_SOLVE_SYMMETRY_H

#include "solve/system.h"

// A new vector for the operator, or NULL. Its entries, in [-1/2, 1/2), depend on no numbering or partition.
hx_vector *hx_seeded_vector(const hx_operator *op, uint64_t seed);

// Whether all its terms are Helmholtz terms, so that it needs no test.
bool hx_is_symmetric_by_kind(const hx_operator *op);

// Collective. Whether y.A x = x.A y to rounding, for an operator of the system's shape and two seeded
// vectors. It zeroes their masked entries.
bool hx_is_symmetric(hx_system *system, hx_operator *op, hx_vector *seeded[2], hx_work scratch);

#endif
