// A sparse matrix from the caller's own tables and D: lowest-order Raviart-Thomas elements on the unit
// square, with the form (v, u) + (div v, div u).
//
//     + - 3 - +
//     |     / |      two triangles and five edges; each unknown is the flux through an edge,
//     4   2   1      to the right, or else upwards
//     | /     |
//     + - 0 - +
#include "example.h"

enum { ELEMENTS = 2, NODES = 3, POINTS = 3, MODES = 3, EDGES = 5 };

// An element's node is the outward flux opposite a vertex, so a sign marks an edge that points inwards.
static const int32_t offsets[ELEMENTS][NODES] = {{2, 1, 0}, {2, 4, 3}};
static const bool signs[ELEMENTS][NODES] = {{true, false, true}, {false, true, false}};

// On the triangle (0,0), (1,0), (0,1), node i is x - vertex i. The points are the middles of the edges.
static const double tables[MODES][POINTS][NODES] = {
    {{0.5, -0.5, 0.5}, {0.5, -0.5, 0.5}, {0, -1, 0}}, // along r
    {{0, 0, -1}, {0.5, 0.5, -0.5}, {0.5, 0.5, -0.5}}, // along s
    {{2, 2, 2}, {2, 2, 2}, {2, 2, 2}}};               // divergence

int main(void) {
  check(hx_context_create(NULL, &context));
  const hx_restriction_options numbering = {.elements = ELEMENTS,
                                            .element_nodes = NODES,
                                            .offsets = (const int32_t *)offsets,
                                            .signs = (const bool *)signs};
  const hx_dense_tables modes = {
      .modes = MODES, .points = POINTS, .nodes = NODES, .tables = (const double *)tables};
  hx_side side = {0};
  check(hx_restriction_create(context, &numbering, &side.restriction));
  check(hx_basis_dense(context, &modes, &side.basis));

  // Both triangles are the reference one, mirrored, so D is the weight times the identity: one plane.
  static const int planes[MODES][MODES] = {{0, -1, -1}, {-1, 0, -1}, {-1, -1, 0}};
  hx_vector *weights = new_vector(ELEMENTS * POINTS);
  hx_operator *op = NULL;
  check(hx_vector_fill(weights, 1.0 / 6));
  check(hx_operator_create(
      context, &(hx_operator_options){.in = side, .factors = weights, .planes = (const int *)planes}, &op));

  hx_csr *csr = NULL;
  int32_t starts[EDGES + 1], columns[EDGES * EDGES];
  double entries[EDGES * EDGES];
  check(hx_csr_create(op, &csr));
  hx_vector *values = borrow(entries, hx_csr_entries(csr));
  check(hx_csr_indices(csr, HX_INT32, HX_HOST, starts, columns));
  check(hx_csr_values(csr, values));

  // For u = (x, y) + (1, 0), u.Au is the integral of (x + 1)^2 + y^2 + 4.
  const double flux[EDGES] = {0, 2, 1, 1, 1};
  double energy = 0;
  for (int row = 0; row < EDGES; row++)
    for (int32_t k = starts[row]; k < starts[row + 1]; k++)
      energy += flux[row] * entries[k] * flux[columns[k]];
  printf("%s: %d entries, u.Au = %.17g\n", hx_context_backend(context), starts[EDGES], energy);
  expect_near(energy, 20.0 / 3, 1e-13);

  release_all((void *[]){values, csr, op, weights, side.basis, side.restriction, context, NULL});
  return 0;
}
