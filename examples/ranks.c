// A code with its own partition: -u'' = 2 on [0,1], with u = 0 at both ends. Run it under mpiexec with any
// number of ranks, and it prints the same digest.
#include "example.h"

#include <hexact/mpi.h>
#include <inttypes.h>

enum { ELEMENTS = 24, P = 3, LAST_NODE = ELEMENTS * (P - 1) };

int main(void) {
  int rank = 0, ranks = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(hx_context_create_mpi(NULL, MPI_COMM_WORLD, &context));

  // The ranks take the elements in turn. Each gives the global numbers of its elements and of their nodes.
  int64_t held = 0, elements[ELEMENTS], nodes[ELEMENTS * P];
  double vertices[ELEMENTS * 2];
  for (int e = rank; e < ELEMENTS; e += ranks, held++) {
    elements[held] = e;
    for (int l = 0; l < P; l++) nodes[held * P + l] = e * (P - 1) + l;
    for (int v = 0; v < 2; v++) vertices[held * 2 + v] = (double)(e + v) / (double)ELEMENTS;
  }
  const hx_restriction_options numbering = {
      .elements = held, .element_nodes = P, .global_nodes = nodes, .global_elements = elements};
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  check(hx_restriction_create(context, &numbering, &restriction));
  check(hx_basis_lagrange(context, &(hx_lagrange_options){.dimension = 1, .nodes = P}, &basis));
  check(hx_space_from_arrays(restriction, basis, &(hx_geometry_options){.coordinates = vertices}, &space));

  // The library has chosen where each node lies in this rank's vectors.
  const int32_t *offsets = hx_restriction_offsets(restriction);
  bool mask[LAST_NODE + 1] = {false};
  for (int i = 0; i < held * P; i++) mask[offsets[i]] = nodes[i] == 0 || nodes[i] == LAST_NODE;

  hx_operator *mass = NULL, *laplace = NULL;
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = 1}, &mass));
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mask = mask}, &laplace));
  double solution[LAST_NODE + 1] = {0};
  const int64_t length = hx_space_nodes(space);
  hx_vector *f = new_vector(length), *b = new_vector(length), *u = borrow(solution, length);
  check(hx_vector_fill(f, 2));
  check(hx_operator_apply(mass, f, b));
  check(hx_cg_solve(&(hx_cg_options){.op = laplace, .rtol = 1e-12}, 1, &b, &u, NULL));

  uint64_t digest = 0;
  check(hx_restriction_digest(restriction, u, &digest));
  if (rank == 0)
    printf("%s on %d ranks: digest %016" PRIx64 "\n", hx_context_backend(context), ranks, digest);
  for (int i = 0; i < held * P; i++) {
    const double x = (double)nodes[i] / (double)LAST_NODE;
    expect_near(solution[offsets[i]], x * (1 - x), 1e-10);
  }

  release_all((void *[]){f, b, u, mass, laplace, space, basis, restriction, context, NULL});
  MPI_Finalize();
  return 0;
}
