// The operators that multigrid takes, and those on which it pays.
#include "solve/multigrid/model.h"
#include "solve/multigrid/multigrid.h"

// ---- What it takes

static bool check_fields(hx_report *report, const hx_term *term, const hx_basis *basis) {
  const hx_field_list *in = &term->side[HX_IN], *out = &term->side[HX_OUT];
  const hx_field *first = out->field;
  bool is_one_space = in->count == out->count && (out->count == 1 || first->restriction->components == 1);
  for (int f = 0; is_one_space && f < out->count; f++)
    is_one_space = in->field[f].restriction == first->restriction && in->field[f].basis == first->basis &&
                   out->field[f].restriction == first->restriction && out->field[f].basis == first->basis &&
                   in->field[f].components == out->field[f].components;
  return HX_REQUIRE(report, is_one_space,
                    "multigrid needs all the unknowns and tests on one space; use Jacobi, or a callback with "
                    "a solver for each unknown") &&
         HX_REQUIRE(report, basis && !basis->dense, "multigrid needs a tensor basis") &&
         HX_REQUIRE(report, !hx_restriction_is_oriented(first->restriction),
                    "multigrid needs a restriction with no signs and no tridiagonal");
}

static bool check_basis(hx_report *report, const hx_basis_tables *t) {
  return HX_REQUIRE(report,
                    t->derivative && t->node_positions && t->node_positions[0] == -1 &&
                        t->node_positions[t->nodes - 1] == 1,
                    "multigrid needs a basis with a derivative, and with node_positions from -1 to 1") &&
         HX_REQUIRE(report, t->weights && t->point_positions,
                    "multigrid needs a basis with weights and point_positions") &&
         HX_REQUIRE(report, t->points >= t->nodes, "multigrid needs as many points as the %d nodes, not %d",
                    t->nodes, t->points);
}

// How far a local node is from the nearer end of each axis, in no order. That is the same in every cell and
// face that holds it, and is not 0.
static int32_t depth_of(const hx_basis *basis, int64_t l) {
  int32_t depth = 1;
  for (int axis = 0; axis < basis->dimension; axis++, l /= basis->nodes) {
    const int64_t i = l % basis->nodes, steps = 2 * i < basis->nodes ? i : basis->nodes - 1 - i;
    if (steps) depth += 1 << 2 * steps;
  }
  return depth;
}

// Whether a term's elements are cells, faces or edges of the whole's.
static bool lies_on(const hx_restriction *r, const hx_basis *basis, const hx_field *whole) {
  const hx_restriction *w = whole->restriction;
  if (basis->nodes != whole->basis->nodes || r->element_nodes != hx_basis_element_nodes(basis)) return false;
  if (r == w || r->whole == w) return true;
  if (!r->sharing != !w->sharing || (r->sharing && r->element_nodes != w->element_nodes) ||
      r->span > w->span || r->component_stride != w->component_stride)
    return false;
  int32_t *depths = hx_call_allocate(w->object.context->call, w->span, sizeof *depths);
  for (int64_t i = 0; depths && i < hx_restriction_entries(w); i++)
    depths[w->offsets[i]] = depth_of(whole->basis, i % w->element_nodes);
  for (int64_t i = 0; depths && i < hx_restriction_entries(r); i++)
    if (depths[r->offsets[i]] != depth_of(basis, i % r->element_nodes)) return false;
  return true;
}

static bool is_mass(const hx_model *model) {
  bool has_mass = false;
  for (int n = 0; n < model->op->count; n++) {
    hx_term *term = model->op->terms[n];
    bool is_full = true;
    for (int c = 0; c < model->components; c++) {
      const hx_block block = hx_block_of(term, c, c);
      if (block.of[HX_IN].field->modes > 1 || block.of[HX_OUT].field->modes > 1) return false;
      is_full &= hx_block_plane(block, 0, 0) >= 0;
    }
    has_mass |= is_full;
  }
  return has_mass;
}

bool hx_model_check(hx_report *report, const hx_model *model) {
  for (int n = 0; n < model->op->count; n++) {
    const hx_term *term = hx_model_term(model, n);
    const hx_basis *basis = hx_model_basis(model, term);
    if (!check_fields(report, term, basis) || !check_basis(report, &basis->tables) ||
        !HX_REQUIRE(report,
                    term->side[HX_OUT].components == model->components &&
                        lies_on(hx_term_field(term)->restriction, basis, hx_model_field(model)),
                    "multigrid needs one term with every element, and the others on its cells or faces, at "
                    "its degree") ||
        !HX_REQUIRE(report, term->physics.diffusion >= 0 && term->physics.mass >= 0,
                    "multigrid needs coefficients that are not negative, but diffusion is %g and mass is %g",
                    term->physics.diffusion, term->physics.mass))
      return false;
  }
  return HX_REQUIRE(report, hx_model_diffuses(model) || is_mass(model),
                    "multigrid needs an elliptic operator, with diffusion in every component, or else mass "
                    "alone; use Jacobi");
}

bool hx_multigrid_accepts(const hx_operator *op) {
  hx_call *call = op->object.context->call;
  const hx_model model = hx_model_of((hx_operator *)op);
  hx_report unheard = {.call = ""};
  return !hx_count_together(call, !hx_model_check(&unheard, &model)) && hx_ok(call->report);
}

// ---- Where it pays

// Whether every element has positive diffusion, no negative mass, and a Peclet number that the smoothers can
// bear.
static bool diffusion_dominates(const hx_model *model) {
  enum { MASS, DIFFUSION, CONVECTION, TRANSPOSED, KINDS = TRANSPOSED };
  const double most_peclet = 2;
  const int d = model->dimension, count = 1 + KINDS * d;
  hx_mode_pair pairs[1 + KINDS * 3] = {{0}};
  for (int r = 1; r <= d; r++) {
    hx_mode_pair *along = pairs + KINDS * (r - 1);
    along[DIFFUSION] = (hx_mode_pair){r, r};
    along[CONVECTION] = (hx_mode_pair){0, r};
    along[TRANSPOSED] = (hx_mode_pair){r, 0};
  }
  const double *means = hx_model_means(model, model->op, count, pairs);
  bool dominates = true;
  for (int64_t e = 0; means && e < hx_model_field(model)->restriction->elements; e++)
    for (int r = 0; r < d; r++) {
      const double *along = means + e * count + KINDS * r, drift = along[CONVECTION] - along[TRANSPOSED];
      const double most = most_peclet * along[DIFFUSION];
      dominates &= means[e * count + MASS] >= 0 && -most < drift && drift < most;
    }
  hx_call *call = model->op->object.context->call;
  return !hx_count_together(call, !dominates) && hx_ok(call->report);
}

// With N cubes across, Jacobi takes upwards of sqrt(N^2 degree^3) iterations. Multigrid repays its set-up
// from about 100 on.
bool hx_multigrid_pays(const hx_operator *op) {
  if (!hx_multigrid_accepts(op)) return false;
  const hx_model model = hx_model_of((hx_operator *)op);
  const double cubes = hx_model_survey(&model).cubes, degree = hx_model_field(&model)->basis->nodes - 1;
  double ratio = cubes * cubes;
  for (int r = 0; r < model.dimension; r++) ratio = ratio * degree * degree * degree / (100 * 100);
  return ratio >= 1 && hx_model_diffuses(&model) && (model.is_symmetric || diffusion_dominates(&model));
}
