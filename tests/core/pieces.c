// Solves on a mesh in several pieces.
#include "support.h"

enum { CELLS = 3, DEGREE = 3, NODES = CELLS * DEGREE + 1 }; // of a piece

// The intervals [2 i, 2 i + 1], whose elements take turns: element e is in piece e % pieces.
static hx_space *intervals(int64_t pieces) {
  const int64_t elements = pieces * CELLS;
  int32_t *offsets = zeroed(elements * (DEGREE + 1), sizeof *offsets);
  double *ends = zeroed(2 * elements, sizeof *ends);
  for (int64_t e = 0; e < elements; e++) {
    const int64_t piece = e % pieces, cell = e / pieces;
    for (int l = 0; l <= DEGREE; l++)
      offsets[e * (DEGREE + 1) + l] = (int32_t)(piece * NODES + cell * DEGREE + l);
    for (int l = 0; l < 2; l++) ends[2 * e + l] = (double)(2 * piece) + (double)(cell + l) / (double)CELLS;
  }
  hx_restriction *restriction = NULL;
  hx_space *space = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){elements, DEGREE + 1, .offsets = offsets},
                           &restriction));
  ok(hx_space_from_arrays(keep(restriction), lagrange((hx_lagrange_options){1, .nodes = DEGREE + 1}),
                          &(hx_geometry_options){.coordinates = ends}, &space));
  return keep(space);
}

// On each piece, u = t^2 (3 - 2 t) - 1/2 has no flux at the ends and zero mean, and -u'' = 12 t - 6.
static double place_of(const hx_vector *x, int64_t i) {
  const int64_t node = i % hx_vector_length(x), start = 2 * (node / NODES);
  return at(x, node) - (double)start;
}

static void assert_solves(hx_space *space, const hx_vector *u, double tolerance) {
  const hx_vector *x = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  for (int64_t i = 0; i < hx_vector_length(u); i++) {
    const double t = place_of(x, i);
    assert_near(at(u, i), t * t * (3 - 2 * t) - 0.5, tolerance);
  }
}

// That source, plus shifts[component][piece].
static hx_vector *source(hx_space *space, int components, const double *shifts) {
  const hx_vector *x = geometry_of(space, HX_F64, HX_NODE_COORDINATES);
  hx_vector *f = vector_of(HX_F64, components * hx_space_nodes(space), NULL);
  for (int64_t i = 0; i < hx_vector_length(f); i++) set(f, i, 12 * place_of(x, i) - 6 + shifts[i / NODES]);
  return act(helmholtz(space, (hx_helmholtz_options){.mass = 1, .components = components}), HX_APPLY, f);
}

TEST(a_loose_piece_with_a_source_is_refused) {
  hx_space *space = intervals(3);
  bool mask[2][3][NODES] = {{{true}, {true}, {true}}, {{true}, {false}, {true}}};
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .components = 2, .mask = (bool *)mask});
  hx_vector *b = source(space, 2, (double[]){1, 1, 1, 1, 0.25, 1});
  hx_vector *guess = random_vector(HX_F64, hx_vector_length(b)), *x = copy_of(guess);
  EACH_PRECONDITIONER(m) {
    const hx_cg_options options = {op, .preconditioner = m, .rtol = 1e-8, .max_iterations = 500};
    refused(
        hx_cg_solve(&options, 1, &b, &x, NULL),
        "3 pieces, and nothing holds the one with element 1 (counted from 0), near (2.16667, 0, 0), where "
        "the source of component 1 has a mean of 0.25.");
    assert_same(x, guess);
  }
}

TEST(a_mass_or_a_term_of_another_kind_holds_a_piece) {
  hx_space *space = intervals(2);
  hx_vector *b = source(space, 1, (double[]){1, 1}), *m = vector_of(HX_F64, hx_space_points(space), NULL);
  set(m, 2, 4); // at the centre of element 0
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mass_at_points = m}), *spring = NULL;
  hx_vector *x = vector_of(HX_F64, hx_vector_length(b), NULL);
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-12, .max_iterations = 500}, 1, &b, &x, NULL),
          "element 1 ");

  // A spring of stiffness 2 at the start of piece 1 bears all of its source.
  hx_restriction *end = NULL;
  ok(hx_restriction_create(
      context, &(hx_restriction_options){1, 1, (int32_t[]){NODES}, .length = hx_vector_length(b)}, &end));
  ok(hx_operator_create(
      context,
      &(hx_operator_options){.in.restriction = keep(end), .factors = vector_of(HX_F64, 1, (double[]){2})},
      &spring));
  hx_cg_result result;
  ok(hx_cg_solve(&(hx_cg_options){sum_of(op, keep(spring)), .rtol = 1e-12}, 1, &b, &x, &result));
  assert_near(at(x, NODES), 0.5, 1e-10);
  assert_bits(result.removed_source, 0);
}

TEST(elements_with_no_diffusion_join_nothing) {
  hx_space *space = intervals(1);
  hx_vector *k = vector_of(HX_F64, hx_space_points(space), NULL), *b = vector_of(HX_F64, NODES, NULL),
            *x = copy_of(b);
  for (int64_t i = 0; i < hx_vector_length(k); i++) set(k, i, i / (DEGREE + 2) != 1);
  set(b, NODES - 1, 1);
  hx_operator *op =
      helmholtz(space, (hx_helmholtz_options){.diffusion_at_points = k, .mask = (bool[NODES]){true}});
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-8, .max_iterations = 500}, 1, &b, &x, NULL),
          "nothing holds");
}

TEST(a_loose_piece_with_a_compatible_source_is_left_as_it_is) {
  hx_space *space = intervals(2);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mask = (bool[2 * NODES]){true}});
  hx_vector *b = source(space, 1, (double[]){3, 0}), *x[2];
  EACH_PRECONDITIONER(m) {
    for (int keeps = 0; keeps < 2; keeps++) {
      ok(hx_vector_fill(x[keeps] = copy_of(b), 7));
      ok(hx_cg_solve(&(hx_cg_options){op, .preconditioner = m, .rtol = 1e-10, .keep_constants = keeps}, 1, &b,
                     &x[keeps], NULL));
    }
    assert_same(x[0], x[1]);
    assert_near(at(x[0], 2 * NODES - 1) - at(x[0], NODES), 1, 1e-8);
  }
}

TEST(one_whose_source_is_nearly_compatible_is_solved) {
  hx_space *space = intervals(2);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .mask = (bool[2 * NODES]){true}});
  hx_vector *b = source(space, 1, (double[]){0, 1e-9}), *x = vector_of(HX_F64, hx_vector_length(b), NULL);
  set(x, 0, -0.5);
  hx_cg_result result;
  ok(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-13, .max_iterations = 500}, 1, &b, &x, &result));
  assert_solves(space, x, 1e-10);
  assert_near(result.removed_source, 1e-9, 1e-13);
}

TEST(with_nothing_held_each_piece_loses_its_own_mean) {
  hx_space *space = intervals(3);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .components = 2});
  hx_vector *b = source(space, 2, (double[]){1, 0, -1, 2, -6, 3});
  EACH_PRECONDITIONER(m) {
    hx_vector *x = random_vector(HX_F64, hx_vector_length(b));
    hx_cg_result result;
    ok(hx_cg_solve(&(hx_cg_options){op, .preconditioner = m, .rtol = 1e-12, .max_iterations = 500}, 1, &b, &x,
                   &result));
    assert_solves(space, x, 1e-10);
    assert_near(result.removed_source, -6, 1e-12);
  }
}

// Anything quadratic in the pieces would take minutes.
TEST(there_may_be_very_many) {
  enum { PIECES = 30000 };
  hx_space *space = intervals(PIECES);
  hx_vector *b = source(space, 1, random_reals(PIECES)), *x = vector_of(HX_F64, hx_vector_length(b), NULL);
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){.diffusion = 1});
  ok(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-6, .max_iterations = 20}, 1, &b, &x, NULL));
  assert_solves(space, x, 1e-5);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(a_loose_piece_with_a_source_is_refused),
                                     ENTRY(a_mass_or_a_term_of_another_kind_holds_a_piece),
                                     ENTRY(elements_with_no_diffusion_join_nothing),
                                     ENTRY(a_loose_piece_with_a_compatible_source_is_left_as_it_is),
                                     ENTRY(one_whose_source_is_nearly_compatible_is_solved),
                                     ENTRY(with_nothing_held_each_piece_loses_its_own_mean),
                                     ENTRY(there_may_be_very_many)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
