// A tensor basis on our own arrays, in our own layout: here each element keeps its data together.
#include "example.h"

enum { ELEMENTS = 5, COMPONENTS = 2, P = 4, Q = 5 };

static double u[ELEMENTS][COMPONENTS][P][P];           // at the nodes
static double gradient[ELEMENTS][COMPONENTS][2][Q][Q]; // at the points

int main(void) {
  check(hx_context_create(NULL, &context));
  hx_basis *basis = NULL;
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 2, .nodes = P, .points = Q}, &basis));
  hx_basis_tables tables;
  check(hx_basis_get_tables(basis, &tables));

  // Component c of element e is (e + 1) r^2 s + c s, on the reference square.
  const double *node = tables.node_positions, *point = tables.point_positions;
  for (int e = 0; e < ELEMENTS; e++)
    for (int c = 0; c < COMPONENTS; c++)
      for (int j = 0; j < P; j++)
        for (int i = 0; i < P; i++) u[e][c][j][i] = ((e + 1) * node[i] * node[i] + c) * node[j];

  const hx_basis_apply_options options = {
      .elements = ELEMENTS,
      .components = COMPONENTS,
      .action = HX_APPLY, // HX_TRANSPOSE would go from the points to the nodes
      .node_strides = {.element = COMPONENTS * P * P, .component = P * P},
      .point_strides = {.element = COMPONENTS * 2 * Q * Q, .component = 2 * Q * Q, .direction = Q * Q}};
  hx_vector *in = borrow((double *)u, sizeof u / sizeof(double));
  hx_vector *out = borrow((double *)gradient, sizeof gradient / sizeof(double));
  check(hx_basis_gradient(basis, &options, in, out));

  for (int e = 0; e < ELEMENTS; e++)
    for (int c = 0; c < COMPONENTS; c++)
      for (int j = 0; j < Q; j++)
        for (int i = 0; i < Q; i++) {
          expect_near(gradient[e][c][0][j][i], 2 * (e + 1) * point[i] * point[j], 1e-13);
          expect_near(gradient[e][c][1][j][i], (e + 1) * point[i] * point[i] + c, 1e-13);
        }
  printf("%s: the gradient is exact at every point\n", hx_context_backend(context));

  release_all((void *[]){in, out, basis, context, NULL});
  return 0;
}
