// Usage: mpiexec -n N test_mpi_arrays BACKEND
// A mesh of tetrahedra from arrays is split and partitioned, and a solve on it has the serial bits.
#include "twins.h"

#include <hexact/mpi.h>

enum { N = 3, SIDE = N + 1 };

// A cube of N^3 cubes of six tetrahedra, whose floor is a group.
static hx_mesh *make_mesh(hx_context *on) {
  static const int steps[6][2] = {{1, SIDE},           {1, SIDE * SIDE}, {SIDE, 1},
                                  {SIDE, SIDE * SIDE}, {SIDE * SIDE, 1}, {SIDE * SIDE, SIDE}};
  double x[SIDE * SIDE * SIDE][3];
  int32_t cells[6 * N * N * N][4], floor[2 * N * N][3], cell_count = 0, floor_count = 0;
  for (int v = 0; v < SIDE * SIDE * SIDE; v++) {
    const int i = v % SIDE, j = v / SIDE % SIDE, k = v / SIDE / SIDE;
    memcpy(x[v], (double[]){i + 0.1 * j * k, j, k + 0.05 * i * i}, sizeof *x);
    for (int t = 0; t < 6 && i < N && j < N && k < N; t++) {
      const int32_t path[4] = {v, v + steps[t][0], v + steps[t][0] + steps[t][1], v + 1 + SIDE + SIDE * SIDE};
      memcpy(cells[cell_count++], path, sizeof *cells);
      if (path[2] < SIDE * SIDE) memcpy(floor[floor_count++], path, sizeof *floor);
    }
  }
  const hx_cell_block blocks[] = {
      {.shape = HX_CELL_TETRAHEDRON, .count = cell_count, .cells = cells[0]},
      {.shape = HX_CELL_TRIANGLE, .count = floor_count, .cells = floor[0], .name = "floor"}};
  hx_mesh *mesh = NULL;
  on_ranks(hx_mesh_from_arrays(
      on, &(hx_mesh_arrays){.node_count = COUNT(x), .coordinates = x[0], .block_count = 2, .blocks = blocks},
      &mesh));
  assert_non_null(strstr(hx_context_next_warning(on), "162 tetrahedra were split"));
  return keep(mesh);
}

// With a load of 1 at each free node, and u = 0 on the floor.
static uint64_t digest_of_solution(hx_context *on) {
  hx_space *space = NULL;
  on_ranks(hx_space_create(make_mesh(on), &(hx_space_options){.degree = 2}, &space));
  const int64_t nodes = hx_space_nodes(keep(space));
  if (on == spread && ranks > 1) assert_true(hx_restriction_elements(hx_space_restriction(space)) < 4 * 162);
  bool *mask = zeroed(nodes, sizeof *mask);
  on_ranks(hx_space_mark(space, "floor", mask));
  double *values = zeroed(2 * nodes, sizeof *values);
  for (int64_t i = 0; i < nodes; i++) values[i] = !mask[i];
  hx_vector *b = NULL, *u = NULL;
  on_ranks(hx_vector_borrow(on, HX_F64, nodes, HX_HOST, values, &b));
  on_ranks(hx_vector_borrow(on, HX_F64, nodes, HX_HOST, values + nodes, &u));
  hx_operator *op = NULL;
  on_ranks(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mask = mask}, &op));
  hx_cg_result result;
  on_ranks(hx_cg_solve(
      &(hx_cg_options){.op = keep(op), .preconditioner = HX_PRECONDITIONER_MULTIGRID, .rtol = 1e-6}, 1,
      (hx_vector *[]){keep(b)}, (hx_vector *[]){keep(u)}, &result));
  assert_in_range(result.iterations, 1, 40);
  uint64_t digest = 0;
  on_ranks(hx_restriction_digest(hx_space_restriction(space), u, &digest));
  return digest;
}

TEST(a_solve_has_the_serial_bits) {
  assert_int_equal(digest_of_solution(spread), digest_of_solution(context));
}

TEST(one_rank_with_bad_arrays_fails_all) {
  const hx_cell_block line = {.shape = HX_CELL_LINE, .count = 1, .cells = (int32_t[]){0, rank == 1 ? 2 : 1}};
  hx_mesh *mesh = NULL;
  ends_as(hx_mesh_from_arrays(spread,
                              &(hx_mesh_arrays){.dimension = 1,
                                                .node_count = 2,
                                                .coordinates = (double[]){0, 1},
                                                .block_count = 1,
                                                .blocks = &line},
                              &mesh),
          HX_ERROR_ARGUMENT, "is 2, not 0 to 1");
  assert_null(mesh);
}

int main(int argc, char **argv) {
  if (argc != 2) return 1;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  on_ranks(hx_context_create_mpi(argv[1], MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {ENTRY(a_solve_has_the_serial_bits),
                                     ENTRY(one_rank_with_bad_arrays_fails_all)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(spread);
  MPI_Finalize();
  return failures;
}
