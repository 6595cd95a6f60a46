#include "core/operator/coarser.h"
#include "core/element/compose.h"
#include "core/element/face.h"
#include "core/element/tables.h"

#include <math.h>
#include <string.h>

static const hx_basis *basis_of(const hx_term *term) { return term->side[HX_OUT].field->basis; }
static int64_t entries_of(const hx_term *term) {
  return (int64_t)term->side[HX_OUT].rows * term->side[HX_IN].rows;
}

// Where a term has its D.
typedef struct {
  int dimension, axes; // of which a face has points along all but the last
  int nodes, points;
  double positions[HX_MAX_POINTS], weights[HX_MAX_POINTS];
} rule;

static rule rule_of(const hx_term *term, int dimension) {
  const hx_basis *basis = basis_of(term);
  rule r = {dimension, dimension, .nodes = 2};
  if (basis) {
    r = (rule){basis->dimension, basis->dimension - basis->is_face, basis->nodes, .points = basis->points};
    memcpy(r.positions, basis->tables.point_positions, (size_t)r.points * sizeof *r.positions);
    memcpy(r.weights, basis->tables.weights, (size_t)r.points * sizeof *r.weights);
  } else {
    while (hx_power(r.nodes, dimension) < term->points) r.nodes++;
    hx_lobatto(r.points = r.nodes, r.positions, r.weights);
  }
  return r;
}

// ---- The wide basis

// The function of the first end, at the nodes. That of the last is its mirror image.
static void end_function(int nodes, double *values) {
  hx_lobatto(nodes, values, NULL);
  for (int i = 0; i < nodes; i++) {
    const double hat = (1 - values[i]) / 2;
    values[i] = 1;
    for (int k = 1; k < nodes; k++) values[i] *= hat;
  }
}

void hx_widen(int rows, int nodes, double *table) {
  double end[HX_MAX_NODES];
  end_function(nodes, end);
  for (double *row = table; row < table + rows * nodes; row += nodes)
    for (int i = 1, last = nodes - 1; i < last; i++) {
      row[0] += end[i] * row[i];
      row[last] += end[i] * row[last - i];
    }
}

void hx_to_wide_coefficients(int nodes, int columns, double *table) {
  double end[HX_MAX_NODES];
  end_function(nodes, end);
  for (int i = 1, last = nodes - 1; i < last; i++)
    for (int j = 0; j < columns; j++)
      table[i * columns + j] -= end[i] * table[j] + end[last - i] * table[last * columns + j];
}

// ---- The description

static hx_basis *coarser_basis(hx_context *context, rule r, hx_coarsening how, bool same_points) {
  double nodes[HX_MAX_NODES];
  hx_lobatto(how.nodes, nodes, NULL);
  if (!same_points) (how.is_refined ? hx_lobatto : hx_gauss)(r.points = how.nodes, r.positions, r.weights);
  hx_basis *basis = hx_basis_make_interpolant(context, (hx_basis_tables){.dimension = r.dimension,
                                                                         .nodes = how.nodes,
                                                                         .points = r.points,
                                                                         .weights = r.weights,
                                                                         .point_positions = r.positions,
                                                                         .node_positions = nodes});
  if (basis && r.axes < r.dimension) hx_basis_become_face(basis);
  if (basis && how.is_wide) { // nothing has used its tables yet
    hx_widen(basis->points, how.nodes, (double *)basis->tables.interpolation);
    hx_widen(basis->points, how.nodes, (double *)basis->tables.derivative);
    hx_widen(1, how.nodes, basis->end[1]);
  }
  return basis;
}

static hx_term *with_fields(const hx_term *term, hx_restriction *restriction, hx_basis *basis,
                            hx_precision precision) {
  hx_term description = {.precision = precision, .shared = term->shared};
  for (int side = HX_IN; side <= HX_OUT; side++) {
    description.side[side].count = term->side[side].count;
    for (int f = 0; f < term->side[side].count; f++) {
      const hx_field *field = &term->side[side].field[f];
      description.side[side].field[f] =
          (hx_field){restriction, basis, field->components, .modes = field->modes};
    }
  }
  return hx_term_make(&description);
}

// Returns the planes that it must store. Outside a pattern, each entry gets its own.
static int declare(hx_term *coarser, const hx_term *term, bool shares_formulas) {
  const int pattern = shares_formulas ? 0 : term->physics.pattern;
  int planes = 0;
  for (int64_t n = 0; n < entries_of(term); n++)
    coarser->planes[n] = term->planes[n] < 0 || pattern || shares_formulas ? term->planes[n] : planes++;
  coarser->physics.pattern = pattern;
  return pattern ? hx_planes(pattern, basis_of(term)->dimension) : planes;
}

// Whether a stored D stays at its points. One with no basis is typically on faces alone, which lumping would
// blur.
static bool keeps_points(const hx_term *term, int nodes, bool is_refined) {
  return !is_refined && (!basis_of(term) || basis_of(term)->nodes == nodes);
}

hx_term *hx_term_coarser(hx_term *term, hx_restriction *restriction, hx_coarsening how) {
  const hx_field *field = term->side[HX_OUT].field;
  const bool shares_formulas =
      term->formulas[HX_TO_APPLY] && !how.is_refined && how.precision == term->precision;
  const bool recomputes = term->multilinear && !how.is_refined && !how.stores;
  hx_basis *basis = field->basis;
  const rule r = rule_of(term, how.dimension);
  if (basis && how.nodes == r.nodes && !how.is_wide) hx_retain(basis);
  else
    basis = coarser_basis(term->object.context, r, how,
                          shares_formulas || keeps_points(term, how.nodes, how.is_refined));
  hx_term *coarser = basis && hx_basis_tensor(basis, how.precision)
                         ? with_fields(term, restriction, basis, how.precision)
                         : NULL;
  hx_release(basis);
  if (!coarser) return NULL;
  const int planes = declare(coarser, term, shares_formulas);
  for (int use = 0; shares_formulas && use < HX_FORMULA_USES; use++)
    hx_retain(coarser->formulas[use] = term->formulas[use]);
  if (recomputes) {
    hx_retain(coarser->space = term->space);
    coarser->multilinear = hx_space_nodal(term->space, how.precision);
  }
  hx_term_finish(coarser, shares_formulas || recomputes ? -1 : planes);
  return hx_object_finish(coarser);
}

// ---- Lumping

enum { MAX_SHARES = 2 * HX_MAX_NODES, TABLE_SIZE = MAX_SHARES * HX_MAX_POINTS, MAX_DERIVATIVES = 2 };

// The new points along an axis: point i has the share from ends[i] to ends[i + 1] of [-1, 1], and a
// derivative by its cell's coordinate is `stretch` times too small.
typedef struct {
  int count;
  double ends[MAX_SHARES + 1], stretch[MAX_SHARES];
} shares;

static shares shares_of_points(const rule *r) {
  shares s = {.count = r->points, .ends = {-1}};
  for (int q = 0; q < s.count; q++) s.ends[q + 1] = s.ends[q] + r->weights[q], s.stretch[q] = 1;
  return s;
}

// The corners of the cells between Lobatto's nodes. The partial sums of the weights lie between the nodes,
// and cut each cell in two. So the cells' lumped mass is the element's, which halving them would miss by up
// to 1.8 an axis.
static shares shares_of_corners(int nodes) {
  double x[HX_MAX_NODES], w[HX_MAX_NODES], cut = -1;
  hx_lobatto(nodes, x, w);
  shares s = {.count = 2 * (nodes - 1), .ends = {-1}};
  for (int i = 0; i + 1 < nodes; i++) {
    s.ends[2 * i + 1] = cut += w[i];
    s.ends[2 * i + 2] = x[i + 1];
    s.stretch[2 * i] = s.stretch[2 * i + 1] = 2 / (x[i + 1] - x[i]);
  }
  return s;
}

// [derivatives][TABLE_SIZE], each [new point][old point]; then [derivatives], for the axis across a face.
static void *make_tables(hx_scratch *s, const shares *from, const shares *to) {
  double host[(MAX_DERIVATIVES + 1) * (TABLE_SIZE + 1)] = {0},
                                                    *across = host + (MAX_DERIVATIVES + 1) * TABLE_SIZE;
  for (int i = 0; i < to->count; i++)
    for (int q = 0; q < from->count; q++) {
      const double overlap = fmin(to->ends[i + 1], from->ends[q + 1]) - fmax(to->ends[i], from->ends[q]);
      double entry = overlap > 0 ? overlap / (from->ends[q + 1] - from->ends[q]) : 0;
      for (int k = 0; k <= MAX_DERIVATIVES; k++) {
        host[k * TABLE_SIZE + i * from->count + q] = entry;
        entry *= to->stretch[i];
      }
    }
  across[0] = 1;
  for (int k = 1; k <= MAX_DERIVATIVES; k++) across[k] = across[k - 1] * to->stretch[0];
  return hx_device_clone_reals(s->device, s->precision, host, sizeof host / sizeof *host);
}

// The basis's mode that a row or a column of D stands for.
static int mode_of(const hx_field_list *side, int row) {
  const hx_field *field = side->field + side->count - 1;
  while (field->row > row) field--;
  int mode = 0;
  while (hx_mode_number(field, mode) != (row - field->row) % hx_field_modes(field)) mode++;
  return mode;
}

typedef struct {
  rule from;
  const void *tables; // NULL if the points stay
  int points;         // the new ones of an element, along an axis
  bool is_refined;
} lumping;

// From [element][z][y][x] to [element][cell][corner].
static void *sort_into_cells(hx_scratch *s, const lumping *l, int64_t elements, const void *in) {
  const int d = l->from.axes, cells = l->points / 2, size = hx_power(l->points, d);
  hx_reorder_job job = {.rank = 2 * d + 1, .in = in, .out = hx_take(s, elements * size)};
  for (int a = 0; a < d; a++) {
    job.axis[a] = (hx_reorder_axis){2, hx_power(l->points, a), 1 << a};
    job.axis[d + a] = (hx_reorder_axis){cells, 2 * hx_power(l->points, a), hx_power(cells, a) << d};
  }
  job.axis[2 * d] = (hx_reorder_axis){elements, size, size};
  HX_RUN(s->device, s->precision, reorder, &job);
  return job.out;
}

// One plane of some elements, at the new points.
static const void *lump(hx_scratch *s, const lumping *l, hx_mode_pair modes, int64_t elements,
                        const void *plane) {
  if (!l->tables) return plane;
  hx_sweep sweep = {.dimension = l->from.dimension, .elements = elements, .in = plane};
  for (int a = 0; a < sweep.dimension; a++) {
    const int k = (modes.out == a + 1) + (modes.in == a + 1);
    sweep.axis[a] =
        a < l->from.axes
            ? (hx_axis){hx_at(l->tables, s->precision, k * TABLE_SIZE), l->points, .nodes = l->from.points}
            : (hx_axis){hx_at(l->tables, s->precision, (MAX_DERIVATIVES + 1) * TABLE_SIZE + k), 1,
                        .nodes = 1};
  }
  sweep.out = hx_take(s, elements * hx_power(l->points, l->from.axes));
  hx_compose_sweep(*s, &sweep);
  return l->is_refined ? sort_into_cells(s, l, elements, sweep.out) : sweep.out;
}

static void store_batch(hx_scratch s, hx_term *coarser, const hx_term *term, const lumping *l, hx_batch batch,
                        double scale) {
  const hx_factors factors = hx_term_factors(&s, term, batch);
  const int64_t size = hx_power(l->points, l->from.axes), columns = term->side[HX_IN].rows;
  for (int64_t n = 0; n < entries_of(term); n++) {
    if (term->planes[n] < 0) continue;
    const hx_mode_pair modes = {mode_of(&term->side[HX_OUT], (int)(n / columns)),
                                mode_of(&term->side[HX_IN], (int)(n % columns))};
    if (coarser->physics.pattern && modes.out > modes.in && modes.in > 0)
      continue; // its mirror has the plane
    hx_scratch own = s;
    const void *plane = hx_at(factors.planes, s.precision, term->planes[n] * factors.stride);
    const void *lumped = lump(&own, l, modes, batch.count, plane);
    HX_RUN(s.device, HX_F32, convert,
           &(hx_convert_job){.length = batch.count * size,
                             .scale = scale,
                             .in_is_double = s.precision == HX_F64,
                             .out_is_double = coarser->precision == HX_F64,
                             .in = lumped,
                             .out = hx_at(coarser->factors, coarser->precision,
                                          (coarser->planes[n] * term->elements + batch.first) * size)});
  }
}

static int64_t batch_size(const hx_term *term, int64_t new_points) {
  const int64_t points = new_points > term->points ? new_points : term->points;
  return points > hx_factors_size(term) ? points : hx_factors_size(term);
}

static void store(hx_term *coarser, const hx_term *term, bool is_refined, double scale) {
  hx_arena arena = {.device = term->object.context->device}; // its own, so that none of it stays
  hx_scratch s = hx_scratch_of(&arena, term->precision);
  const rule own = rule_of(coarser, 0);
  lumping l = {rule_of(term, own.dimension), .is_refined = is_refined};
  const shares from = shares_of_points(&l.from),
               to = is_refined ? shares_of_corners(l.from.nodes) : shares_of_points(&own);
  l.points = to.count;
  if (!keeps_points(term, own.nodes, is_refined)) l.tables = make_tables(&s, &from, &to);
  HX_EACH_BATCH (batch, s.device, term->elements, batch_size(term, hx_power(l.points, own.axes)))
    store_batch(s, coarser, term, &l, batch, scale);
  hx_device_release(s.device, l.tables);
  hx_arena_clear(&arena);
}

void hx_term_follow(hx_term *coarser, const hx_term *term, bool is_refined, double scale) {
  coarser->version++;
  coarser->physics.diffusion = scale * term->physics.diffusion;
  coarser->physics.mass = scale * term->physics.mass;
  if (!coarser->formulas[HX_TO_APPLY] && !coarser->multilinear) store(coarser, term, is_refined, scale);
}

// ---- Totals

static void add_batch(hx_scratch s, hx_term *term, int count, const hx_mode_pair pairs[], hx_batch batch,
                      const void *ones, void *totals) {
  const hx_factors factors = hx_term_factors(&s, term, batch);
  hx_sweep sweep = {.dimension = basis_of(term)->dimension, .add = true, .elements = batch.count};
  for (int a = 0; a < sweep.dimension; a++)
    sweep.axis[a] = (hx_axis){ones, 1, .nodes = basis_of(term)->points};
  for (int c = 0; c < (term->shared ? 1 : term->side[HX_OUT].components); c++)
    for (int n = 0; n < count; n++) {
      const int plane = hx_block_plane(hx_block_of(term, c, c), pairs[n].out, pairs[n].in);
      if (plane < 0) continue;
      sweep.in = hx_at(factors.planes, s.precision, plane * factors.stride);
      sweep.out = hx_at(totals, s.precision, n * term->elements + batch.first);
      hx_compose_sweep(s, &sweep);
    }
}

const double *hx_term_totals(hx_term *term, int count, const hx_mode_pair pairs[]) {
  hx_context *context = term->object.context;
  hx_arena arena = {.device = context->device};
  hx_scratch s = hx_scratch_of(&arena, term->precision);
  const int64_t length = count * term->elements;
  void *ones = hx_take(&s, HX_MAX_POINTS), *totals = hx_take(&s, length);
  void *doubles = hx_take_bytes(&s, length * (int64_t)sizeof(double));
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, HX_MAX_POINTS, 1, .out = ones});
  HX_RUN(s.device, s.precision, map, &(hx_map_job){HX_MAP_COPY, length, .out = totals});
  HX_EACH_BATCH (batch, s.device, term->elements, batch_size(term, 0))
    add_batch(s, term, count, pairs, batch, ones, totals);
  HX_RUN(s.device, HX_F32, convert,
         &(hx_convert_job){length, 1, s.precision == HX_F64, true, totals, doubles});
  double *host = hx_call_allocate(context->call, length, sizeof *host);
  hx_device_copy(s.device, HX_TO_HOST, host, doubles, (size_t)length * sizeof *host);
  hx_arena_clear(&arena);
  return hx_ok(&context->report) ? host : NULL;
}
