// The layouts and orders of COO and CSR, for built-in operators and sums too; and what they refuse.
#include "matrices.h"

// One element and one point. The input has three nodes and two components, interlaced; the output has two
// nodes and two components, end to end.
//
//     B_in = (1 2 3), its third node negated, T_in = (1 1 0; 0 2 0; 0 -1 1):   (1 2 -3) T_in = (1 8 -3)
//     B_out = (1 10), its second node negated:                                 (1 -10)
//
// So the block of (comp_in, comp_out) is D[comp_in][comp_out] (1 -10)' (1 8 -3).
static hx_operator *paper_operator(void) {
  static const int32_t columns[] = {4, 0, 2}, rows[] = {1, 0};
  static const int8_t band[] = {99, 1, 1, 0, 2, 0, -1, 1, 99};
  const hx_restriction_options in = {1,
                                     3,
                                     columns,
                                     .component_stride = 1,
                                     .components = 2,
                                     .signs = (const bool[]){false, false, true},
                                     .tridiagonal = band};
  const hx_restriction_options out = {1, 2, rows, .components = 2, .signs = (const bool[]){false, true}};
  return operator_of((hx_operator_options){
      {restriction_of(in), .basis = dense_basis((hx_dense_tables){1, 1, 3, (const double[]){1, 2, 3}})},
      {restriction_of(out), .basis = dense_basis((hx_dense_tables){1, 1, 2, (const double[]){1, 10}})},
      .factors = vector_of(HX_F64, 4, (const double[]){1, 2, 5, 7})});
}

TEST(a_rectangular_case_worked_on_paper) {
  static const double values[] = {1, 8,  -3,  -10, -80,  30,  2, 16, -6,  -20, -160, 60,
                                  5, 40, -15, -50, -400, 150, 7, 56, -21, -70, -560, 210};
  static const int64_t rows[] = {1, 1, 1, 0, 0, 0, 3, 3, 3, 2, 2, 2, 1, 1, 1, 0, 0, 0, 3, 3, 3, 2, 2, 2};
  static const int64_t columns[] = {4, 0, 2, 4, 0, 2, 4, 0, 2, 4, 0, 2, 5, 1, 3, 5, 1, 3, 5, 1, 3, 5, 1, 3};
  hx_operator *op = paper_operator();
  int64_t got_rows[24], got_columns[24];
  assert_same(coo_values(op, HX_F64), vector_of(HX_F64, 24, values));
  ok(hx_coo_indices(op, 0, 1, HX_INT64, HX_HOST, got_rows, got_columns));
  assert_memory_equal(got_rows, rows, sizeof rows);
  assert_memory_equal(got_columns, columns, sizeof columns);

  static const double by_rows[] = {-80,  -400, 30, 150, -10, -50, 8,  40, -3, -15, 1, 5,
                                   -160, -560, 60, 210, -20, -70, 16, 56, -6, -21, 2, 7};
  hx_csr *csr = csr_of(op);
  hx_vector *got = vector_of(HX_F64, 24, NULL);
  ok(hx_csr_values(csr, got));
  ok(hx_csr_indices(csr, HX_INT64, HX_HOST, got_rows, got_columns));
  assert_same(got, vector_of(HX_F64, 24, by_rows));
  assert_memory_equal(got_rows, ((const int64_t[]){0, 6, 12, 18, 24}), 5 * sizeof(int64_t));
  for (int k = 0; k < 24; k++) assert_int_equal(got_columns[k], k % 6);
}

static matrix by_columns(hx_operator *op, hx_precision precision) {
  const matrix a = zero_matrix(hx_operator_rows(op), hx_operator_rows(op));
  for (int64_t j = 0; j < a.columns; j++) {
    hx_vector *unit = vector_of(precision, a.columns, NULL);
    set(unit, j, 1);
    const hx_vector *column = act(op, HX_APPLY, unit);
    for (int64_t i = 0; i < a.rows; i++) *entry(a, i, j) = (wide)at(column, i);
  }
  return a;
}

static hx_operator *convection(hx_space *space, hx_precision precision, int components, const bool *mask) {
  const int d = tables_of(hx_space_basis(space)).dimension;
  const hx_convection_options options = {random_vector(precision, d * hx_space_nodes(space)), .mask = mask,
                                         .components = components};
  hx_operator *op = NULL;
  ok(hx_operator_convection(space, &options, &op));
  return keep(op);
}

TEST(built_in_operators) {
  for (int n = 0; n < 12; n++) {
    const int d = 1 + n % 3, components = 1 + n / 3 % 2;
    const hx_precision precision = n % 4 == 3 ? HX_F32 : HX_F64;
    const hx_box_options box = {.cells = {3, d > 1 ? 2 : 0, d > 2 ? 1 : 0}, .order = 1 + n % 2, .warp = 0.3};
    hx_space *space =
        box_space(box, (hx_space_options){.degree = 5 - d, .quadrature = (hx_quadrature)(n / 6)});
    hx_operator *const operators[] = {
        helmholtz(space, (hx_helmholtz_options){.mass = 2, .components = components, .precision = precision}),
        helmholtz(space, (hx_helmholtz_options){0.5, 3, .components = components, .precision = precision}),
        convection(space, precision, components, NULL)};
    for (int k = 0; k < COUNT(operators); k++) {
      const matrix expected = by_columns(operators[k], precision);
      assert_matrices_near(from_coo(operators[k], precision), expected, precision);
      assert_is_matrix(operators[k], precision, expected);
    }
  }
}

// Its matrix is S A S.
TEST(a_built_in_operator_on_a_signed_restriction) {
  static const int32_t offsets[] = {0, 1, 2, 2, 3, 4};
  static const bool signs[] = {false, true, true, true, false, true};
  const hx_geometry_options geometry = {.coordinates = (const double[]){0, 1, 1, 3}};
  matrix a[2];
  for (int n = 0; n < 2; n++) {
    hx_space *space = NULL;
    ok(hx_space_from_arrays(
        restriction_of((hx_restriction_options){2, 3, offsets, .signs = n ? signs : NULL}),
        lagrange((hx_lagrange_options){1, .nodes = 3}), &geometry, &space));
    hx_operator *op = helmholtz(keep(space), (hx_helmholtz_options){.diffusion = 1, .mass = 1});
    a[n] = by_columns(op, HX_F64);
    assert_is_matrix(op, HX_F64, a[n]);
  }
  static const int sign[] = {1, -1, -1, 1, -1};
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++)
      assert_near(*entry(a[1], i, j), sign[i] * sign[j] * *entry(a[0], i, j), 1e-15);
}

TEST(sums_and_masks) {
  hx_space *space =
      box_space((hx_box_options){.cells = {3, 2}, .warp = 0.3}, (hx_space_options){.degree = 2});
  const int64_t length = 2 * hx_space_nodes(space);
  bool *walls = boundary_of(space, 2), *pin = zeroed(length, sizeof *pin);
  pin[length - 1] = true;
  hx_operator *diffusion =
      helmholtz(space, (hx_helmholtz_options){.diffusion = 1, .mask = walls, .components = 2});
  hx_operator *flow = convection(space, HX_F64, 2, pin);
  const hx_side values = {hx_space_restriction(space), hx_space_basis(space), .components = 2, .modes = 1};
  hx_operator *reaction = operator_of(
      (hx_operator_options){values, .factors = random_vector(HX_F64, 4 * hx_space_points(space))});
  hx_operator *sum = sum_of(reaction, sum_of(diffusion, flow));

  const matrix expected = from_coo(reaction, HX_F64), a = from_coo(diffusion, HX_F64),
               b = from_coo(flow, HX_F64);
  for (int64_t k = 0; k < length * length; k++) expected.entries[k] += a.entries[k] + b.entries[k];
  assert_matrices_near(from_coo(sum, HX_F64), expected, HX_F64);
  int64_t entries = 0;
  for (int64_t i = 0; i < length; i++)
    for (int64_t j = 0; j < length; j++) {
      if (walls[i] || pin[i] || walls[j] || pin[j]) *entry(expected, i, j) = i == j;
      entries += *entry(expected, i, j) != 0;
    }
  assert_is_matrix(sum, HX_F64, expected);
  assert_int_equal(hx_csr_entries(csr_of(sum)), entries);

  hx_vector *u = random_vector(HX_F64, length);
  set(u, length - 1, -0.0);
  assert_bits(at(act(sum, HX_APPLY, u), length - 1), -0.0);
}

TEST(components_that_are_not_coupled_have_no_entries) {
  hx_space *space = box_space((hx_box_options){.cells = {2, 2}}, (hx_space_options){.degree = 1});
  assert_int_equal(
      hx_csr_entries(csr_of(helmholtz(space, (hx_helmholtz_options){.mass = 1, .components = 3}))),
      3 * 7 * 7);
}

TEST(ranges_join_up_across_terms) {
  hx_space *space = box_space((hx_box_options){.cells = {5}, .warp = 0.3}, (hx_space_options){.degree = 2});
  hx_operator *sum = sum_of(helmholtz(space, (hx_helmholtz_options){.mass = 1, .components = 2}),
                            convection(space, HX_F64, 2, NULL));
  enum { SIZE = 4 * 9, ELEMENTS = 10, STEP = 2 };
  const hx_vector *whole = coo_values(sum, HX_F64);
  int64_t rows[ELEMENTS * SIZE], columns[ELEMENTS * SIZE];
  ok(hx_coo_indices(sum, 0, ELEMENTS, HX_INT64, HX_HOST, rows, columns));
  for (int first = 0; first < ELEMENTS; first += STEP) {
    hx_vector *part = vector_of(HX_F64, hx_coo_entries(sum, first, STEP), NULL);
    int32_t some_rows[STEP * SIZE], some_columns[STEP * SIZE];
    ok(hx_coo_values(sum, first, STEP, part));
    ok(hx_coo_indices(sum, first, STEP, HX_INT32, HX_HOST, some_rows, some_columns));
    assert_same(part, part_of(whole, first / STEP, ELEMENTS / STEP));
    for (int k = 0; k < STEP * SIZE; k++)
      assert_true(some_rows[k] == rows[first * SIZE + k] && some_columns[k] == columns[first * SIZE + k]);
  }
  ok(hx_coo_values(sum, ELEMENTS, 0, vector_of(HX_F64, 0, NULL)));
}

// Enough elements for several batches, on so few nodes that each entry has many contributions.
TEST(csr_sums_duplicates_in_coo_order) {
  enum { ELEMENTS = 1100, NODES = 64, LENGTH = 90 };
  int32_t *offsets = zeroed(ELEMENTS * NODES, sizeof *offsets);
  for (int i = 0; i < ELEMENTS * NODES; i++) offsets[i] = (int32_t)(random_bits() % LENGTH);
  const hx_side side = {restriction_of((hx_restriction_options){ELEMENTS, NODES, .offsets = offsets}),
                        .basis = dense_basis((hx_dense_tables){1, 1, NODES, random_reals(NODES)})};
  hx_operator *op = operator_of((hx_operator_options){side, .factors = random_vector(HX_F32, ELEMENTS)});
  hx_csr *csr = csr_of(op);
  ok(hx_operator_set_factors(op, random_vector(HX_F32, ELEMENTS)));
  const hx_vector *values = coo_values(op, HX_F32);
  float *sums = zeroed(LENGTH * LENGTH, sizeof *sums);
  for (int k = 0; k < ELEMENTS * NODES * NODES; k++)
    sums[offsets[k / NODES] * LENGTH + offsets[k / NODES / NODES * NODES + k % NODES]] +=
        (float)at(values, k);
  const matrix a = from_csr(op, csr, HX_F32);
  for (int k = 0; k < LENGTH * LENGTH; k++) assert_bits((double)a.entries[k], (double)sums[k]);
}

TEST(no_elements) {
  const hx_side side = {.restriction =
                            restriction_of((hx_restriction_options){.element_nodes = 2, .length = 3})};
  hx_operator *op = operator_of((hx_operator_options){side, .factors = vector_of(HX_F64, 0, NULL),
                                                      .mask = (const bool[]){false, true, false}});
  const matrix expected = zero_matrix(3, 3);
  *entry(expected, 1, 1) = 1;
  assert_is_matrix(op, HX_F64, expected);
  ok(hx_coo_indices(op, 0, 0, HX_INT64, HX_HOST, NULL, NULL));
}

TEST(bad_operators_are_refused) {
  static const int32_t offsets[] = {0, 1, 1, 2};
  hx_restriction *two = restriction_of((hx_restriction_options){2, 2, .offsets = offsets});
  hx_restriction *one = restriction_of((hx_restriction_options){1, 2, .offsets = offsets});
  hx_basis *basis = lagrange((hx_lagrange_options){1, .nodes = 2});
  const hx_side side = {two, .basis = basis}, pair = {two, basis, .components = 2};
  const hx_vector *d = random_vector(HX_F64, 4 * 2 * 3);
  const struct {
    hx_operator_options options;
    const char *words;
  } cases[] = {
      {{.factors = d}, "in.restriction is NULL"},
      {{side, {.basis = basis}, .factors = d}, "out.restriction is NULL"},
      {{.in = side}, "factors is NULL"},
      {{side, {one, .basis = basis}, .factors = d}, "in has 2 elements, but out has 1"},
      {{side, {.restriction = two}, .factors = d}, "in has 3 points an element, but out has 2"},
      {{{two, .basis = lagrange((hx_lagrange_options){1, .nodes = 3})}, .factors = d}, "but its basis has 3"},
      {{{two, basis, .modes = 3}, .factors = d}, "in.modes is 3, but its basis has 2"},
      {{{two, basis, 1, 1, (const int[]){HX_D_DS}}, .factors = d}, "in.mode_list[0] is 2"},
      {{{two, basis, 1, 2, (const int[]){1, 1}}, .factors = d}, "holds 1 twice"},
      {{{two, basis, .components = 1 << 30}, .factors = d}, "past the limit of 2^24"},
      {{pair, .factors = d}, "factors has length 24, but its 16 planes reach 96"},
      {{side, pair, d, .shared = true}, "D is shared, but"},
      {{side, pair, d, .symmetric = true}, "D is symmetric, but it is 4 x 2"},
      {{side, pair, d, .mask = (const bool[6]){0}}, "a mask needs a square operator"},
      {{side, .factors = d, .planes = (const int[]){0, 1, -2, 3}}, "planes[1][0] is -2"},
      {{side, .factors = d, .element_stride = -1}, "element_stride is -1"},
      {{side, .factors = d, .plane_stride = INT64_MAX}, "plane_stride is 9223372036854775807"}};
  hx_operator *op = NULL;
  for (int n = 0; n < COUNT(cases); n++)
    refused(hx_operator_create(context, &cases[n].options, &op), cases[n].words);
  hx_operator *square = operator_of((hx_operator_options){side, .factors = d});
  refused(hx_operator_sum(context, 2, (hx_operator *[]){square, paper_operator()}, &op), "terms[1] is 4 x 6");
  refused(hx_operator_sum(context, 0, &square, &op), "count is 0");
  refused(hx_operator_set_factors(sum_of(square, square), d), "not made by hx_operator_create");
  refused(hx_operator_set_factors(square, random_vector(HX_F32, 24)), "factors is f32");
  assert_null(op);
  refused(hx_basis_dense(context, &(hx_dense_tables){1, 1, 4097, (const double[]){0}}, &basis),
          "nodes is 4097, not 1 to 4096");
}

TEST(bad_assembly_is_refused) {
  hx_operator *op = paper_operator();
  hx_vector *values = random_vector(HX_F64, 4), *old = copy_of(values);
  int64_t indices[24] = {0};
  assert_int_equal(hx_coo_entries(op, 1, 1), -1);
  refused(hx_coo_values(op, 1, 1, values), "first is 1 and count is 1, but the operator has 1 elements");
  refused(hx_coo_values(op, 0, 1, values), "values has length 4, not 24");
  refused(hx_csr_values(csr_of(op), values), "values has length 4, not 24");
  refused(hx_operator_diagonal(op, values), "the operator is 4 x 6, not square");
  refused(hx_cg_solve(&(hx_cg_options){.op = op, .rtol = 0.1}, 1, &old, &values, NULL), "not square");
  refused(hx_coo_indices(op, 0, 1, HX_INT64, HX_HOST, indices, NULL), "columns is NULL");
  refused(hx_csr_indices(csr_of(op), HX_INT64, HX_DEVICE, indices, indices), "verify:");
  assert_same(values, old);

  const hx_side wide_side = {
      restriction_of((hx_restriction_options){1, 1, (const int32_t[]){0}, .length = 1 << 20}),
      .components = 1 << 12};
  hx_operator *large = operator_of((hx_operator_options){wide_side, .factors = values, .shared = true});
  refused(hx_coo_indices(large, 0, 1, HX_INT32, HX_HOST, indices, indices),
          "rows reach 4294967295, which needs HX_INT64");
  for (int k = 0; k < COUNT(indices); k++) assert_int_equal(indices[k], 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(a_rectangular_case_worked_on_paper),
                                     ENTRY(built_in_operators),
                                     ENTRY(a_built_in_operator_on_a_signed_restriction),
                                     ENTRY(sums_and_masks),
                                     ENTRY(components_that_are_not_coupled_have_no_entries),
                                     ENTRY(ranges_join_up_across_terms),
                                     ENTRY(csr_sums_duplicates_in_coo_order),
                                     ENTRY(no_elements),
                                     ENTRY(bad_operators_are_refused),
                                     ENTRY(bad_assembly_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
