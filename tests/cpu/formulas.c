// Usage: test_cpu_formulas compiled|interpreted
// The fused kernel of programs takes each way of laying them out, and verify:cpu holds it to the composition.
#include "core/form_support.h"
#include "core/runtime/context.h"
#include "core/verify/verify.h"
#include "cpu/simd/cpu.h"

static const char *strategy;

// Results are compiled on their first run, as operators are.
static int begin(void **state) {
  begin_test(state);
  hx_release(context);
  if (hx_context_create("verify:cpu", &context) != HX_SUCCESS) return 1;
  ((hx_cpu *)((hx_verify *)context->device)->checked)->compiler.worthwhile = 1;
  return 0;
}

static void assert_fused(void) {
  assert_string_equal(hx_context_strategy(context), strategy);
  assert_null(hx_context_next_warning(context));
}

static void act_every_way(hx_operator *op, hx_precision precision) {
  const int64_t lengths[] = {hx_operator_columns(op), hx_operator_rows(op)};
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
    const bool back = action == HX_TRANSPOSE || action == HX_TRANSPOSE_ADD;
    ok(hx_operator_act(op, action, random_vector(precision, lengths[back]),
                       random_vector(precision, lengths[!back])));
    assert_fused();
  }
}

static void run_form(hx_form *form, hx_precision precision) {
  hx_vector *u = random_vector(precision, hx_form_length(form, NULL));
  for (int n = 0; n < hx_form_items(form); n++) { // fields come before results
    hx_form_item item;
    ok(hx_form_get_item(form, n, &item));
    if (item.kind < HX_FORM_NODAL_FIELD) continue;
    if (item.kind < HX_FORM_GLOBAL_RESULT) {
      ok(hx_form_bind(form, item.name, random_vector(precision, item.length)));
    } else {
      result_of(form, item.name, u);
      assert_fused();
    }
  }
  residual_of(form, u);
  assert_fused();
  act_every_way(jacobian_of(form, u), precision);
}

// No count of elements fills its last batch.
static hx_mesh *box_of(int dimension, int order) {
  const hx_box_options boxes[] = {{.cells = {37}}, {.cells = {7, 5}}, {.cells = {3, 3, 2}}};
  hx_box_options box = boxes[dimension - 1];
  box.order = order;
  box.warp = 0.5;
  hx_mesh *mesh = NULL;
  ok(hx_mesh_box(context, &box, &mesh));
  return keep(mesh);
}

static hx_space *space_on(hx_mesh *mesh, hx_space_options options) {
  hx_space *space = NULL;
  ok(hx_space_create(mesh, &options, &space));
  return keep(space);
}

// The last rule has fewer points than nodes, so its gradient is direct.
TEST(every_kind_of_data_on_every_rule) {
  static const char text[] = "unknown u[2]\n test v[2]\n param a = 0.5\n"
                             "field c\n field k at points\n field m per element\n"
                             "residual: (k + c * u[0]) * inner(grad(u), grad(v)) + m * x * dot(u, u) * v[1]\n"
                             "fix u[0] on \"xmin\": a\n"
                             "integral moment: a * k * u\n"
                             "points flux: m * grad(u)\n";
  static const hx_space_options rules[] = {
      {.degree = 2}, {.degree = 4, .quadrature = HX_LOBATTO}, {.degree = 3, .points = 3}};
  for (int n = 0; n < COUNT(rules); n++)
    for (int d = 1; d <= 3; d++) {
      const hx_precision precision = (n + d) % 2 ? HX_F64 : HX_F32;
      if (d < 3 && d != 1 + n % 2) continue;
      hx_space *space = space_on(box_of(d, 1 + (n == 1)), rules[n]);
      run_form(form_with(space, text, (hx_form_options){.precision = precision}), precision);
    }
}

// From degree 4 on, the layers of an element go through in several steps.
TEST(a_solid_at_several_degrees) {
  static const char text[] = "unknown u[dim]\n F = I + grad(u) / 1000\n"
                             "energy: inner(F, F) / 2 - log(det(F))\n";
  for (int degree = 1; degree <= 7; degree += 3)
    run_form(
        form_of(space_on(box_of(3, 1), (hx_space_options){.degree = degree, .points = degree + 1}), text),
        HX_F64);
}

// As many points as nodes are contracted in place, up to 12.
TEST(square_bases) {
  for (int points = 12; points <= 13; points++) {
    hx_space *space = space_on(box_of(2, 1), (hx_space_options){.degree = points - 1, .points = points});
    run_form(form_of(space, "unknown u\n energy: u^2 + dot(grad(u), grad(u))"), HX_F64);
  }
}

TEST(two_spaces) {
  static const char text[] = "unknown u[dim]\n unknown p\n test v[dim]\n test q\n"
                             "residual: inner(grad(u), grad(v)) - p * div(v) + q * div(u)\n"
                             "fix u on boundary: 0\n";
  hx_mesh *mesh = box_of(2, 2);
  hx_space *pressure = space_on(mesh, (hx_space_options){.degree = 2, .points = 5});
  const hx_form_options options = {
      .count = 2, .names = (const char *[]){"p", "q"}, .spaces = (hx_space *[]){pressure, pressure}};
  run_form(form_with(space_on(mesh, (hx_space_options){.degree = 3, .points = 5}), text, options), HX_F64);
}

// The idle lanes of the last batch must count for nothing.
TEST(totals_of_special_values) {
  static const char *const names[] = {"sum", "least", "greatest"};
  static const char text[] =
      "field k at points\n"
      "integral sum: k\n minimum least: [k, 1 + k^2]\n maximum greatest: [k, -1 - k^2]\n";
  const double specials[] = {0.0, -0.0, 1e30, (double)INFINITY, -(double)INFINITY, (double)NAN};
  hx_space *space = space_on(box_of(2, 1), (hx_space_options){.degree = 1});
  EACH_PRECISION(precision) {
    hx_form *form = form_with(space, text, (hx_form_options){.precision = precision});
    hx_vector *k = vector_of(precision, hx_space_points(space), NULL);
    ok(hx_form_bind(form, "k", k));
    for (int s = 0; s < COUNT(specials); s++) {
      set(k, s * (hx_vector_length(k) - 1) / (COUNT(specials) - 1), specials[s]);
      for (int n = 0; n < COUNT(names); n++) {
        ok(hx_form_evaluate(form, names[n], NULL,
                            vector_of(precision, hx_form_length(form, names[n]), NULL)));
        assert_fused();
      }
    }
  }
}

// As copied planes, and in place as [element][point][plane].
TEST(the_callers_coupled_factors) {
  enum { PLANES = 45 };
  static const int gradient[] = {HX_D_DR, HX_D_DS, HX_D_DT};
  hx_space *space = space_on(box_of(3, 1), (hx_space_options){.degree = 2, .points = 3});
  EACH_PRECISION(precision) {
    const bool borrow = precision == HX_F64;
    const hx_operator_options options = {
        .in = {hx_space_restriction(space), hx_space_basis(space), 3, 3, gradient},
        .factors = random_vector(precision, PLANES * hx_space_points(space)),
        .plane_stride = borrow,
        .element_stride = borrow ? PLANES * 27 : 0,
        .point_stride = borrow ? PLANES : 0,
        .symmetric = true,
        .mask = boundary_of(space, 3),
        .borrow = borrow};
    hx_operator *op = NULL;
    ok(hx_operator_create(context, &options, &op));
    act_every_way(keep(op), precision);
  }
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end_test)

int main(int count, char **arguments) {
  if (count != 2) return 2;
  strategy = arguments[1];
  const struct CMUnitTest tests[] = {CASE(every_kind_of_data_on_every_rule),
                                     CASE(a_solid_at_several_degrees),
                                     CASE(square_bases),
                                     CASE(two_spaces),
                                     CASE(totals_of_special_values),
                                     CASE(the_callers_coupled_factors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
