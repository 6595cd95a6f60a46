// A refused call names the argument and its value, and leaves its outputs as they were.
#include "support.h"

TEST(contexts) {
  hx_context *missing = NULL;
  hx_vector *vector = NULL;
  assert_int_equal(hx_context_create("abacus", &missing), HX_ERROR_BACKEND);
  assert_non_null(strstr(hx_context_message(keep(missing)), "no back end \"abacus\""));
  assert_int_equal(hx_vector_create(missing, HX_F64, 1, &vector), HX_ERROR_BACKEND);
  assert_int_equal(hx_vector_create(NULL, HX_F64, 1, &vector), HX_ERROR_ARGUMENT);
  assert_int_equal(hx_context_create("ref:1", &missing), HX_ERROR_BACKEND);
  assert_non_null(strstr(hx_context_message(keep(missing)), "no device 1"));
  refused(hx_context_set_strategy(context, "slab:"), "strategy is \"slab:\"");
  assert_null(vector);
}

TEST(vectors) {
  double array[4] = {0};
  hx_vector *vector = NULL, *out = random_vector(HX_F64, 4), *old = copy_of(out);
  refused(hx_vector_create(context, HX_F64, -1, &vector), "hx_vector_create: length is -1");
  fails(hx_vector_create(context, HX_F64, INT64_MAX, &vector), HX_ERROR_ARGUMENT,
        "length is 9223372036854775807");
  refused(hx_vector_borrow(context, HX_F64, 4, HX_DEVICE, array, &vector), "verify:");
  refused(hx_vector_borrow(context, HX_F64, 4, HX_HOST, NULL, &vector), "data is NULL");
  refused(hx_vector_borrow(context, HX_F64, 2, HX_HOST, (char *)array + 4, &vector), "not aligned");
  assert_null(vector);
  refused(hx_vector_rebind(out, HX_HOST, array), "owns its memory");
  refused(hx_vector_copy(random_vector(HX_F32, 4), out), "out is f64, but the call is in f32");
  refused(hx_vector_multiply(old, random_vector(HX_F64, 5), out), "b has length 5, not 4");

  hx_context *other = NULL;
  ok(hx_context_create("ref", &other));
  ok(hx_vector_create(keep(other), HX_F64, 4, &vector));
  refused(hx_vector_multiply(old, keep(vector), out), "b belongs to another context");
  assert_same(out, old);
}

TEST(restrictions) {
  const int32_t offsets[] = {0, 1, 1, 2};
  const struct {
    hx_restriction_options options;
    const char *words;
  } cases[] = {{{2, 2, offsets, .base = 1}, "offsets[0][0] is 0, below the base 1"},
               {{2, 2, offsets, .base = 2}, "base is 2"},
               {{2, 2, offsets, .length = 2}, "length is 2, but the offsets and components reach 3"},
               {{2, 2, offsets, .component_stride = 1, .components = 2}, "two components share entry 1"},
               {{2, .element_nodes = 2}, "offsets is NULL"},
               {{1 << 30, 2, .offsets = offsets}, "limit of 2^31 - 1"}};
  hx_restriction *restriction = NULL;
  for (int n = 0; n < COUNT(cases); n++)
    refused(hx_restriction_create(context, &cases[n].options, &restriction), cases[n].words);
  assert_null(restriction);

  ok(hx_restriction_create(context, &(hx_restriction_options){2, 2, .offsets = offsets}, &restriction));
  hx_vector *out = random_vector(HX_F64, 4), *old = copy_of(out);
  refused(hx_restriction_gather(keep(restriction), old, out),
          "shared has length 4, but the restriction's is 3");
  refused(hx_restriction_gather(restriction, random_vector(HX_F64, 6), out), "local has length 4, not 8");
  assert_same(out, old);
}

TEST(bases) {
  const struct {
    hx_lagrange_options options;
    const char *words;
  } shapes[] = {{{4, .nodes = 2}, "hx_basis_lagrange: dimension is 4"},
                {{1, .nodes = 17}, "nodes is 17"},
                {{1, 2, .points = 25}, "points is 25"},
                {{1, 1, .quadrature = HX_LOBATTO}, "Lobatto rule has at least 2"},
                {{2, 4, 3, .gradient = HX_GRADIENT_COLLOCATED}, "collocated gradient needs"}};
  hx_basis *basis = NULL;
  for (int n = 0; n < COUNT(shapes); n++)
    refused(hx_basis_lagrange(context, &shapes[n].options, &basis), shapes[n].words);
  refused(hx_basis_from_tables(context, &(hx_basis_tables){1, 2, .points = 2}, &basis),
          "interpolation is NULL");
  assert_null(basis);

  ok(hx_basis_from_tables(context, &(hx_basis_tables){1, 2, 3, .interpolation = random_reals(6)}, &basis));
  hx_vector *out = random_vector(HX_F64, 6), *old = copy_of(out);
  const struct {
    hx_basis_apply_options options;
    const char *words;
  } calls[] = {{{.elements = 3}, "out has length 6, but the elements, components and point_strides reach 9"},
               {{2, .point_strides.element = 2}, "make outputs overlap"},
               {{2, .node_strides.element = -2}, "node_strides holds -2"},
               {{2, .node_strides.element = 5}, "in has length 6"},
               {{.elements = INT64_MAX / 2}, "pass 64-bit sizes"},
               {{.elements = -1}, "elements is -1"}};
  keep(basis);
  for (int n = 0; n < COUNT(calls); n++)
    refused(hx_basis_interpolate(basis, &calls[n].options, old, out), calls[n].words);
  const hx_basis_apply_options two = {.elements = 2};
  refused(hx_basis_interpolate(basis, &two, out, out), "out overlaps in");
  refused(hx_basis_gradient(basis, &two, old, out), "no derivative table");
  refused(hx_basis_weights(basis, &two, out), "no weights");
  assert_same(out, old);
}

TEST(operators_and_convection) {
  hx_space *space = box_space((hx_box_options){.cells = {1, 1, 1}}, (hx_space_options){.degree = 1});
  hx_vector *out = random_vector(HX_F64, 8), *old = copy_of(out), *k = random_vector(HX_F64, 27);
  hx_operator *op = NULL;
  refused(hx_operator_helmholtz(space, NULL, &op), "diffusion and mass are both zero");
  refused(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = (double)NAN}, &op), "mass is nan");
  refused(hx_operator_helmholtz(space, &(hx_helmholtz_options){2, .diffusion_at_points = k}, &op),
          "takes its place");
  refused(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass_at_points = old}, &op),
          "mass_at_points has length 8, not 27");
  refused(hx_operator_convection(space, NULL, &op), "either velocity or velocity_at_points");
  assert_null(op);

  op = helmholtz(space, (hx_helmholtz_options){.mass = 1});
  refused(hx_operator_apply(op, k, out), "hx_operator_apply: in has length 27, not 8");
  refused(hx_operator_apply(op, NULL, out), "in is NULL");
  refused(hx_space_geometry(space, HX_MEASURE, out), "out has length 8, not 27");
  refused(hx_convect(&(hx_convect_arrays){1, .n = 17}, old, out), "n is 17");
  refused(hx_convect(&(hx_convect_arrays){1, 2, .inverse_determinant = old}, old, out),
          "derivative[0] is NULL");
  assert_same(out, old);

  hx_vector *du = copy_of(k);
  refused(hx_space_convect(space, (hx_vector *[]){k, k, k}, 1, &k, &du), "with its points at its nodes");
  assert_same(du, k);
}

TEST(steps_and_solves) {
  hx_operator *op = helmholtz(box_space((hx_box_options){.cells = {3}}, (hx_space_options){.degree = 1}),
                              (hx_helmholtz_options){.mass = 1});
  hx_vector *x = random_vector(HX_F64, 4), *b = copy_of(x), *three = random_vector(HX_F64, 3);
  double value = 7;
  const hx_scalars scalar = {&value, HX_HOST};
  refused(hx_step_dot(1, &b, &b, three, (hx_total){.value = &value}), "weights has length 3");
  refused(hx_step_dot(2, (hx_vector *[]){b, b}, (hx_vector *[]){b, NULL}, NULL, (hx_total){.value = &value}),
          "b[1] is NULL");
  refused(hx_step_dot(1, &b, &b, NULL, (hx_total){&value, .memory = HX_DEVICE}), "dot is device memory");
  refused(hx_step_direction(2, scalar, (hx_vector *[]){b, b}, (hx_vector *[]){b, b}, (hx_vector *[]){x, x}),
          "p_new overlaps itself");
  refused(hx_step_residual(1, (hx_scalars){0}, &b, &x, NULL, (hx_total){.value = &value}),
          "alpha.values is NULL");
  refused(hx_step_solution(1, -1, scalar, &b, &x), "directions is -1");
  refused(hx_step_solution(1, 1, scalar, &x, &x), "x overlaps p");
  assert_bits(value, 7);

  hx_cg_result result = {.iterations = -1};
  refused(hx_cg_solve(NULL, 1, &b, &x, &result), "either op or apply");
  refused(hx_cg_solve(&(hx_cg_options){.op = op}, 1, &b, &x, &result), "nothing would end the solve");
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = (double)NAN}, 1, &b, &x, &result), "rtol is nan");
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = 0.1, .ring = -1}, 1, &b, &x, &result), "ring is -1");
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = 0.1}, 1, &x, &x, &result), "x overlaps b");
  refused(hx_cg_solve(&(hx_cg_options){op, .rtol = 0.1}, 1, &b, &three, &result), "x[0] has length 3, not 4");
  assert_int_equal(result.iterations, -1);
  assert_same(x, b);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENTRY(contexts),
      ENTRY(vectors),
      ENTRY(restrictions),
      ENTRY(bases),
      ENTRY(operators_and_convection),
      ENTRY(steps_and_solves),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
