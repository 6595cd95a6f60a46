#include "solve/multigrid/multigrid.h"
#include "core/vector/vector.h"
#include "hexact/cg.h"
#include "solve/multigrid/model.h"
#include "solve/null_space.h"

#include <math.h>

struct hx_multigrid {
  hx_object object;
  hx_level *levels;
  bool is_double;  // the operator
  int exponent;    // the model's
  int64_t version; // the sum of the terms', when it was built; -1 after a failure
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

bool hx_multigrid_accepts(const hx_operator *op) {
  hx_report unheard = {.call = ""};
  hx_call *call = op->object.context->call;
  return !hx_count_together(call, !check_operator(&unheard, op)) && hx_ok(call->report);
}

// How many cubes with its shortest edge would fill an element, as the edges at its first corner tell.
static uint64_t cubes_in(const hx_space *space, int64_t element) {
  const int d = space->basis->dimension, n = space->shape->nodes;
  double volume = 1, shortest = HUGE_VAL;
  for (int r = 0; r < d; r++) {
    double square = 0;
    for (int i = 0; i < d; i++) {
      const double *x = space->coordinates + (i * space->restriction->elements + element) * hx_power(n, d);
      const double step = x[(n - 1) * hx_power(n, r)] - x[0];
      square += step * step;
    }
    volume *= sqrt(square);
    shortest = fmin(shortest, sqrt(square));
  }
  for (int r = 0; r < d; r++) volume /= shortest;
  return volume >= 1 ? (uint64_t)fmin(volume, 0x1p20) : 1;
}

// With N such cubes across, Jacobi takes upwards of sqrt(N^2 degree^3) iterations. Multigrid repays its
// set-up from about 100 on.
bool hx_multigrid_pays(const hx_operator *op) {
  if (!hx_multigrid_accepts(op)) return false;
  const hx_space *space = op->space;
  uint64_t cubes = 0;
  for (int64_t e = 0; e < space->restriction->elements; e++) cubes += cubes_in(space, e);
  const double all = (double)hx_count_together(op->object.context->call, cubes),
               degree = space->basis->nodes - 1;
  double ratio = all * all;
  for (int r = 0; r < space->basis->dimension; r++) ratio = ratio * degree * degree * degree / (100 * 100);
  return ratio >= 1;
}

hx_multigrid *hx_multigrid_of(hx_call *call, hx_operator *op) {
  int64_t version = 0;
  for (int n = 0; n < op->count; n++) version += op->terms[n]->version;
  hx_multigrid *multigrid = op->multigrid;
  if (multigrid && !hx_count_together(call, version != multigrid->version))
    return hx_ok(call->report) ? multigrid : NULL;
  if (!check_operator(call->report, op)) return NULL;
  if (!multigrid)
    multigrid = op->multigrid =
        hx_object_finish_together(call, hx_object_create(call->context, sizeof *multigrid, destroy));
  if (!multigrid) return NULL;
  hx_levels_release(multigrid->levels);
  multigrid->levels = NULL;
  build(multigrid, call, op);
  multigrid->version = hx_agree(call) ? version : -1;
  return hx_ok(call->report) ? multigrid : NULL;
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
