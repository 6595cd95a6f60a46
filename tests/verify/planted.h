// The back end planted:N is ref with fault N, which moves entry PLANTED_INDEX of one kernel's output by an
// ulp.
#ifndef TESTS_VERIFY_PLANTED_H
#define TESTS_VERIFY_PLANTED_H

// clang-format off
#define PLANTED_KERNELS(X)                                                                                   \
  X(gather, job->out) X(scatter, job->out) X(contract, job->out) X(map, job->out) X(geometry, job->out)      \
  X(couple, job->out)  X(convect, job->out) X(product, job->out) X(direction, job->p_new[0])             \
  X(residual, job->r[0]) X(solution, job->x) X(orient, job->out) X(reorder, job->out)                 \
  X(diagonal, job->a.out)
// clang-format on

#define PLANTED_ENUMERATOR(kernel, output) FAULT_##kernel,
typedef enum {
  DECLINES, // has fused kernels that take no job, so that all is composed
  NO_FAULT,
  PLANTED_KERNELS(PLANTED_ENUMERATOR) // and, in other ways:
  FAULT_dot,
  FAULT_accumulator,
  FAULT_program, // at the first point of its last output
  FAULT_convert, // these two in float
  FAULT_sparse,
  FAULT_fused_basis,
  FAULT_fused_apply,
  FAULT_fused_formula,
  FAULT_fused_convection,
  FAULT_fused_matrices,
  OTHER_NAN // negates the NaNs that map writes, which is no fault
} fault;

enum { PLANTED_INDEX = 5 };

#endif
