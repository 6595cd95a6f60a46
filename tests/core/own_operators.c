// Operators with the caller's own D, against their definition in higher precision.
#include "matrices.h"

enum { ELEMENTS = 3, SIGNS = 1, BAND = 2 };
typedef enum { TENSOR, DIRECT, DENSE, NO_BASIS } basis_kind;

// A side, and each factor of it as plain arrays.
typedef struct {
  hx_side side;
  hx_restriction_options numbering;
  int points;
  double *tables; // [basis's mode][point][node]
} model;

static double *tensor_tables(const hx_basis *basis, int points, int nodes) {
  const hx_basis_tables t = tables_of(basis);
  double *tables = zeroed((1 + t.dimension) * points * nodes, sizeof *tables), *next = tables;
  for (int mode = 0; mode <= t.dimension; mode++)
    for (int n = 0; n < points * nodes; n++, next++) {
      *next = 1;
      for (int axis = 0, q = n / nodes, i = n % nodes; axis < t.dimension;
           axis++, q /= t.points, i /= t.nodes)
        *next *= (mode == axis + 1 ? t.derivative : t.interpolation)[q % t.points * t.nodes + i % t.nodes];
    }
  return tables;
}

typedef struct {
  basis_kind kind;
  int dimension, P, Q, components, orientation;
  int length; // of a component; 0 for offsets that repeat in no element
  bool interlaced;
} recipe;

static hx_restriction_options draw_numbering(recipe r, int nodes) {
  const int entries = ELEMENTS * nodes, length = r.length ? r.length : 2 * nodes + 1;
  int32_t *offsets = zeroed(entries, sizeof *offsets);
  bool *signs = zeroed(entries, sizeof *signs);
  int8_t *band = zeroed(3 * entries, sizeof *band);
  for (int i = 0; i < entries; i++) {
    const int node = r.length ? (int)(random_bits() % (unsigned)length) : i / nodes * (nodes / 2) + i % nodes;
    offsets[i] = node * (r.interlaced ? r.components : 1);
    signs[i] = random_bits() >> 63;
  }
  for (int i = 0; i < 3 * entries; i++) band[i] = (int8_t)((int)(random_bits() % 5) - 2);
  return (hx_restriction_options){ELEMENTS,
                                  nodes,
                                  offsets,
                                  .length = length * r.components,
                                  .component_stride = r.interlaced ? 1 : length,
                                  .components = r.components,
                                  .signs = r.orientation & SIGNS ? signs : NULL,
                                  .tridiagonal = r.orientation & BAND ? band : NULL};
}

static model draw_model(recipe r) {
  const int points = power(r.Q, r.dimension), nodes = r.kind == NO_BASIS ? points : power(r.P, r.dimension);
  model m = {.numbering = draw_numbering(r, nodes), .points = points};
  m.side = (hx_side){restriction_of(m.numbering), .components = r.components};
  if (r.kind == NO_BASIS) {
    m.side.modes = 1;
    m.tables = zeroed(points * points, sizeof *m.tables);
    for (int q = 0; q < points; q++) m.tables[q * points + q] = 1;
  } else if (r.kind == DENSE) {
    static const int some[] = {4, 0, 5, 2};
    m.tables = random_reals(6 * points * nodes);
    m.side.basis = dense_basis((hx_dense_tables){6, points, nodes, m.tables});
    m.side.modes = COUNT(some);
    m.side.mode_list = some;
  } else {
    m.side.basis = lagrange((hx_lagrange_options){
        r.dimension, r.P, r.Q, .gradient = r.kind == DIRECT ? HX_GRADIENT_DIRECT : HX_GRADIENT_DEFAULT});
    m.side.modes = 1 + r.dimension;
    m.tables = tensor_tables(m.side.basis, points, nodes);
  }
  return m;
}

// B S T E for one element and point: [mode][component] by the vector's entries.
static matrix evaluation(const model *m, int element, int point) {
  const hx_restriction_options *r = &m->numbering;
  const int nodes = (int)r->element_nodes;
  const matrix b = zero_matrix(m->side.modes * r->components, r->length);
  for (int row = 0; row < b.rows; row++)
    for (int l = 0; l < nodes; l++)
      for (int k = l > 0 ? l - 1 : 0; k <= l + 1 && k < nodes; k++) {
        const int mode = m->side.mode_list ? m->side.mode_list[row / r->components] : row / r->components;
        const int t = r->tridiagonal ? r->tridiagonal[3 * (element * nodes + l) + 1 + k - l] : k == l;
        const int sign = r->signs && r->signs[element * nodes + l] ? -1 : 1;
        *entry(b, row, r->offsets[element * nodes + k] + row % r->components * r->component_stride) +=
            (wide)m->tables[(mode * m->points + point) * nodes + l] * sign * t;
      }
  return b;
}

// The operator of a full D, [column][row][element][point].
static matrix by_definition(const model *in, const model *out, const hx_vector *d) {
  const matrix a = zero_matrix(out->numbering.length, in->numbering.length);
  for (int n = 0; n < ELEMENTS * in->points; n++) {
    const matrix u = evaluation(in, n / in->points, n % in->points),
                 v = evaluation(out, n / in->points, n % in->points);
    for (int row = 0; row < v.rows; row++)
      for (int64_t j = 0; j < a.columns; j++) {
        wide du = 0;
        for (int column = 0; column < u.rows; column++)
          du += (wide)at(d, (column * v.rows + row) * ELEMENTS * in->points + n) * *entry(u, column, j);
        for (int64_t i = 0; du != 0 && i < a.rows; i++) *entry(a, i, j) += *entry(v, row, i) * du;
      }
  }
  return a;
}

static int width(const model *m) { return m->side.modes * m->side.components; }

static void check_full(const model *in, const model *out, hx_precision precision) {
  const hx_vector *d = random_vector(precision, width(in) * width(out) * ELEMENTS * in->points);
  hx_operator *op = operator_of((hx_operator_options){in->side, out->side, .factors = d});
  const matrix expected = by_definition(in, out, d);
  assert_matrices_near(from_coo(op, precision), expected, precision);
  assert_is_matrix(op, precision, expected);
}

// The two sides have their own offsets, which repeat within elements, and vectors of one length.
TEST(every_mix_of_orientations) {
  static const basis_kind kinds[][2] = {{TENSOR, DIRECT},     {DENSE, DENSE},     {TENSOR, DENSE},
                                        {DENSE, TENSOR},      {NO_BASIS, TENSOR}, {DIRECT, NO_BASIS},
                                        {NO_BASIS, NO_BASIS}, {DENSE, NO_BASIS}};
  for (int n = 0; n < 16 * COUNT(kinds); n++) {
    const model in = draw_model((recipe){kinds[n / 16][0], 2, 3, 3, 2, n % 4, 15, n % 3 == 0});
    const model out = draw_model((recipe){kinds[n / 16][1], 2, 2, 3, 3, n / 4 % 4, 10, n % 5 == 0});
    EACH_PRECISION(precision) check_full(&in, &out, precision);
  }
}

TEST(one_side_serves_both) {
  for (int n = 0; n < 3 * 3 * 4 * 2; n++) {
    const int dimension = 1 + n % 3, P = 5 - dimension;
    const model both = draw_model(
        (recipe){(basis_kind)(n / 3 % 3), dimension, P, P + 1, 2, n / 9 % 4, n < 36 ? 0 : 11, n % 2});
    check_full(&both, &both, n % 5 ? HX_F64 : HX_F32);
  }
}

TEST(rectangular_with_chosen_modes) {
  model in = draw_model((recipe){TENSOR, 3, 3, 2, 1, BAND, 0, false}),
        out = draw_model((recipe){TENSOR, 3, 2, 2, 2, 0, 0, true});
  in.side.modes = 2;
  in.side.mode_list = (const int[]){HX_D_DT, HX_D_DR};
  out.side.modes = 2;
  out.side.mode_list = (const int[]){HX_D_DS, HX_VALUE};
  check_full(&in, &out, HX_F64);
}

TEST(dense_sums_past_one_chain) {
  const model both = draw_model((recipe){DENSE, 1, 140, 67, 1, 0, 150, false});
  check_full(&both, &both, HX_F64);
}

// The full D that a table of planes stands for.
static hx_vector *expand(const model *m, bool shared, const int *planes, const hx_vector *compact) {
  const int n = width(m), c = m->side.components, size = ELEMENTS * m->points;
  hx_vector *full = vector_of(HX_F64, n * n * size, NULL);
  for (int k = 0; k < n * n; k++) {
    const int column = k / n, row = k % n;
    const int plane = !shared                 ? planes[k]
                      : row % c == column % c ? planes[column / c * m->side.modes + row / c]
                                              : -1;
    for (int i = 0; plane >= 0 && i < size; i++) set(full, k * size + i, at(compact, plane * size + i));
  }
  return full;
}

TEST(symmetric_shared_and_sparse_d) {
  for (int n = 0; n < 16; n++) {
    const bool shared = n & 1, symmetric = n & 2;
    const model m = draw_model((recipe){n & 4 ? DENSE : TENSOR, 2, 3, 4, 2, n & 8 ? BAND : 0, 0, false});
    const int rows = shared ? m.side.modes : width(&m);
    int *planes = zeroed(rows * rows, sizeof *planes), count = 0;
    for (int i = 0; i < rows; i++)
      for (int j = symmetric ? i : 0; j < rows; j++) {
        if (symmetric) planes[i * rows + j] = planes[j * rows + i] = count++;
        else planes[i * rows + j] = (int)(random_bits() % 7) - 1, count = 6;
      }
    const hx_vector *d = random_vector(HX_F64, count * ELEMENTS * m.points);
    hx_operator *op = operator_of((hx_operator_options){
        m.side, .factors = d, .shared = shared, .symmetric = symmetric, .planes = symmetric ? NULL : planes});
    const matrix expected = by_definition(&m, &m, expand(&m, shared, planes, d));
    assert_matrices_near(from_coo(op, HX_F64), expected, HX_F64);
    assert_is_matrix(op, HX_F64, expected);
  }
}

TEST(strides_and_new_factors_change_no_bit) {
  const model m = draw_model((recipe){TENSOR, 2, 3, 4, 1, 0, 0, false});
  enum { PLANES = 9, POINTS = 16, ROOM = PLANES + 2 };
  const hx_vector *packed = random_vector(HX_F64, PLANES * ELEMENTS * POINTS);
  hx_vector *strided = random_vector(HX_F64, POINTS * ELEMENTS * ROOM - 2); // [point][element][plane]
  hx_operator *op =
      operator_of((hx_operator_options){m.side, .factors = strided, .plane_stride = 1, .element_stride = ROOM,
                                        .point_stride = ELEMENTS * ROOM});
  for (int i = 0; i < PLANES * ELEMENTS * POINTS; i++)
    set(strided, (i % POINTS * ELEMENTS + i / POINTS % ELEMENTS) * ROOM + i / POINTS / ELEMENTS,
        at(packed, i));
  ok(hx_operator_set_factors(op, strided));
  assert_same(coo_values(op, HX_F64),
              coo_values(operator_of((hx_operator_options){m.side, .factors = packed}), HX_F64));
}

// Packed, with gaps between the planes, and by element; full, and with a built-in pattern in and out of
// order.
TEST(borrowed_factors_are_read_in_place_with_the_same_bits) {
  enum { PLANES = 9, POINTS = 16, LENGTH = (PLANES + 1) * ELEMENTS * POINTS };
  static const int in_order[] = {-1, -1, -1, -1, 0, 1, -1, 1, 2},
                   reversed[] = {-1, -1, -1, -1, 8, 4, -1, 4, 1};
  static const int *const planes[] = {NULL, in_order, reversed};
  static const int64_t strides[][2] = {{0, 0}, {ELEMENTS * POINTS + 5, POINTS}, {POINTS, PLANES * POINTS}};
  const model m = draw_model((recipe){TENSOR, 2, 3, 4, 1, 0, 0, false});
  const hx_vector *u = random_vector(HX_F64, m.numbering.length);
  for (int n = 0; n < 9; n++) {
    hx_vector *d = random_vector(HX_F64, LENGTH), *other = random_vector(HX_F64, LENGTH);
    hx_operator_options options = {m.side, .factors = d, .plane_stride = strides[n % 3][0],
                                   .element_stride = strides[n % 3][1], .planes = planes[n / 3]};
    hx_operator *copying = operator_of(options);
    options.borrow = true;
    hx_operator *borrowing = operator_of(options);
    for (int round = 0; round < 2; round++) {
      for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE; action += HX_TRANSPOSE - HX_APPLY)
        assert_same(act(borrowing, action, u), act(copying, action, u));
      assert_same(coo_values(borrowing, HX_F64), coo_values(copying, HX_F64));
      ok(hx_operator_set_factors(copying, other));
      ok(hx_operator_set_factors(borrowing, other));
    }
    ok(hx_vector_fill(other, 0));
    assert_true(inner(act(borrowing, HX_APPLY, u), u) == 0 && inner(act(copying, HX_APPLY, u), u) != 0);
    hx_vector *within = NULL;
    ok(hx_vector_view(other, 0, m.numbering.length, &within));
    assert_int_equal(hx_operator_apply(borrowing, u, within), HX_ERROR_ARGUMENT);
    hx_release(within);
  }
}

// A D of a built-in pattern takes the built-in operator's path. With the symmetric entries in planes of their
// own it takes the general one.
TEST(a_built_in_pattern_changes_no_bit) {
  static const int modes[] = {HX_D_DS, HX_VALUE, HX_D_DR};
  static const int helmholtz_planes[] = {0, -1, 1, -1, 2, -1, 1, -1, 3},
                   apart[] = {0, -1, 1, -1, 2, -1, 4, -1, 3};
  for (basis_kind kind = TENSOR; kind <= DIRECT; kind++) {
    model m = draw_model((recipe){kind, 2, 3, 4, 2, 0, 0, false});
    m.side.mode_list = modes;
    hx_vector *d = random_vector(HX_F64, 5 * ELEMENTS * m.points);
    ok(hx_vector_copy(part_of(d, 1, 5), part_of(d, 4, 5)));
    hx_operator *fast =
        operator_of((hx_operator_options){m.side, .factors = d, .shared = true, .planes = helmholtz_planes});
    hx_operator *general =
        operator_of((hx_operator_options){m.side, .factors = d, .shared = true, .planes = apart});
    const hx_vector *u = random_vector(HX_F64, m.numbering.length);
    assert_same(act(fast, HX_APPLY, u), act(general, HX_APPLY, u));
    assert_is_matrix(fast, HX_F64, by_definition(&m, &m, expand(&m, true, helmholtz_planes, d)));
  }
}

TEST(an_oriented_restriction_by_itself) {
  for (int orientation = 1; orientation < 4; orientation++) {
    const model m = draw_model((recipe){NO_BASIS, 1, 5, 5, 2, orientation, 7, true});
    const hx_vector *u = random_vector(HX_F64, 14), *v = random_vector(HX_F64, 2 * ELEMENTS * 5);
    hx_vector *local = copy_of(v), *shared = copy_of(u);
    ok(hx_restriction_gather(m.side.restriction, u, local));
    for (int n = 0; n < 2 * ELEMENTS * 5; n++) {
      const matrix b = evaluation(&m, n / 5 % ELEMENTS, n % 5);
      wide sum = 0;
      for (int j = 0; j < 14; j++) sum += *entry(b, n / 5 / ELEMENTS, j) * (wide)at(u, j);
      assert_near(at(local, n), sum, 1e-15);
    }
    ok(hx_restriction_scatter(m.side.restriction, v, shared));
    assert_near(inner(shared, u), inner(v, local), 1e-14);
  }
}

TEST(a_dense_basis_by_itself) {
  enum { MODES = 3, POINTS = 50, NODES = 131, LINES = 2 * ELEMENTS };
  const double *tables = random_reals(MODES * POINTS * NODES);
  hx_basis *basis = dense_basis((hx_dense_tables){MODES, POINTS, NODES, tables});
  const hx_vector *u = random_vector(HX_F64, LINES * NODES),
                  *v = random_vector(HX_F64, MODES * LINES * POINTS);
  hx_vector *bu = copy_of(v), *sum = copy_of(u);
  ok(hx_basis_interpolate(basis, &(hx_basis_apply_options){ELEMENTS, .components = 2}, u, bu));
  for (int n = 0; n < MODES * LINES * POINTS; n++) { // the two chains, to the bit
    double chain[2] = {0, 0};
    for (int i = 0; i < NODES; i++)
      chain[i / 128] = fma(tables[(n / POINTS / LINES * POINTS + n % POINTS) * NODES + i],
                           at(u, n / POINTS % LINES * NODES + i), chain[i / 128]);
    assert_bits(at(bu, n), chain[0] + chain[1]);
  }
  ok(hx_basis_interpolate(basis, &(hx_basis_apply_options){ELEMENTS, 2, .action = HX_TRANSPOSE_ADD}, v, sum));
  assert_near(inner(sum, u), inner(u, u) + inner(v, bu), 1e-12);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(every_mix_of_orientations),
                                     ENTRY(one_side_serves_both),
                                     ENTRY(rectangular_with_chosen_modes),
                                     ENTRY(dense_sums_past_one_chain),
                                     ENTRY(symmetric_shared_and_sparse_d),
                                     ENTRY(strides_and_new_factors_change_no_bit),
                                     ENTRY(borrowed_factors_are_read_in_place_with_the_same_bits),
                                     ENTRY(a_built_in_pattern_changes_no_bit),
                                     ENTRY(an_oriented_restriction_by_itself),
                                     ENTRY(a_dense_basis_by_itself)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
