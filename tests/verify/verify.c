// verify:NAME passes a sound back end, and finds an error of one ulp in any kernel.
#include "hexact.h"
#include "planted.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { NODES = 5 * 3 * 3, POINTS = 2 * 27 }; // two elements of degree 2

typedef struct {
  hx_context *context;
  hx_space *space;
  hx_operator *op;
  hx_vector *b, *x, *u, *du, *gradient;
  double values[5][3 * POINTS];
  int callbacks;
} problem;

static hx_vector *borrow(problem *p, int array, int64_t length) {
  hx_vector *vector = NULL;
  for (int i = 0; i < length; i++) p->values[array][i] = 1 / (1.0 + i + array);
  assert_int_equal(hx_vector_borrow(p->context, HX_F64, length, HX_HOST, p->values[array], &vector), 0);
  return vector;
}

static void open_problem(problem *p, const char *backend) {
  *p = (problem){0};
  assert_int_equal(hx_context_create(backend, &p->context), HX_SUCCESS);
  p->b = borrow(p, 0, NODES), p->x = borrow(p, 1, NODES);
  p->u = borrow(p, 2, POINTS), p->du = borrow(p, 3, POINTS), p->gradient = borrow(p, 4, 3 * POINTS);
}

static void open_planted(problem *p, fault planted) {
  char backend[32];
  snprintf(backend, sizeof backend, "verify:planted:%d", (int)planted);
  open_problem(p, backend);
}

static void close_problem(problem *p) {
  void *const objects[] = {p->context, p->space, p->op, p->b, p->x, p->u, p->du, p->gradient};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
}

static hx_status apply(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  (void)count, (void)stream;
  problem *p = user;
  p->callbacks++;
  return hx_operator_apply(p->op, in[0], out[0]);
}

// Two elements of three signed nodes, with a tensor basis and then a dense one.
static hx_status assemble(problem *p) {
  const hx_restriction_options numbering = {2, 3, (const int32_t[]){0, 1, 2, 3, 4, 5},
                                            .signs = (const bool[]){true, false, true, false, false, true}};
  hx_operator_options options = {.factors = p->u};
  hx_vector *values = NULL, *diagonal = NULL;
  hx_status s = hx_restriction_create(p->context, &numbering, &options.in.restriction);
  if (!s) s = hx_vector_borrow(p->context, HX_F64, 9, HX_HOST, p->values[4], &values);
  if (!s) s = hx_vector_borrow(p->context, HX_F64, 6, HX_HOST, p->values[4] + 9, &diagonal);
  for (int dense = 0; dense < 2 && !s; dense++) {
    hx_operator *op = NULL;
    s = dense ? hx_basis_dense(p->context, &(hx_dense_tables){2, 6, 3, p->values[2]}, &options.in.basis)
              : hx_basis_lagrange(p->context, &(hx_lagrange_options){1, 3, .points = 6}, &options.in.basis);
    if (!s) s = hx_operator_create(p->context, &options, &op);
    if (!s) s = hx_coo_values(op, 0, 1, values);
    if (!s && dense) s = hx_operator_diagonal(op, diagonal);
    hx_release(op);
    hx_release(options.in.basis);
  }
  hx_release(values);
  hx_release(diagonal);
  hx_release(options.in.restriction);
  return s;
}

static hx_status evaluate_form(problem *p) {
  hx_form *form = NULL;
  hx_status s = hx_form_create(p->space, "field k at points\npoints f: exp(k)", NULL, &form);
  if (!s) s = hx_form_bind(form, "k", p->u);
  if (!s) s = hx_form_evaluate(form, "f", NULL, p->du);
  hx_release(form);
  return s;
}

// Reaches every kernel, and stops at the first failure.
static hx_status work(problem *p) {
  hx_mesh *mesh = NULL;
  hx_status s = hx_mesh_box(p->context, &(hx_box_options){.cells = {2, 1, 1}}, &mesh);
  if (!s) s = hx_space_create(mesh, &(hx_space_options){.degree = 2, .quadrature = HX_LOBATTO}, &p->space);
  hx_release(mesh);
  const hx_basis_apply_options both = {.elements = 2};
  if (!s) s = hx_basis_gradient(hx_space_basis(p->space), &both, p->u, p->gradient);
  if (!s) s = hx_space_convect(p->space, (hx_vector *[]){p->u, p->u, p->u}, 1, &p->u, &p->du);
  if (!s) s = hx_step_product(1, &p->u, &p->u, p->du);
  if (!s) s = hx_vector_multiply(p->u, p->du, p->du);
  if (!s) s = hx_operator_helmholtz(p->space, &(hx_helmholtz_options){.diffusion = 1, .mass = 1}, &p->op);
  if (!s) s = hx_cg_solve(&(hx_cg_options){.apply = apply, .user = p, .rtol = 1e-9}, 1, &p->b, &p->x, NULL);
  if (!s) s = assemble(p);
  if (!s) s = evaluate_form(p);
  return s;
}

static void assert_says(const hx_context *context, const char *text) {
  if (!strstr(hx_context_message(context), text))
    fail_msg("\"%s\" lacks \"%s\"", hx_context_message(context), text);
}

static void test_sound_back_ends_pass_with_the_same_bits_and_callbacks(void **state) {
  (void)state;
  problem expected, p;
  open_problem(&expected, "ref");
  assert_int_equal(work(&expected), HX_SUCCESS);
  assert_true(expected.callbacks > 3);
  for (int n = 0; n < 4; n++) {
    if (n < 2) open_problem(&p, n ? "verify:auto" : "verify:ref");
    else open_planted(&p, n == 2 ? NO_FAULT : DECLINES);
    assert_int_equal(work(&p), HX_SUCCESS);
    assert_memory_equal(p.values, expected.values, sizeof p.values);
    assert_int_equal(p.callbacks, expected.callbacks);
    close_problem(&p);
  }
  close_problem(&expected);
}

static void test_one_ulp_is_named(void **state) {
  (void)state;
  static const struct {
    fault planted;
    const char *message;
  } cases[] = {{FAULT_contract, "hx_basis_gradient: after the kernel contract, out[5] is "},
               {FAULT_geometry, "after the kernel geometry, out[5] is "},
               {FAULT_convect, "hx_space_convect: after the kernel convect, out[5] is "},
               {FAULT_product, "hx_step_product: after the kernel product, out[5] is "},
               {FAULT_map, "after the kernel map, out[5] is "},
               {FAULT_gather, "after the kernel gather, out[5] is "},
               {FAULT_couple, "after the kernel couple, out[5] is "},
               {FAULT_scatter, "after the kernel scatter, out[5] is "},
               {FAULT_dot, "hx_cg_solve: after the kernel dot, dot[0] is "},
               {FAULT_direction, "hx_cg_solve: after the kernel direction, p_new[0][5] is "},
               {FAULT_residual, "hx_cg_solve: after the kernel residual, r[0][5] is "},
               {FAULT_solution, "hx_cg_solve: after the kernel solution, x[5] is "},
               {FAULT_reorder, "hx_operator_create: after the kernel reorder, out[5] is "},
               {FAULT_orient, "hx_coo_values: after the kernel orient, out[5] is "},
               {FAULT_diagonal, "hx_operator_diagonal: after the kernel diagonal, out[5] is "},
               {FAULT_program, "hx_form_evaluate: after the kernel program, out[0] is "},

               {FAULT_fused_matrices, "hx_coo_values: after the kernel fused_matrices, out[5] is "},
               {FAULT_fused_basis, "hx_basis_gradient: after the kernel fused_basis, out[5] is "},
               {FAULT_fused_convection, "hx_space_convect: after the kernel fused_convection, du[0][5] is "},
               {FAULT_fused_formula, "hx_form_evaluate: after the kernel fused_formula, out[5] is "},
               {FAULT_fused_apply, "hx_operator_apply: after the kernel fused_apply, out[5] is "}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    problem p;
    open_planted(&p, cases[i].planted);
    assert_int_equal(work(&p), HX_ERROR_MISMATCH);
    assert_says(p.context, cases[i].message);
    const char *values = strstr(hx_context_message(p.context), cases[i].message) + strlen(cases[i].message);
    char *rest = NULL;
    const double got = strtod(values, &rest), expected = strtod(rest + strlen(", but ref has "), NULL);
    assert_true(got == nextafter(expected, HUGE_VAL));
    close_problem(&p);
  }
}

static void test_an_accumulator_is_checked_below_its_value(void **state) {
  (void)state;
  problem p;
  open_planted(&p, FAULT_accumulator);
  assert_int_equal(work(&p), HX_ERROR_MISMATCH);
  assert_says(p.context, "dot.accumulator[2] is ");
  close_problem(&p);
}

static void test_multigrid_is_checked_in_float(void **state) {
  (void)state;
  for (fault planted = FAULT_convert; planted <= FAULT_sparse; planted++) {
    problem p;
    open_planted(&p, planted);
    assert_int_equal(work(&p), HX_SUCCESS);
    assert_int_equal(hx_cg_prepare_multigrid(p.op), HX_ERROR_MISMATCH);
    assert_says(p.context,
                planted == FAULT_convert ? "kernel convert, out[5] is " : "kernel sparse, out[5] is ");
    close_problem(&p);
  }
}

static void test_nans_are_equal(void **state) {
  (void)state;
  problem p;
  open_planted(&p, OTHER_NAN);
  assert_int_equal(hx_vector_fill(p.b, (double)NAN), HX_SUCCESS);
  assert_true(isnan(p.values[0][0]) && signbit(p.values[0][0]));
  close_problem(&p);
}

static void test_strategies_pass_through(void **state) {
  (void)state;
  for (int declines = 0; declines < 2; declines++) {
    problem p;
    open_planted(&p, declines ? DECLINES : NO_FAULT);
    assert_string_equal(hx_context_backend(p.context), "verify:planted");
    assert_int_equal(hx_context_set_strategy(p.context, "slab:2"), HX_SUCCESS);
    assert_int_equal(work(&p), HX_SUCCESS);
    assert_string_equal(hx_context_strategy(p.context), declines ? "composed" : "slab:2");
    close_problem(&p);
  }
}

static void test_bad_names_are_refused(void **state) {
  (void)state;
  static const char *const names[] = {"verify", "verify:", "verify:nothing", "verify:verify:ref",
                                      "verify:ref:1"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    hx_context *context = NULL;
    assert_int_equal(hx_context_create(names[i], &context), HX_ERROR_BACKEND);
    assert_says(context, "there is no ");
    hx_release(context);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_sound_back_ends_pass_with_the_same_bits_and_callbacks),
      cmocka_unit_test(test_one_ulp_is_named),
      cmocka_unit_test(test_an_accumulator_is_checked_below_its_value),
      cmocka_unit_test(test_multigrid_is_checked_in_float),
      cmocka_unit_test(test_nans_are_equal),
      cmocka_unit_test(test_strategies_pass_through),
      cmocka_unit_test(test_bad_names_are_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
