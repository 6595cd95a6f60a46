#include "solve/multigrid/model.h"

#include <math.h>

// ---- The terms

static hx_region *region_of(const hx_term *term) {
  return term->formulas[HX_TO_APPLY] ? term->formulas[HX_TO_APPLY]->region : NULL;
}

static hx_space *space_of(const hx_term *term) {
  return region_of(term) ? region_of(term)->space : term->space;
}

// How likely a term is to have every element, by what the ranks have in common.
static int64_t coverage(const hx_term *term) {
  const hx_field *field = hx_term_field(term);
  const hx_restriction *r = field->restriction;
  if (r->whole || !hx_field_is_tensor(field)) return -1;
  const int64_t elements = r->sharing ? r->sharing->all_elements : r->elements;
  return ((int64_t)field->basis->dimension << 56) + 2 * elements + (space_of(term) != NULL);
}

hx_model hx_model_of(hx_operator *op) {
  hx_model model = {op, .components = op->terms[0]->side[HX_OUT].components, .is_built_in = true,
                    .is_symmetric = true};
  for (int n = 0; n < op->count; n++) {
    const hx_term *term = op->terms[n];
    if (coverage(term) > coverage(op->terms[model.first])) model.first = n;
    model.has_formulas |= term->formulas[HX_TO_APPLY] != NULL;
    model.is_built_in &= hx_term_is_built_in(term);
    model.is_symmetric &= (term->physics.pattern & (HX_MASS | HX_DIFFUSION)) != 0;
  }
  model.space = space_of(op->terms[model.first]);
  if (hx_model_field(&model)->basis) model.dimension = hx_model_field(&model)->basis->dimension;
  return model;
}

static bool is_on_cells(const hx_model *model, const hx_term *term) {
  const hx_basis *basis = hx_term_field(term)->basis;
  return basis && basis->dimension == model->dimension && !basis->is_face;
}

bool hx_model_diffuses(const hx_model *model) {
  for (int c = 0; c < model->components; c++)
    for (int r = 1; r <= model->dimension; r++) {
      bool is_declared = false;
      for (int n = 0; n < model->op->count; n++)
        is_declared |= is_on_cells(model, model->op->terms[n]) &&
                       hx_block_plane(hx_block_of(model->op->terms[n], c, c), r, r) >= 0;
      if (!is_declared) return false;
    }
  return true;
}

// ---- The geometry. Its sums are of integers, which have no order.

// Fills in edge[axis][i], and returns its length.
static double edge_of(const hx_space *space, int64_t element, int axis, double edge[3][3]) {
  const int d = space->basis->dimension, n = space->shape->nodes;
  double square = 0;
  for (int i = 0; i < d; i++) {
    const double *x = space->coordinates + (i * space->restriction->elements + element) * hx_power(n, d);
    edge[axis][i] = x[(n - 1) * hx_power(n, axis)] - x[0];
    square += edge[axis][i] * edge[axis][i];
  }
  return sqrt(square);
}

static double volume_of(double e[3][3]) {
  double det = 0;
  for (int i = 0; i < 3; i++)
    det += e[0][i] * (e[1][(i + 1) % 3] * e[2][(i + 2) % 3] - e[1][(i + 2) % 3] * e[2][(i + 1) % 3]);
  return fabs(det);
}

// Rounded, and bounded, so that a few slivers do not speak for a large mesh.
static int64_t counted(double ratio) { return ratio > 1 ? (int64_t)(fmin(ratio, 4096) + 0.25) : 1; }

static double total(hx_call *call, int64_t own) {
  return (double)(int64_t)hx_count_together(call, (uint64_t)own);
}

hx_survey hx_model_survey(const hx_model *model) {
  hx_call *call = model->op->object.context->call;
  const int64_t elements = hx_model_field(model)->restriction->elements;
  const double steps = 64, most_shear = 4; // in a unit of shear, and the units that count
  int64_t cubes = 0, stretches = 0, shears = 0, exponents = 0;
  for (int64_t e = 0; e < elements; e++) {
    double edges[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, shortest = HUGE_VAL, longest = 0, product = 1;
    for (int r = 0; r < model->dimension; r++) {
      const double length = model->space ? edge_of(model->space, e, r, edges) : 1;
      shortest = fmin(shortest, length);
      longest = fmax(longest, length);
      product *= length;
    }
    shears += counted(steps * fmin(product / volume_of(edges), most_shear));
    for (int r = 0; r < model->dimension; r++) product /= shortest;
    cubes += counted(product);
    stretches += counted(longest / shortest);
    exponents += isnormal(longest) ? ilogb(longest) : 1024;
  }
  hx_survey survey = {.elements = total(call, elements)};
  survey.cubes = total(call, cubes);
  survey.stretch = total(call, stretches) / fmax(survey.elements, 1);
  survey.shear = total(call, shears) / fmax(steps * survey.elements, 1);
  survey.size = total(call, exponents) / fmax(survey.elements, 1);
  return survey;
}

// ---- D, element by element

// A term on the caller's own list of cells is left out: nothing says which they are.
double *hx_model_means(const hx_model *model, const hx_operator *on, int count, const hx_mode_pair pairs[]) {
  hx_call *call = on->object.context->call;
  const hx_restriction *whole = hx_model_field(model)->restriction;
  double *means = hx_call_allocate(call, whole->elements * count, sizeof *means);
  for (int n = 0; means && n < on->count; n++) {
    hx_term *term = hx_model_term(model, n);
    const hx_restriction *r = hx_term_field(term)->restriction;
    const hx_region *group = r->whole == whole ? region_of(term) : NULL;
    if (!is_on_cells(model, term) || (r != whole && !group)) continue;
    const double *totals = hx_term_totals(on == model->op ? term : on->terms[n], count, pairs);
    const double weight = 1.0 / ((term->shared ? 1 : model->components) << model->dimension);
    for (int64_t m = 0; totals && m < term->elements; m++)
      for (int k = 0; k < count; k++)
        means[(group ? hx_region_element(group, m) : m) * count + k] +=
            weight * totals[k * term->elements + m];
  }
  return hx_ok(call->report) ? means : NULL;
}

// A definite operator may have some negative mass, which could make a smoother indefinite. An element that
// has nothing gets a box all the same, and the smoother's scale makes up for its size.
hx_boxes hx_model_boxes(const hx_model *model, const hx_operator *on) {
  hx_call *call = on->object.context->call;
  const int d = model->dimension;
  const int64_t elements = hx_model_field(model)->restriction->elements;
  hx_mode_pair pairs[HX_MAX_MODES] = {{0}};
  for (int r = 0; r < d; r++) pairs[r] = (hx_mode_pair){r + 1, r + 1};
  double *means = hx_model_means(model, on, d + 1, pairs);
  hx_boxes boxes = {.factors = hx_call_allocate(call, elements * (d + 1), sizeof *boxes.factors)};
  int64_t exponents = 0, sized = 0;
  for (int64_t e = 0; means && e < elements; e++) {
    double *box = means + e * (d + 1), largest = box[d] = fmax(box[d], 0);
    for (int r = 0; r < d; r++) largest = fmax(largest, box[r] = fabs(box[r]));
    if (isnormal(largest)) exponents += ilogb(largest), sized++;
  }
  const double sum = total(call, exponents);
  boxes.exponent = (int)(sum / fmax(total(call, sized), 1));
  const double scale = ldexp(1, -boxes.exponent);
  for (int64_t e = 0; means && boxes.factors && e < elements; e++) {
    float *box = boxes.factors + e * (d + 1);
    bool is_empty = true;
    for (int r = 0; r <= d; r++) is_empty &= (box[r] = (float)(scale * means[e * (d + 1) + r])) == 0;
    for (int r = 0; is_empty && r < d; r++) box[r] = 1;
  }
  return boxes;
}
