// After hx_operator_prepare, no action compiles or loads a kernel.
#include "support.h"

static void every_action_is_prepared(void **state) {
  (void)state;
  hx_context *context = NULL;
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_vector *in = NULL, *out = NULL, *velocity = NULL;
  hx_operator *ops[4] = {NULL};
  hx_form *form = NULL;
  assert_int_equal(hx_context_create("emulated_cuda", &context), HX_SUCCESS);
  assert_int_equal(hx_mesh_box(context, &(hx_box_options){.cells = {2, 2}}, &mesh), HX_SUCCESS);
  assert_int_equal(hx_space_create(mesh, &(hx_space_options){.degree = 2}, &space), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, hx_space_nodes(space), &in), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, hx_space_nodes(space), &out), HX_SUCCESS);
  assert_int_equal(hx_vector_create(context, HX_F64, 2 * hx_space_nodes(space), &velocity), HX_SUCCESS);
  const bool mask[25] = {true};
  assert_int_equal(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = 1, .mask = mask}, &ops[0]),
                   0);
  assert_int_equal(hx_operator_convection(space, &(hx_convection_options){.velocity = velocity}, &ops[1]), 0);
  assert_int_equal(hx_operator_sum(context, 2, ops, &ops[2]), HX_SUCCESS);
  const char *text = "unknown u\n test v\n residual: u * grad(u)[0] * v\n fix u on boundary: 0";
  assert_int_equal(hx_form_create(space, text, NULL, &form), HX_SUCCESS);
  assert_int_equal(hx_vector_fill(in, 1), HX_SUCCESS);
  assert_int_equal(hx_form_linearize(form, in, &ops[3]), HX_SUCCESS);
  for (int n = 0; n < COUNT(ops); n++) {
    assert_int_equal(hx_operator_prepare(ops[n]), HX_SUCCESS);
    const int loaded = events("load ");
    assert_true(loaded > 0);
    for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++)
      assert_int_equal(hx_operator_act(ops[n], action, in, out), HX_SUCCESS);
    assert_int_equal(events("load "), loaded);
  }
  void *const objects[] = {ops[0], ops[1], ops[2], ops[3], form, in, out, velocity, space, mesh, context};
  for (int n = 0; n < COUNT(objects); n++) hx_release(objects[n]);
}

int main(void) {
  const struct CMUnitTest tests[] = {COLD_TEST(every_action_is_prepared)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
