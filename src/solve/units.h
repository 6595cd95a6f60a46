// The units that a solve works in.
//
// They are the caller's, unless a vector or a dot would then leave the normal numbers before the solve ends.
// In that case it works on copies of b and x times a power of two, with the preconditioner times another.
// Those factors move a global sum by whole bins, so they change nothing but what under- or overflows.
#ifndef HX_SOLVE_UNITS_H
#define HX_SOLVE_UNITS_H

#include "solve/krylov.h"

// Whether a residual may fall from about the norm `first` to `last`.
bool hx_units_suit_norms(const hx_system *system, double first, double last);

// Whether iterations like this one may follow, until the residual is `fall` times what it was.
bool hx_units_suit_sums(const hx_system *system, hx_krylov_sums sums, double fall);

// The rest are collective, and overwrite the vectors of the iteration.

// Measures the system, and changes the units to suit it. False if they have been changed before, or if the
// source and the boundary values are all zero or not finite.
bool hx_units_change(hx_krylov *s);

bool hx_units_guess_is_finite(hx_krylov *s);

// Brings x back to the caller, with an outcome if it does not fit there.
void hx_units_deliver(hx_krylov *s, bool must_fit);

#endif
