// Watches conjugate gradients, ends a solve that will not converge, and names the likely cause.
//
// A sound solve may rise, or make no headway, for any number of iterations. So neither is enough to end one:
// there must also be proof that an assumption of the method has failed. It is sought at reviews, whose
// iterations depend on neither the ring nor the back end.
#ifndef HX_SOLVE_PROGRESS_H
#define HX_SOLVE_PROGRESS_H

#include "solve/krylov.h"

typedef struct {
  hx_krylov *krylov;
  int64_t earlier; // the iterations of the attempts before this one

  // Values of |r|. A milestone is one that halves the last.
  double target, rounding; // the tolerance, and what the data's own rounding amounts to
  double norm, reviewed_norm, least, milestone;
  int64_t least_at, milestone_at;

  double least_rz, last_rz, last_alpha;
  double energy;  // the sum of alpha r.z, which is d.A d for the change d of x
  double overlap; // at the last review: r_(k-1).z_k over the two norms, which symmetry makes zero

  bool is_asymmetric, has_soared, has_underflowed;
  bool has_failed; // other than by reaching the limit
  hx_work spare;   // made on first use
} hx_progress;

void hx_progress_start(hx_progress *p, double rhs_norm, double first_residual, double target);

// Whether a review follows the first `count` iterations. The last of them then takes its overlap, and no
// later one is queued until it is over.
static inline bool hx_progress_reviews(const hx_progress *p, int64_t count) {
  return p->target > 0 && count >= 8 && (count & (count - 1)) == 0;
}

// Takes in iteration k, and returns whether it may count. If not, the system has an outcome.
bool hx_progress_admit(hx_progress *p, int64_t k);

// Collective. After `count` iterations: false, with an outcome, if the solve must stop or has converged
// falsely.
bool hx_progress_judge(hx_progress *p, int64_t count);

#endif
