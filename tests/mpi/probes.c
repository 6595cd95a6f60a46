// Usage: mpiexec -n N test_mpi_probes BACKEND...
// Probes have the serial elements and bits on any partition, with the ranks taking the back ends in turn.
#include "twins.h"

#include <hexact/mpi.h>

TEST(they_have_the_serial_bits) {
  enum { POINTS = 300, COMPONENTS = 2 };
  for (partition kind = 0; kind < PARTITIONS; kind++) {
    const twins t = make_twins(kind);
    const hx_vector *nodes = geometry_of(t.whole, HX_F64, HX_NODE_COORDINATES);
    double *points = random_reals(3 * POINTS); // a few are outside, and half are nodes, which ranks share
    for (int i = 0; i < 3 * POINTS; i++)
      points[i] = i / 3 % 2 ? 0.5 + 0.52 * points[i] : at(nodes, i % 3 * t.share.all_nodes + i / 3);
    const hx_probe_options options = {POINTS, points, .tolerance = 0.05};
    hx_probes *whole = NULL, *part = NULL;
    ok(hx_probes_create(t.whole, &options, &whole));
    on_ranks(hx_probes_create(t.part, &options, &part));
    assert_memory_equal(hx_probes_elements(keep(part)), hx_probes_elements(keep(whole)),
                        POINTS * sizeof(int64_t));
    assert_string_equal(hx_context_next_warning(spread), hx_context_next_warning(context));
    EACH_PRECISION(precision) {
      const hx_vector *u = random_vector(precision, COMPONENTS * t.share.all_nodes);
      hx_vector *values[] = {vector_of(precision, COMPONENTS * POINTS, NULL),
                             on_host(precision, COMPONENTS * POINTS)};
      hx_vector *gradients[] = {vector_of(precision, 3 * COMPONENTS * POINTS, NULL),
                                on_host(precision, 3 * COMPONENTS * POINTS)};
      ok(hx_probes_evaluate(whole, u, values[0], gradients[0]));
      on_ranks(hx_probes_evaluate(part, share_of(&t, u), values[1], gradients[1]));
      assert_same(values[1], values[0]);
      assert_same(gradients[1], gradients[0]);
    }
  }
}

TEST(ranks_that_disagree_are_refused_together) {
  if (ranks == 1) return;
  const twins t = make_twins(IN_RUNS);
  hx_probes *probes = NULL;
  ends_as(hx_probes_create(t.part, &(hx_probe_options){1, .points = (double[]){0.5, 0.5, rank}}, &probes),
          HX_ERROR_ARGUMENT, "differs among the ranks");
  on_ranks(hx_probes_create(t.part, &(hx_probe_options){1, .points = (double[]){0.5, 0.5, 0.5}}, &probes));
  ends_as(hx_probes_evaluate(keep(probes), on_host(HX_F64, (1 + rank) * t.share.nodes), NULL, NULL),
          HX_ERROR_ARGUMENT, "not on every rank");
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {ENTRY(they_have_the_serial_bits),
                                     ENTRY(ranks_that_disagree_are_refused_together)};
  if (argc < 2 || hx_context_create_mpi(argv[1 + rank % (argc - 1)], MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
