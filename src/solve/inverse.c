#include "solve/inverse.h"
#include "core/assembly/matrices.h"
#include "hexact/solver.h"

void hx_invert_diagonal(hx_operator *op, double at_zero, void *inverse) {
  hx_operator_run_diagonal(op, inverse);
  HX_RUN(op->arena.device, op->precision, map,
         &(hx_map_job){HX_MAP_INVERT, op->rows, .constant = at_zero, .a = inverse, .out = inverse});
}

static void build_jacobi(hx_inverse *inverse, hx_call *call) {
  hx_operator *op = inverse->op;
  if (!inverse->diagonal)
    inverse->diagonal = hx_device_allocate(op->arena.device, op->rows, hx_real_size(op->precision));
  if (hx_agree(call)) hx_invert_diagonal(op, inverse->at_zero, inverse->diagonal);
}

bool hx_inverse_follow(hx_inverse *inverse, hx_call *call) {
  if (inverse->kind == HX_PRECONDITIONER_MULTIGRID) {
    inverse->multigrid = hx_multigrid_of(call, inverse->op);
  } else if (inverse->kind && hx_has_changed(&inverse->seen, call, hx_version_of(inverse->op))) {
    if (inverse->kind == HX_PRECONDITIONER_JACOBI) build_jacobi(inverse, call);
    else hx_point_blocks_invert(&inverse->blocks, call, inverse->op);
    hx_note_done(&inverse->seen, call);
  }
  return hx_ok(call->report);
}

void hx_inverse_release(hx_inverse *inverse, hx_device *device) {
  hx_device_release(device, inverse->diagonal);
  hx_point_blocks_release(&inverse->blocks, device);
}

void hx_inverse_run(const hx_inverse *inverse, double norm, const void *r, void *z) {
  const hx_operator *op = inverse->op;
  if (inverse->kind == HX_PRECONDITIONER_MULTIGRID) hx_multigrid_run(inverse->multigrid, norm, r, z);
  else if (inverse->kind == HX_PRECONDITIONER_BLOCK_JACOBI) hx_point_blocks_run(&inverse->blocks, op, r, z);
  else
    HX_RUN(op->arena.device, op->precision, map,
           &(hx_map_job){HX_MAP_MULTIPLY, op->rows, .a = inverse->diagonal, .b = r, .out = z});
}

hx_preconditioner hx_best_preconditioner(const hx_operator *op) {
  return hx_multigrid_pays(op) ? HX_PRECONDITIONER_MULTIGRID : HX_PRECONDITIONER_JACOBI;
}

hx_status hx_choose_preconditioner(hx_operator *op, hx_preconditioner *preconditioner) {
  hx_call call;
  if (hx_begin_together(&call, op, __func__) && HX_GIVEN(call.report, preconditioner) &&
      hx_check_square(op)) {
    const hx_preconditioner best = hx_best_preconditioner(op);
    if (hx_agree(&call)) *preconditioner = best;
  }
  return hx_end(&call);
}
