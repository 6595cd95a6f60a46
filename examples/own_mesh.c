// An operator for a code that has its own mesh: it gives offsets and coordinates, and gets the same kernels.
//
//     11 - 12 - 13 - 14 - 15
//      6    7    8    9   10      two quadratic quadrilaterals, with nodes numbered from 1
//      1 -  2 -  3 -  4 -  5
#include "example.h"

enum { ELEMENTS = 2, P = 3, NODES = 15 };

static const int32_t offsets[ELEMENTS][P * P] = {{1, 2, 3, 6, 7, 8, 11, 12, 13},
                                                 {3, 4, 5, 8, 9, 10, 13, 14, 15}};

// [dimension][element][vertex], with the first direction fastest. The two make a trapezium.
static const double vertices[2][ELEMENTS][4] = {{{0, 2, 0, 1}, {2, 4, 1, 3}}, {{0, 0, 2, 2}, {0, 0, 2, 2}}};
static const double area = 7;

int main(void) {
  check(hx_context_create(NULL, &context));
  const hx_restriction_options numbering = {
      .elements = ELEMENTS, .element_nodes = P * P, .offsets = (const int32_t *)offsets, .base = 1};
  const hx_geometry_options geometry = {.order = 1, .coordinates = (const double *)vertices};
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  hx_operator *laplace = NULL;
  check(hx_restriction_create(context, &numbering, &restriction));
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 2, .nodes = P}, &basis));
  check(hx_space_from_arrays(restriction, basis, &geometry, &space));
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1}, &laplace));

  // For u = 3 x + 4 y, u.Au is the integral of |grad u|^2 = 25.
  double xy[2][NODES], values[NODES], energy = 0;
  hx_vector *coordinates = borrow((double *)xy, 2 * NODES), *u = borrow(values, NODES),
            *au = new_vector(NODES);
  check(hx_space_geometry(space, HX_NODE_COORDINATES, coordinates));
  for (int i = 0; i < NODES; i++) values[i] = 3 * xy[0][i] + 4 * xy[1][i];
  check(hx_operator_apply(laplace, u, au));
  check(hx_step_dot(1, &u, &au, NULL, (hx_total){.value = &energy}));
  printf("%s: u.Au = %.17g\n", hx_context_backend(context), energy);
  expect_near(energy, 25 * area, 1e-11);

  release_all((void *[]){coordinates, u, au, laplace, space, basis, restriction, context, NULL});
  return 0;
}
