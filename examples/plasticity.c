// A form with history: a wall is sheared past yield, and released.
//
//     example_plasticity examples/forms/plasticity.form
//
// The shear stress is load (2 - x). Where sqrt(3) times its peak has passed the yield stress, a shear of
// sqrt(3) (sqrt(3) peak - yield) / hardening remains.
#include "example.h"

int main(int argc, char **argv) {
  check(hx_context_create(NULL, &context));
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_form *form = NULL;
  check(hx_mesh_box(context, &(hx_box_options){.cells = {4, 2}}, &mesh));
  check(hx_space_create(mesh, &(hx_space_options){.degree = 2}, &space));
  check(hx_form_create(space, read_form(argc, argv), NULL, &form));

  // Each part of the history is a field, and a result of the same name gives its next value.
  const char *const names[] = {"plastic", "slip"};
  hx_vector *now[2], *next[2];
  for (int h = 0; h < 2; h++) {
    now[h] = new_vector(hx_form_length(form, names[h]));
    next[h] = new_vector(hx_form_length(form, names[h]));
    check(hx_form_bind(form, names[h], now[h]));
  }

  hx_vector *u = new_vector(hx_form_length(form, NULL));
  const hx_newton_options newton = {.preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-10};
  const double loads[] = {0.25, 0.5, 0.75, 1, 0.5, 0};
  for (int step = 0; step < 6; step++) {
    hx_newton_result result;
    check(hx_form_set(form, "load", 1, &loads[step]));
    check(hx_form_solve(form, &newton, u, &result));
    printf("load %4.2f: %d Newton steps, shift %.17g\n", loads[step], result.steps,
           scalar_result(form, "shift", u));

    // Both results read the old history, so neither replaces it until both are known.
    for (int h = 0; h < 2; h++) check(hx_form_evaluate(form, names[h], u, next[h]));
    for (int h = 0; h < 2; h++) check(hx_vector_copy(next[h], now[h]));
  }
  expect_near(scalar_result(form, "shift", u), (4.5 - sqrt(3)) / 50, 1e-9);

  release_all((void *[]){u, now[0], now[1], next[0], next[1], form, space, mesh, context, NULL});
  return 0;
}
