// The vectors and scalars of conjugate gradients, and the steps of iteration k on them.
//
// Steps are only queued. Kernels divide for themselves, so the scalars stay on the device until the host
// reads them; across ranks, every sum passes through the host and stays there. The last few directions are
// kept in a ring, so that x takes them in one pass, and only once their iterations have proved sound.
#ifndef HX_SOLVE_KRYLOV_H
#define HX_SOLVE_KRYLOV_H

#include "solve/system.h"

// The dots of iteration k.
typedef struct {
  double rr, rz, pap;
  double overlap; // p_k.A p_(k-1), where it is asked for
} hx_krylov_sums;

typedef struct {
  hx_system *system;
  hx_work r, ap, z, ring; // z is r unless it is stored: Jacobi's is formed on the fly

  // Rings one longer than that of the directions. The steps work on `sums`, which is one of the other two.
  hx_krylov_sums *sums, *device_sums, *host_sums;
  hx_binned *accumulators; // [2], on the device
  hx_scalar *alphas;       // of the ring's directions
  int64_t accepted, taken; // iterations: that count, and that x has
} hx_krylov;

bool hx_krylov_open(hx_krylov *s, hx_system *system); // collective

hx_work hx_krylov_direction(const hx_krylov *s, int64_t k);

// Starts from the residual that r holds, and returns r.r.
double hx_krylov_restart(hx_krylov *s);

void hx_krylov_begin(hx_krylov *s); // collective, before the first iteration: p = +0, and room for z

// ---- The steps. Those that return a dot return its place.

const double *hx_krylov_precondition(hx_krylov *s, int64_t k, double norm); // z = M^-1 r and r.z, given |r|

// p = z + beta p, then A p, and p.Ap.
const double *hx_krylov_advance(hx_krylov *s, int64_t k, hx_scalar beta, bool with_overlap);

void hx_krylov_update(hx_krylov *s, int64_t k, hx_scalar alpha); // r -= alpha A p; x += alpha p, if accepted

const double *hx_krylov_rz(const hx_krylov *s, int64_t k);
hx_scalar hx_krylov_quotient(const hx_krylov *s, const double *numerator, const double *denominator);

// ---- The host's side

// Whether iteration k may be queued before the sums of the one before are read.
bool hx_krylov_runs_ahead(const hx_krylov *s, int64_t k);

// Waits for what is queued. The sums of those iterations, and r.r of the next, can then be had.
void hx_krylov_wait(hx_krylov *s);
hx_krylov_sums hx_krylov_sums_of(const hx_krylov *s, int64_t k);

void hx_krylov_accept(hx_krylov *s); // the next iteration, in order
void hx_krylov_flush(hx_krylov *s);  // brings x up to date

#endif
