// Operators with the caller's own D, their sums, and assembly.
#include "cases.h"

enum { TENSOR = 0, NO_BASIS = -1 };

typedef struct {
  int basis; // TENSOR, NO_BASIS, or the modes of a dense one
  int nodes; // in each direction of a tensor basis; 0 for a side that is the other one
  unsigned modes;
  int components;
  orientation orientation;
} side_shape;

typedef enum { FULL, SYMMETRIC, SPARSE, HELMHOLTZ } coupling; // the last is the built-in operator

typedef struct {
  hx_precision precision;
  int dimension, points;
  coupling coupling;
  bool shared;
  side_shape in, out;
  enum { AT_RANDOM, MESH, MESH_WITH_TWINS } numbering; // on a mesh, both sides have the same offsets
} problem;

static const problem first_problems[] = {
    {HX_F64, 3, 5, HELMHOLTZ, true, .in = {TENSOR, 4, 0xF, 1, UNORIENTED}},
    {HX_F32, 1, 47, FULL, false, .in = {6, 20, 0x3B, 2, SIGNED_TRIDIAGONAL}, .out = {3, 35, 0x7, 1, SIGNED}},
    {HX_F32, 2, 4, SPARSE, false, .in = {TENSOR, 3, 0x7, 2, TRIDIAGONAL},
     .out = {TENSOR, 2, 0x5, 3, UNORIENTED}},
    {HX_F64, 1, 64, SYMMETRIC, true, .in = {3, 27, 0x7, 2, TRIDIAGONAL}},
    {HX_F64, 3, 3, SYMMETRIC, true, .in = {TENSOR, 2, 0xE, 3, UNORIENTED}},
    {HX_F32, 3, 2, FULL, false, .in = {TENSOR, 3, 0xF, 1, SIGNED}, .out = {NO_BASIS, 2, 0x1, 2, UNORIENTED}},
    {HX_F64, 2, 3, SPARSE, false, .in = {2, 70, 0x3, 1, UNORIENTED}, .out = {TENSOR, 3, 0x3, 2, TRIDIAGONAL}},
    {HX_F64, 1, 5, SPARSE, false, .in = {TENSOR, 4, 0x3, 2, SIGNED}},
    {HX_F64, 2, 8, FULL, false, .in = {TENSOR, 16, 0x6, 1, UNORIENTED}}};

// Square ones whose diagonals do not factorise. All but one have dense tables, whose sums have up to two
// cuts.
static const problem dense_problems[] = {
    {HX_F64, 1, 46, SYMMETRIC, false, {3, 35, 0x7, 1, UNORIENTED}, .numbering = MESH},
    {HX_F32, 1, 14, SPARSE, false, {6, 20, 0x3F, 1, SIGNED_TRIDIAGONAL}, .numbering = MESH_WITH_TWINS},
    {HX_F64, 2, 3, FULL, false, {TENSOR, 3, 0x7, 1, TRIDIAGONAL}, .numbering = MESH_WITH_TWINS},
    {HX_F32, 1, 11, FULL, false, {2, 11, 0x3, 3, UNORIENTED}, {NO_BASIS, 11, 0x1, 3, TRIDIAGONAL}, MESH},
    {HX_F64, 1, 70, SPARSE, false, {5, 7, 0x1B, 2, TRIDIAGONAL}, .numbering = MESH},
    {HX_F32, 1, 5, FULL, true, {2, 131, 0x3, 2, SIGNED}, .numbering = MESH},
    {HX_F64, 1, 9, FULL, false, {3, 10, 0x5, 2, TRIDIAGONAL}, {4, 10, 0xE, 2, SIGNED}, MESH_WITH_TWINS}};

static side_shape draw_side_shape(const trial *t, const char *name, const problem *p, bool dense) {
  side_shape side = {.basis = dense ? of_shape(t, name, 1, 7) : TENSOR,
                     .components = (int[]){1, 1, 1, 2, 3}[of_shape(t, name, 0, 49) / 10],
                     .orientation =
                         (orientation)(of_shape(t, name, 0, 7) & of_shape(t, "orientation", 0, 7) & 3)};
  side.nodes = of_shape(t, name, 1, dense ? 150 : p->dimension == 3 ? 7 : HX_MAX_NODES);
  const int offered = dense ? side.basis : 1 + p->dimension;
  side.modes = (unsigned)of_shape(t, name, 1, (1 << offered) - 1);
  return side;
}

static problem draw_problem(const trial *t) {
  if (t->shape < COUNT(first_problems)) return first_problems[t->shape];
  const bool dense = t->shape % 3 == 0;
  problem p = {(hx_precision)of_shape(t, "precision", 0, 1), dense ? 1 : (int[]){3, 3, 3, 2, 1}[t->shape % 5],
               .coupling = (coupling)of_shape(t, "coupling", FULL, dense ? SPARSE : HELMHOLTZ),
               .shared = of_shape(t, "shared", 0, 1)};
  p.points = of_shape(t, "points", 1, dense ? 100 : p.dimension == 3 ? 9 : HX_MAX_POINTS);
  p.in = draw_side_shape(t, "in", &p, dense);
  if (p.coupling == HELMHOLTZ && p.in.nodes == 1) p.in.nodes = 2;
  if (p.coupling == SYMMETRIC || p.coupling == HELMHOLTZ || of_shape(t, "square", 0, 1)) return p;
  p.out = draw_side_shape(t, "out", &p, dense);
  if (p.shared) p.out.components = p.in.components;
  return p;
}

static int element_nodes(const problem *p, const side_shape *side) {
  return side->basis > 0 ? side->nodes : power(side->nodes, p->dimension);
}

// The modes are listed in descending order.
static hx_side make_side(trial *t, const problem *p, const side_shape *shape, int64_t elements) {
  const int points = power(p->points, p->dimension), nodes = element_nodes(p, shape);
  describe(t, "; %s, modes %#x, ",
           shape->basis > 0 ? "dense"
           : shape->basis   ? "no basis"
                            : "tensor",
           shape->modes);
  int *list = scratch(t, HX_MAX_DENSE_MODES, sizeof *list);
  const laid_out offsets = p->numbering == AT_RANDOM
                               ? draw_offsets(t, elements, nodes, shape->components, shape->orientation)
                               : draw_mesh_offsets(t, elements, nodes, shape->components, shape->orientation,
                                                   p->numbering == MESH_WITH_TWINS);
  hx_side side = {offsets.restriction, .components = shape->components, .mode_list = list};
  for (int mode = HX_MAX_DENSE_MODES - 1; mode >= 0; mode--)
    if (shape->modes >> mode & 1) list[side.modes++] = mode;
  if (shape->basis > 0) {
    const double *tables = draw_values(t, "B", (int64_t)shape->basis * points * nodes, DATA_PLAIN);
    must(t, hx_basis_dense(t->context, &(hx_dense_tables){shape->basis, points, nodes, tables}, &side.basis));
  } else if (shape->basis == TENSOR) {
    const hx_lagrange_options options = {p->dimension, shape->nodes, .points = p->points};
    must(t, hx_basis_lagrange(t->context, &options, &side.basis));
  }
  own(t, side.basis);
  if (p->numbering == AT_RANDOM) t->case_seed += 1000; // the next side gets other draws
  return side;
}

static const bool *draw_mask(trial *t, int64_t length) {
  bool *mask = scratch(t, length, sizeof *mask);
  for (int64_t i = 0; i < length; i++) mask[i] = of_entry(t, "mask", i, 0, 4) == 0;
  return mask;
}

static hx_operator *make_helmholtz(trial *t, const problem *p, int cost, bool masked) {
  const space_shape shape = {{p->dimension, p->in.nodes, .points = p->points}, 1, p->in.components, GRID};
  hx_space *space = draw_space(t, &shape, cost / element_nodes(p, &p->in) + 1);
  const hx_helmholtz_options options = {
      0.7, t->shape % 2 ? 0 : 1.3,
      .mask = masked ? draw_mask(t, p->in.components * hx_space_nodes(space)) : NULL,
      .components = p->in.components, .precision = p->precision};
  hx_operator *op = NULL;
  must(t, hx_operator_helmholtz(space, &options, &op));
  return own(t, op);
}

// D has planes [element][point], or is [element][point][plane].
static void draw_factors(trial *t, const problem *p, int64_t elements, hx_operator_options *o) {
  const int rows = o->out.modes * (p->shared ? 1 : o->out.components);
  const int entries = rows * o->in.modes * (p->shared ? 1 : o->in.components);
  const int planes = p->coupling == SYMMETRIC ? rows * (rows + 1) / 2 : entries;
  o->shared = p->shared;
  o->symmetric = p->coupling == SYMMETRIC;
  if (p->coupling == SPARSE) {
    int *plane = scratch(t, entries, sizeof *plane);
    for (int n = 1; n < entries; n++) plane[n] = (n * 5 + t->shape) % 3 ? n * 7 % planes : -1;
    o->planes = plane;
  }
  if (!t->variant.packed) {
    o->plane_stride = 1;
    o->point_stride = planes;
  }
  o->factors = input(t, "factors", planes * elements * power(p->points, p->dimension));
}

// With `terms` 2, a sum of two operators on the same sides. A square one may be masked.
static hx_operator *make_operator(trial *t, const problem *p, int terms, bool masked) {
  const side_shape *out = p->out.nodes ? &p->out : &p->in;
  const int cost = element_nodes(p, &p->in) * element_nodes(p, out) * p->in.components * out->components / 8 +
                   power(p->points, p->dimension) * 4;
  t->precision = p->precision;
  describe(t, "%s%s, ", (const char *[]){"full", "symmetric", "sparse", "Helmholtz"}[p->coupling],
           p->shared ? ", shared" : "");
  if (p->coupling == HELMHOLTZ) return make_helmholtz(t, p, cost, masked);

  describe(t, "%dD, %d points", p->dimension, p->points);
  const int64_t elements = draw_elements(t, p->numbering == AT_RANDOM ? cost : cost / 8);
  hx_operator_options options = {.in = make_side(t, p, &p->in, elements)};
  options.out = p->out.nodes ? make_side(t, p, &p->out, elements) : options.in;
  if (masked && !p->out.nodes)
    options.mask = draw_mask(t, p->in.components * hx_restriction_length(options.in.restriction));
  hx_operator *term[2] = {NULL, NULL}, *sum = NULL;
  for (int n = 0; n < terms; n++, t->case_seed += 1000) {
    draw_factors(t, p, elements, &options);
    must(t, hx_operator_create(t->context, &options, &term[n]));
    own(t, term[n]);
  }
  if (terms == 1) return term[0];
  must(t, hx_operator_sum(t->context, terms, term, &sum));
  return own(t, sum);
}

void own_operator_case(trial *t) {
  t->shape++; // the first problem is built in
  const problem p = draw_problem(t);
  hx_operator *op = make_operator(t, &p, of_case(t, "terms", 1, 2), t->shape % 2);
  const int64_t rows = hx_operator_rows(op), columns = hx_operator_columns(op);
  const hx_action add = (hx_action)of_case(t, "add", HX_APPLY, HX_ADD);
  must(t, hx_operator_act(op, add, input(t, "u", columns), output(t, "Au", rows)));
  must(t, hx_operator_act(op, HX_TRANSPOSE + add, input(t, "v", rows), output(t, "A'v", columns)));
  if (!p.out.nodes) must(t, hx_operator_diagonal(op, output(t, "diagonal", rows)));
}

// Later rounds take them in the other precision.
static hx_operator *make_dense_operator(trial *t) {
  problem p = dense_problems[t->shape % COUNT(dense_problems)];
  if (t->shape / COUNT(dense_problems) % 2) p.precision = p.precision == HX_F64 ? HX_F32 : HX_F64;
  return make_operator(t, &p, 1, t->shape % 2);
}

void dense_operator_case(trial *t) {
  hx_operator *op = make_dense_operator(t);
  const int64_t rows = hx_operator_rows(op);
  const hx_action add = (hx_action)of_case(t, "add", HX_APPLY, HX_ADD);
  pin_strategy(t);
  must(t, hx_operator_act(op, HX_TRANSPOSE + add, input(t, "v", rows), output(t, "A'v", rows)));
  must(t, hx_operator_act(op, add, input(t, "u", rows), output(t, "Au", rows)));
  note_strategy(t);
}

void dense_diagonal_case(trial *t) {
  hx_operator *op = make_dense_operator(t);
  hx_vector *diagonal = output(t, "diagonal", hx_operator_rows(op));
  pin_strategy(t);
  must(t, hx_operator_diagonal(op, diagonal));
  note_strategy(t);
}

void coo_case(trial *t) {
  const problem p = draw_problem(t);
  hx_operator *op = make_operator(t, &p, 1, false);
  const int64_t elements = hx_operator_elements(op), first = t->variant.packed ? 0 : elements / 3;
  hx_vector *values = output(t, "values", hx_coo_entries(op, first, elements - first));
  pin_strategy(t);
  must(t, hx_coo_values(op, first, elements - first, values));
  note_strategy(t);
}

// Room for 64-bit indices in the variant's memory.
static hx_vector *index_array(trial *t, int64_t length) {
  hx_vector *array = NULL;
  must(t, t->variant.staged ? hx_vector_borrow(t->context, HX_F64, length, HX_HOST,
                                               scratch(t, length, sizeof(double)), &array)
                            : hx_vector_create(t->context, HX_F64, length, &array));
  return own(t, array);
}

static void record_indices(trial *t, const char *name, hx_index_type type, const hx_vector *array) {
  const int64_t length = hx_vector_length(array);
  void *indices = scratch(t, length, sizeof(int64_t));
  double *values = scratch(t, length, sizeof *values);
  must(t, hx_vector_read(array, indices));
  for (int64_t i = 0; i < length; i++)
    values[i] = (double)(type == HX_INT32 ? ((const int32_t *)indices)[i] : ((const int64_t *)indices)[i]);
  place(t, name, length, values, (placement){HX_F64, .staged = true, .is_output = true});
}

void csr_case(trial *t) {
  const problem p = draw_problem(t);
  hx_operator *op = make_operator(t, &p, of_case(t, "terms", 1, 2), of_case(t, "masked", 0, 1));
  hx_csr *csr = NULL;
  must(t, hx_csr_create(op, &csr));
  own(t, csr);
  must(t, hx_csr_values(csr, output(t, "values", hx_csr_entries(csr))));
  const hx_index_type type = (hx_index_type)of_case(t, "type", HX_INT64, HX_INT32);
  hx_vector *starts = index_array(t, hx_operator_rows(op) + 1),
            *columns = index_array(t, hx_csr_entries(csr));
  must(t,
       hx_csr_indices(csr, type, hx_vector_memory(starts), hx_vector_data(starts), hx_vector_data(columns)));
  record_indices(t, "row_starts", type, starts);
  record_indices(t, "columns", type, columns);
}
