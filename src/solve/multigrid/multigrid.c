#include "solve/multigrid/multigrid.h"
#include "core/vector/vector.h"
#include "hexact/cg.h"
#include "solve/multigrid/model.h"
#include "solve/null_space.h"

#include <math.h>

struct hx_multigrid {
  hx_object object;
  hx_level *levels;
  bool is_double; // the operator
  int exponent;   // the model's
};

static void destroy(void *object) { hx_levels_release(((hx_multigrid *)object)->levels); }

static bool check_operator(hx_report *report, const hx_operator *op) {
  if (!HX_REQUIRE(report, op->space && !(op->terms[0]->physics.pattern & HX_CONVECTION),
                  "multigrid needs an operator from hx_operator_helmholtz"))
    return false;
  const hx_basis_tables *t = &op->space->basis->tables;
  return HX_REQUIRE(report, !hx_restriction_is_oriented(op->space->restriction),
                    "multigrid needs a restriction with no signs and no tridiagonal") &&
         HX_REQUIRE(report,
                    t->derivative && t->node_positions && t->node_positions[0] == -1 &&
                        t->node_positions[t->nodes - 1] == 1,
                    "multigrid needs a basis with a derivative, and with node_positions from -1 to 1") &&
         HX_REQUIRE(report, t->points >= t->nodes, "multigrid needs as many points as the %d nodes, not %d",
                    t->nodes, t->points) &&
         HX_REQUIRE(report, op->terms[0]->physics.diffusion >= 0 && op->terms[0]->physics.mass >= 0,
                    "multigrid needs coefficients that are not negative, but diffusion is %g and mass is %g",
                    op->terms[0]->physics.diffusion, op->terms[0]->physics.mass);
}

static void build(hx_multigrid *multigrid, hx_call *call, const hx_operator *op) {
  hx_model model;
  if (!hx_model_open(&model, call, op)) return;
  multigrid->is_double = op->precision == HX_F64;
  multigrid->exponent = model.exponent;
  const bool *mask = hx_operator_host_mask(op);
  const hx_vertices vertices = hx_vertices_make(&model, mask);
  hx_append_degrees(&model, mask, vertices.corners, &multigrid->levels);
  hx_release(vertices.corners);
  hx_level *last = multigrid->levels;
  while (last && last->next) last = last->next;
  if (last) last->gathering = vertices.gathering;
  else hx_gathering_release(vertices.gathering);
  hx_append_aggregates(call, vertices.matrix, &multigrid->levels);
}

hx_multigrid *hx_multigrid_of(hx_call *call, hx_operator *op) {
  if (op->multigrid || !check_operator(call->report, op)) return op->multigrid;
  hx_multigrid *multigrid = hx_object_create(call->context, sizeof *multigrid, destroy);
  if (multigrid) build(multigrid, call, op);
  return op->multigrid = hx_object_finish_together(call, multigrid);
}

// The cycle is linear, so a power of two brings the residual into float's range and changes nothing else.
void hx_multigrid_run(hx_multigrid *multigrid, double norm, const void *r, void *z) {
  hx_level *top = multigrid->levels;
  hx_device *device = top->shape.device;
  const int exponent = isnormal(norm) ? ilogb(norm) : 0;
  HX_RUN(device, HX_F32, convert,
         &(hx_convert_job){top->shape.length, ldexp(1, -exponent), multigrid->is_double, false, r,
                           top->residual});
  hx_level_cycle(top);
  HX_RUN(device, HX_F32, convert,
         &(hx_convert_job){top->shape.length, ldexp(1, exponent - multigrid->exponent), false,
                           multigrid->is_double, top->solution, z});
}

hx_status hx_cg_prepare_multigrid(hx_operator *op) {
  hx_call call;
  if (hx_begin_together(&call, op, __func__) && hx_multigrid_of(&call, op) && hx_null_space_of(&call, op)) {
    hx_vector *zeros = hx_vector_make(call.context, op->precision, op->rows);
    if (hx_agree(&call)) hx_multigrid_run(op->multigrid, 1, zeros->data, zeros->data);
    hx_release(zeros);
  }
  return hx_end(&call);
}
