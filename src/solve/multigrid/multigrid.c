#include "solve/multigrid/multigrid.h"
#include "core/vector/vector.h"
#include "hexact/cg.h"
#include "solve/multigrid/level.h"
#include "solve/null_space.h"
#include "solve/sighting.h"
#include "solve/symmetry.h"

#include <math.h>

struct hx_multigrid {
  hx_object object;
  hx_model model;
  hx_level *levels;
  hx_restriction
      *layout;    // from the operator's vectors to the levels', if those differ: each node is an element
  void *laid_out; // a vector of floats in the operator's layout, likewise
  int modes;
  double *rotations; // on the last level
  int exponent;      // the boxes'
  hx_sighting seen;
};

static void destroy(void *object) {
  hx_multigrid *multigrid = object;
  hx_levels_release(multigrid->levels);
  hx_release(multigrid->layout);
  hx_device_release(multigrid->object.context->device, multigrid->laid_out);
  hx_free(multigrid->rotations);
}

// ---- What does not depend on D

// A restriction with global numbers is always [component][node].
static hx_grid *first_grid(hx_multigrid *multigrid) {
  const hx_model *model = &multigrid->model;
  const hx_restriction *r = hx_model_field(model)->restriction;
  hx_grid *own = hx_grid_of(model);
  if (!own || !hx_count_together(r->object.context->call, !r->sharing && (r->gaps.rows || r->components > 1)))
    return own;
  hx_grid *grid = hx_grid_coarsen(model, own, own->nodes);
  hx_release(own);
  if (!grid) return NULL;
  multigrid->layout = hx_restriction_make(
      r->object.context,
      &(hx_restriction_options){.elements = grid->restrictions[0]->length,
                                .element_nodes = 1,
                                .offsets = grid->origins,
                                .length = r->length,
                                .component_stride = r->components > 1 ? r->component_stride : 0,
                                .components = r->components});
  multigrid->laid_out = hx_device_allocate(r->object.context->device, model->op->rows, sizeof(float));
  return grid;
}

static hx_multigrid *make(hx_call *call, hx_operator *op) {
  const hx_model described = hx_model_of(op), *model = &described;
  if (!hx_model_check(call->report, model) || !hx_agree(call)) return NULL;
  hx_multigrid *multigrid = hx_object_create(call->context, sizeof *multigrid, destroy);
  if (!multigrid) return NULL;
  multigrid->model = *model;
  const void *mark = call->temporaries;
  const hx_survey survey = hx_model_survey(model);
  hx_grid *grid = first_grid(multigrid);
  if (grid) multigrid->levels = hx_levels_make(model, grid, survey);
  hx_release(grid);
  // The last grid, or if that is refined the one above it, has the same nodes and the space's elements.
  const hx_level *level = multigrid->levels;
  while (level && level->next && !level->next->grid->is_refined) level = level->next;
  if (level) multigrid->rotations = hx_grid_rotations(model, level->grid, &multigrid->modes);
  hx_call_free_since(call, mark);
  return hx_object_finish_together(call, multigrid);
}

// ---- What does

// Whether y.A x = x.A y for seeded vectors, to the rounding of the model's D.
static bool is_symmetric(const hx_model *model, hx_level *level, hx_operator *op) {
  if (model->is_symmetric) return true;
  hx_vector *seeded[2] = {hx_seeded_vector(op, 0), hx_seeded_vector(op, 1)};
  hx_vector *product = hx_vector_make(level->context, HX_F64, op->rows);
  double skew = 0, size = 0;
  for (int n = 0; n < 2 && hx_agree(level->context->call) && seeded[0] && seeded[1] && product; n++) {
    hx_operator_run(op, HX_APPLY, false, seeded[n]->data, product->data);
    skew = hx_level_dot(level, HX_F64, seeded[1 - n]->data, product->data) - skew;
    size += fabs(hx_level_dot(level, HX_F64, seeded[n]->data, product->data));
  }
  hx_release(product);
  for (int n = 0; n < 2; n++) hx_release(seeded[n]);
  return fabs(skew) <= (model->op->precision == HX_F64 ? 0x1p-40 : 0x1p-20) * size;
}

// It reads nothing that an earlier refresh has left, so the hierarchy has the bits of a new one.
static void refresh(hx_call *call, hx_multigrid *multigrid) {
  const hx_model *model = &multigrid->model;
  hx_level *last = multigrid->levels;
  while (last->next) last = last->next;
  hx_release(last->coarse);
  last->coarse = NULL;
  hx_operator *op = hx_grid_operator(model, last->grid, (hx_coarsening){.precision = HX_F64});
  hx_grid_follow(model, last->grid, op, 1);
  if (hx_agree(call) && op) {
    const void *mark = call->temporaries;
    const hx_boxes boxes = hx_model_boxes(model, last->grid->is_refined ? model->op : op);
    multigrid->exponent = boxes.exponent;
    for (hx_level *level = multigrid->levels; level != last && hx_agree(call); level = level->next)
      if (level->op) hx_level_refresh(model, level, boxes);
    hx_call_free_since(call, mark);
    const hx_coarse_problem problem = {.op = op,
                                       .exponent = boxes.exponent,
                                       .symmetric = hx_agree(call) && is_symmetric(model, last, op),
                                       .mask = last->grid->mask,
                                       .modes = multigrid->modes,
                                       .near_null = multigrid->rotations};
    if (hx_agree(call)) last->coarse = hx_coarse_make(call, &problem);
  }
  hx_release(op);
}

hx_multigrid *hx_multigrid_of(hx_call *call, hx_operator *op) {
  if (!op->multigrid) op->multigrid = make(call, op);
  hx_multigrid *multigrid = op->multigrid;
  if (multigrid && hx_has_changed(&multigrid->seen, call, hx_version_of(op))) {
    if (hx_model_check(call->report, &multigrid->model)) refresh(call, multigrid);
    hx_note_done(&multigrid->seen, call);
  }
  return hx_ok(call->report) ? multigrid : NULL;
}

// ---- Use

// The cycle is linear, so a power of two brings the residual into float's range and changes nothing else.
void hx_multigrid_run(hx_multigrid *multigrid, double norm, const void *r, void *z) {
  hx_level *top = multigrid->levels;
  const hx_operator *op = multigrid->model.op;
  const hx_restriction *layout = multigrid->layout;
  const hx_scratch s = hx_level_scratch(top);
  const bool is_double = op->precision == HX_F64;
  const int exponent = isnormal(norm) ? ilogb(norm) : 0;
  HX_RUN(s.device, HX_F32, convert,
         &(hx_convert_job){op->rows, ldexp(1, -exponent), is_double, false, r,
                           layout ? multigrid->laid_out : top->residual});
  if (layout)
    hx_restriction_run_gather(
        s, layout, hx_all_elements(layout),
        (hx_gather_job){.components = top->components, .in = multigrid->laid_out, .out = top->residual});
  hx_level_cycle(top);
  if (layout) {
    hx_scatter_job back = hx_restriction_scatter_job(layout, top->components);
    back.local = top->solution;
    back.out = multigrid->laid_out;
    hx_restriction_run_scatter(s, layout, back);
  }
  HX_RUN(s.device, HX_F32, convert,
         &(hx_convert_job){op->rows, ldexp(1, exponent - multigrid->exponent), false, is_double,
                           layout ? multigrid->laid_out : top->solution, z});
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
