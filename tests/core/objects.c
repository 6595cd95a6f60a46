// What touches every call: the floating-point guard, sized structs and reference counts.
#include "support.h"

#include <fenv.h>
#include <pthread.h>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

// ---- The floating-point mode

enum { FLUSH_BITS = 0x8040 }; // of MXCSR: flush results to zero, and read subnormals as zero

typedef struct {
  int rounding;
  bool flush;
} mode;

static void set_mode(mode m) {
  fesetround(m.rounding);
#ifdef __SSE2__
  _mm_setcsr((_mm_getcsr() & ~(unsigned)FLUSH_BITS) | (m.flush ? FLUSH_BITS : 0));
#endif
}

static bool is_in_mode(mode m) {
#ifdef __SSE2__
  if ((_mm_getcsr() & FLUSH_BITS) != (m.flush ? FLUSH_BITS : 0u)) return false;
#endif
  return fegetround() == m.rounding;
}

static hx_status check_mode(void *user, int64_t iteration, double residual) {
  (void)iteration, (void)residual;
  return is_in_mode(*(mode *)user) ? HX_SUCCESS : HX_ERROR_CALLBACK;
}

typedef struct {
  uint64_t applied[2], solved;
  double sum;
} results;

// From the tables and the mesh to a solve, with subnormal data and no arithmetic of its own.
static results work_in(mode m) {
  results r = {0};
  set_mode(m);
  feclearexcept(FE_ALL_EXCEPT);
  ok(hx_context_create("ref", &context));
  hx_space *space = box_space((hx_box_options){{2, 3}, 3, .warp = 0.7}, (hx_space_options){.degree = 4});
  const hx_restriction *restriction = hx_space_restriction(space);
  hx_operator *op = NULL;
  hx_vector *u = NULL, *v = NULL;
  EACH_PRECISION(precision) {
    op = helmholtz(space, (hx_helmholtz_options){0.3, 0.1, .precision = precision});
    u = vector_of(precision, hx_space_nodes(space), NULL);
    v = copy_of(u);
    ok(hx_restriction_randomize(restriction, 1, u));
    ok(hx_vector_fill(v, precision == HX_F64 ? 0x1.1p-1030 : 1e-40));
    ok(hx_vector_multiply(u, v, v));
    ok(hx_restriction_digest(restriction, act(op, HX_APPLY, v), &r.applied[precision]));
  }
  ok(hx_cg_solve(&(hx_cg_options){op, .monitor = check_mode, .user = &m, .rtol = 1e-3}, 1, &u, &v, NULL));
  ok(hx_restriction_digest(restriction, v, &r.solved));
  refused(hx_operator_apply(op, u, u), "overlaps");
  hx_sum sum = {{0}};
  hx_sum_add(&sum, 3, (double[]){0x1.23456789p-1030, -0x1.0001p-1040, 0x1.7p-1056});
  r.sum = hx_sum_value(&sum);
  const bool restored = is_in_mode(m) && !fetestexcept(FE_ALL_EXCEPT);
  set_mode((mode){FE_TONEAREST, false});
  assert_true(restored);
  return r;
}

TEST(the_callers_mode_changes_no_bit_and_is_restored) {
  static const mode modes[] = {
      {FE_UPWARD, false}, {FE_DOWNWARD, true}, {FE_TOWARDZERO, false}, {FE_TONEAREST, true}};
  keep(context);
  const results expected = work_in((mode){FE_TONEAREST, false});
  assert_true(expected.sum > 0);
  for (int n = 0; n < COUNT(modes); n++) {
    keep(context);
    const results got = work_in(modes[n]);
    assert_memory_equal(&got, &expected, sizeof got);
  }
}

// ---- Sized structs

TEST(options_of_older_and_newer_programs_are_read) {
  struct {
    hx_lagrange_options known;
    int future[3];
  } newer = {{2, 3, 7, .quadrature = HX_LOBATTO}, {0}};
  hx_basis *basis = NULL;
  ok(hx_basis_lagrange_sized(context, &newer.known, offsetof(hx_lagrange_options, points), &basis));
  assert_int_equal(tables_of(keep(basis)).points, 4); // the fields that it lacks take their defaults
  ok(hx_basis_lagrange_sized(context, &newer.known, sizeof newer, &basis));
  assert_int_equal(tables_of(keep(basis)).points, 7);
  newer.future[2] = 1;
  refused(hx_basis_lagrange_sized(context, &newer.known, sizeof newer, &basis), "does not have");
}

TEST(results_fill_the_callers_size_and_no_more) {
  struct {
    hx_basis_tables known;
    int64_t future;
  } newer = {.known.points = -1, .future = -1};
  const hx_basis *basis = lagrange((hx_lagrange_options){2, .nodes = 3});
  ok(hx_basis_get_tables_sized(basis, &newer.known, offsetof(hx_basis_tables, points)));
  assert_true(newer.known.nodes == 3 && newer.known.points == -1);
  ok(hx_basis_get_tables_sized(basis, &newer.known, sizeof newer));
  assert_true(newer.known.points == 4 && newer.future == 0);
}

// ---- Lifetimes

// The operator must work until it goes, whatever went before it. A sanitizer build also sees leaks.
TEST(handles_are_released_in_any_order) {
  enum { CONTEXT, MESH, SPACE, BASIS, OPERATOR, HANDLES };
  for (int order = 0; order < 120; order++) {
    hx_context *own = NULL;
    hx_mesh *mesh = NULL;
    hx_space *space = NULL;
    hx_operator *op = NULL;
    hx_vector *diagonal = NULL;
    ok(hx_context_create("ref", &own));
    ok(hx_mesh_box(own, &(hx_box_options){.cells = {2}}, &mesh));
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 1}, &space));
    ok(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1}, &op));
    ok(hx_vector_create(own, HX_F64, 3, &diagonal));
    hx_retain(hx_space_basis(space));
    void *left[HANDLES] = {own, mesh, space, hx_space_basis(space), op};
    for (int count = HANDLES, digits = order; count > 0; digits /= count--) {
      void **chosen = &left[digits % count];
      if (*chosen == op) {
        ok(hx_operator_diagonal(op, diagonal));
        assert_near(at(diagonal, 0) + at(diagonal, 1) + at(diagonal, 2), 8, 1e-14);
        hx_release(diagonal);
      }
      hx_release(*chosen);
      *chosen = left[count - 1];
    }
  }
  hx_retain(NULL);
  hx_release(NULL);
}

TEST(a_borrowed_vector_works_on_the_callers_array) {
  float first[2] = {1, 2}, second[2] = {3, 4};
  hx_vector *vector = NULL;
  ok(hx_vector_borrow(context, HX_F32, 2, HX_HOST, first, &vector));
  ok(hx_vector_multiply(keep(vector), vector, vector));
  ok(hx_vector_rebind(vector, HX_HOST, second));
  ok(hx_vector_multiply(vector, vector, vector));
  assert_true(first[1] == 4 && second[1] == 16);
}

enum { GARBAGE = 200000 };

static void *collect(void *garbage) {
  for (int i = 0; i < GARBAGE; i++) hx_release(((hx_vector **)garbage)[i]);
  return NULL;
}

// As a garbage collector does. A lost count would free the context while it is in use, or never.
TEST(another_thread_may_release_borrowed_vectors) {
  static hx_vector *garbage[2][GARBAGE];
  const int64_t *references = (const int64_t *)context, before = *references; // the start of every object
  double entry = 0;
  for (int round = 0; round <= 10; round++) {
    pthread_t collector;
    assert_int_equal(pthread_create(&collector, NULL, collect, (void *)garbage[(round + 1) % 2]), 0);
    for (int i = 0; round < 10 && i < GARBAGE; i++)
      ok(hx_vector_borrow(context, HX_F64, 1, HX_HOST, &entry, &garbage[round % 2][i]));
    assert_int_equal(pthread_join(collector, NULL), 0);
  }
  assert_int_equal(*references, before);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(the_callers_mode_changes_no_bit_and_is_restored),
      ENTRY(options_of_older_and_newer_programs_are_read),
      ENTRY(results_fill_the_callers_size_and_no_more),
      ENTRY(handles_are_released_in_any_order),
      ENTRY(a_borrowed_vector_works_on_the_callers_array),
      ENTRY(another_thread_may_release_borrowed_vectors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
