// A first solve: -div grad u = 1 in the unit cube, with u = 0 on the sides x = 0 and x = 1.
// The solution is x (1 - x) / 2, whose integral is 1/12.
#include "example.h"

int main(void) {
  check(hx_context_create(NULL, &context)); // HEXACT_BACKEND, or else the fastest present

  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  check(hx_mesh_box(context, &(hx_box_options){.cells = {4, 3, 2}, .warp = 0.5}, &mesh)); // or hx_mesh_read
  check(hx_space_create(mesh, &(hx_space_options){.degree = 4}, &space));
  const int64_t nodes = hx_space_nodes(space);

  bool *fixed = calloc((size_t)nodes, sizeof *fixed);
  if (!fixed) return EXIT_FAILURE;
  check(hx_space_mark(space, "xmin", fixed));
  check(hx_space_mark(space, "xmax", fixed));
  hx_operator *laplace = NULL, *mass = NULL;
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mask = fixed}, &laplace));
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = 1}, &mass));
  free(fixed);

  // b = M f. The fixed entries of u hold the boundary values, here the zeros that it starts with.
  hx_vector *f = new_vector(nodes), *b = new_vector(nodes), *u = new_vector(nodes);
  check(hx_vector_fill(f, 1));
  check(hx_operator_apply(mass, f, b));
  const hx_cg_options cg = {.op = laplace, .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-12};
  hx_cg_result result;
  check(hx_cg_solve(&cg, 1, &b, &u, &result));

  // Since f = 1, b.u is the integral of u. Every digit printed is the same on every back end.
  double integral = 0;
  check(hx_restriction_dot(hx_space_restriction(space), b, u, &integral));
  printf("%s: %d iterations, integral %.17g\n", hx_context_backend(context), (int)result.iterations,
         integral);
  expect_near(integral, 1.0 / 12, 1e-11);

  release_all((void *[]){f, b, u, laplace, mass, space, mesh, context, NULL});
  return 0;
}
