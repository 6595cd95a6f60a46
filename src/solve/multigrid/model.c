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

// ---- D, element by element

typedef struct {
  const hx_region *group; // NULL if the term has every element
  int count;
  int64_t members;
  const double *totals;
  double weight, *means;
} averaging;

static void add_totals(const void *argument, hx_part part) {
  const averaging job = *(const averaging *)argument;
  for (int64_t m = part.first; m < part.end; m++) {
    double *means = job.means + (job.group ? hx_region_element(job.group, m) : m) * job.count;
    for (int k = 0; k < job.count; k++) means[k] += job.weight * job.totals[k * job.members + m];
  }
}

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
    const averaging job = {group,
                           count,
                           term->elements,
                           .totals = hx_term_totals(on == model->op ? term : on->terms[n], count, pairs),
                           .weight = 1.0 / ((term->shared ? 1 : model->components) << model->dimension),
                           .means = means};
    hx_host_run(call->context, (hx_loop){.items = term->elements, .weight = count}, add_totals, &job);
  }
  return hx_ok(call->report) ? means : NULL;
}

// ---- Boxes

typedef struct {
  int dimension;
  double *means;
  int64_t *sums; // of the exponents of the boxes that have a size, and their number
  hx_boxes boxes;
} boxing;

// A definite operator may have some negative mass, which could make a smoother indefinite.
static void measure_boxes(const void *argument, hx_part part) {
  const boxing *job = argument;
  const int d = job->dimension;
  int64_t exponents = 0, sized = 0;
  for (int64_t e = part.first; e < part.end; e++) {
    double *box = job->means + e * (d + 1), largest = box[d] = fmax(box[d], 0);
    for (int r = 0; r < d; r++) largest = fmax(largest, box[r] = fabs(box[r]));
    if (isnormal(largest)) exponents += ilogb(largest), sized++;
  }
  __atomic_fetch_add(&job->sums[0], exponents, __ATOMIC_RELAXED);
  __atomic_fetch_add(&job->sums[1], sized, __ATOMIC_RELAXED);
}

// An element that has nothing gets a box all the same, and the smoother's scale makes up for its size.
static void round_boxes(const void *argument, hx_part part) {
  const boxing *job = argument;
  const int d = job->dimension;
  const double scale = ldexp(1, -job->boxes.exponent);
  for (int64_t e = part.first; e < part.end; e++) {
    float *box = job->boxes.factors + e * (d + 1);
    bool is_empty = true;
    for (int r = 0; r <= d; r++) is_empty &= (box[r] = (float)(scale * job->means[e * (d + 1) + r])) == 0;
    for (int r = 0; is_empty && r < d; r++) box[r] = 1;
  }
}

hx_boxes hx_model_boxes(const hx_model *model, const hx_operator *on) {
  hx_call *call = on->object.context->call;
  const int d = model->dimension;
  const hx_loop loop = {.items = hx_model_field(model)->restriction->elements, .weight = d + 1};
  hx_mode_pair pairs[HX_MAX_MODES] = {{0}};
  for (int r = 0; r < d; r++) pairs[r] = (hx_mode_pair){r + 1, r + 1};
  int64_t sums[2] = {0};
  boxing job = {d, hx_model_means(model, on, d + 1, pairs), sums,
                .boxes.factors = hx_call_allocate(call, loop.items * (d + 1), sizeof(float))};
  hx_host_run(call->context, loop, measure_boxes, &job);
  for (int n = 0; n < 2; n++) sums[n] = (int64_t)hx_count_together(call, (uint64_t)sums[n]);
  job.boxes.exponent = sums[1] ? (int)(sums[0] / sums[1]) : 0;
  hx_host_run(call->context, loop, round_boxes, &job);
  return job.boxes;
}
