// Two spaces in one form: Stokes flow in a channel on Taylor-Hood elements.
//
//     example_stokes examples/forms/stokes.form
//
// The flow is Poiseuille's: it carries 2/3, under a pressure that falls from 8 to 0.
#include "example.h"

int main(int argc, char **argv) {
  check(hx_context_create(NULL, &context));
  hx_mesh *mesh = NULL;
  check(hx_mesh_box(context, &(hx_box_options){.cells = {4, 3}}, &mesh));

  // The spaces of a form have the same quadrature points.
  hx_space *velocity = NULL, *pressure = NULL;
  check(hx_space_create(mesh, &(hx_space_options){.degree = 2, .points = 4}, &velocity));
  check(hx_space_create(mesh, &(hx_space_options){.degree = 1, .points = 4}, &pressure));
  const hx_form_options options = {
      .count = 2, .names = (const char *[]){"p", "q"}, .spaces = (hx_space *[]){pressure, pressure}};
  hx_form *form = NULL;
  check(hx_form_create(velocity, read_form(argc, argv), &options, &form));

  // One vector holds u and then p. A saddle point is indefinite, so it takes GMRES.
  hx_vector *state = new_vector(hx_form_length(form, NULL));
  const hx_newton_options newton = {
      .method = HX_GMRES, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-12};
  hx_newton_result result;
  check(hx_form_start(form, state));
  check(hx_form_solve(form, &newton, state, &result));

  const double outflow = scalar_result(form, "outflow", state),
               drop = scalar_result(form, "inlet_pressure", state);
  printf("%s: %d iterations, outflow %.17g, inlet pressure %.17g\n", hx_context_backend(context),
         (int)result.iterations, outflow, drop);
  expect_near(outflow, 2.0 / 3, 1e-9);
  expect_near(drop, 8, 1e-7);

  release_all((void *[]){state, form, pressure, velocity, mesh, context, NULL});
  return 0;
}
