// Usage: mpiexec -n N test_mpi_checkpoint BACKEND...
// A checkpoint has the serial bytes on any partition, and a run that moves between ranks and back ends has
// the bits of an unbroken one. The ranks take the back ends in turn.
#include "twins.h"

#include <hexact/mpi.h>
#include <stdio.h>

static char shared_path[64], own_path[64];

static void assert_same_files(void) {
  FILE *own = fopen(own_path, "rb"), *shared = fopen(shared_path, "rb");
  int a = 0, b = 0;
  while (own && shared && a == b && a != EOF) a = getc(own), b = getc(shared);
  if (own) fclose(own);
  if (shared) fclose(shared);
  assert_true(a == EOF && b == EOF);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void remove_files(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  remove(own_path);
  if (rank == 0) remove(shared_path);
}

// The nodal field takes several batches.
TEST(any_partition_writes_the_serial_file_and_reads_it) {
  for (partition kind = 0; kind < PARTITIONS; kind++) {
    const twins t = make_twins(kind);
    hx_vector *u = random_vector(HX_F64, 300 * t.share.all_nodes),
              *strain = random_vector(HX_F32, 2 * hx_space_points(t.whole)),
              *own_strain = point_share_of(&t, strain);
    double time = 0.1;
    const hx_checkpoint_item whole[] = {{"u", .at_nodes = u},
                                        {"e", .at_points = strain},
                                        {"t", .scalar = &time}},
                             part[] = {{"u", .at_nodes = share_of(&t, u)},
                                       {"e", .at_points = own_strain},
                                       whole[2]};
    ok(hx_checkpoint_write(t.whole, own_path, 3, whole));
    on_ranks(hx_checkpoint_write(t.part, shared_path, 3, part));
    assert_same_files();

    on_ranks(hx_vector_fill(part[0].at_nodes, 0));
    on_ranks(hx_vector_fill(own_strain, 0));
    time = 0;
    on_ranks(hx_checkpoint_read(t.part, shared_path, 3, part));
    assert_same(part[0].at_nodes, share_of(&t, u));
    assert_same(own_strain, point_share_of(&t, strain));
    assert_bits(time, 0.1);
  }
  remove_files();
}

// Lines whose numbers are far apart, and which the ranks hold in turn. Each is a batch.
static hx_space *scattered_lines(hx_context *on, int first, int step, hx_checkpoint_item *item) {
  enum { LINES = 4, COMPONENTS = 1 << 17 };
  static const int64_t numbers[LINES] = {INT64_MAX, 5, INT64_C(1) << 40, 6};
  int64_t elements[LINES], nodes[2 * LINES], count = 0;
  double x[2 * LINES];
  for (int e = first; e < LINES; e += step, count++) {
    elements[count] = numbers[e];
    for (int end = 0; end < 2; end++) x[2 * count + end] = (double)(nodes[2 * count + end] = e + end);
  }
  double *values = zeroed(COMPONENTS * count, sizeof *values);
  for (int64_t i = 0; i < COMPONENTS * count; i++) values[i] = x[i % count * 2] * (double)(int)(i / count);
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  *item = (hx_checkpoint_item){.name = "k"};
  ok(hx_restriction_create(
      on, &(hx_restriction_options){count, 2, .global_nodes = nodes, .global_elements = elements},
      &restriction));
  ok(hx_basis_lagrange(on, &(hx_lagrange_options){1, .nodes = 2}, &basis));
  ok(hx_space_from_arrays(keep(restriction), keep(basis), &(hx_geometry_options){.coordinates = x}, &space));
  ok(hx_vector_borrow(on, HX_F64, COMPONENTS * count, HX_HOST, values, &item->per_element));
  keep(item->per_element);
  return keep(space);
}

TEST(global_numbers_may_have_gaps) {
  hx_checkpoint_item whole, part, expected;
  ok(hx_checkpoint_write(scattered_lines(context, 0, 1, &whole), own_path, 1, &whole));
  hx_space *space = scattered_lines(spread, rank, ranks, &part);
  on_ranks(hx_checkpoint_write(space, shared_path, 1, &part));
  assert_same_files();
  scattered_lines(spread, rank, ranks, &expected);
  on_ranks(hx_vector_fill(part.per_element, -1));
  on_ranks(hx_checkpoint_read(space, shared_path, 1, &part));
  assert_same(part.per_element, expected.per_element);
  remove_files();
}

// ---- A restart

// Implicit steps on two spaces, from which an inexact solver with a history keeps every rounding error. The
// first term is on a part of the boundary.
static const char coupled[] =
    "unknown u[2]\n unknown p\n test v[2]\n test q\n field old[2]\n param t = 0\n"
    "residual on \"xmax\": dot(u, v)\n"
    "residual: dot(u - old - [sin(9 * t * y), x], v) + (1 + t) * inner(grad(u), grad(v)) + dot(grad(p), v)"
    " + (p - u[0]) * q\n fix u on \"xmin\": 0";

typedef struct {
  uint64_t digest;
  hx_solver_result last;
} ending;

// Takes `steps` more, on a mesh of 4 elements, so that a fifth rank has none.
static ending run(hx_context *on, const char *from, int steps, const char *to, bool keeps_history) {
  hx_mesh *mesh = NULL;
  hx_space *spaces[2] = {NULL};
  hx_form *form = NULL;
  hx_vector *x = NULL, *b = NULL, *zero = NULL, *old = NULL;
  hx_operator *jacobian = NULL;
  hx_solver *solver = NULL;
  ok(hx_mesh_box(on, &(hx_box_options){{2, 2}, 2, .warp = 0.5}, &mesh));
  keep(mesh);
  for (int n = 0; n < 2; n++) {
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 3 - n, .points = 4}, &spaces[n]));
    keep(spaces[n]);
  }
  const hx_form_options lower = {
      .count = 2, (const char *[]){"p", "q"}, (hx_space *[]){spaces[1], spaces[1]}};
  ok(hx_form_create(spaces[0], coupled, &lower, &form));
  keep(form);
  hx_vector **const vectors[] = {&x, &b, &zero, &old};
  for (int n = 0; n < 4; n++) {
    ok(hx_vector_create(on, HX_F64, hx_form_length(form, n < 3 ? NULL : "old"), vectors[n]));
    keep(*vectors[n]);
  }
  ok(hx_form_bind(form, "old", old));
  ok(hx_form_linearize(form, zero, &jacobian));
  ok(hx_solver_create(
      keep(jacobian),
      &(hx_solver_options){.preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 1e-4, .history = 3}, &solver));
  double t = 0;
  const hx_checkpoint_item state[] = {
      {"u", .at_nodes = old}, {"t", .scalar = &t}, {"s", .solver = keep(solver)}};
  if (from) ok(hx_checkpoint_read(spaces[0], from, keeps_history ? 3 : 2, state));
  ending end = {0};
  hx_vector *u = NULL;
  ok(hx_vector_view(x, 0, hx_vector_length(old), &u));
  keep(u);
  for (int step = 0; step < steps; step++) {
    t += 0.1;
    ok(hx_form_set(form, "t", 1, &t));
    ok(hx_operator_set_state(jacobian, zero));
    ok(hx_form_residual(form, zero, b));
    ok(hx_vector_fill(x, 0));
    ok(hx_solver_solve(solver, b, x, &end.last));
    ok(hx_vector_combine(1, &(double){-1}, &u, old));
  }
  if (to) ok(hx_checkpoint_write(spaces[0], to, 3, state));
  ok(hx_restriction_digest(hx_space_restriction(spaces[0]), old, &end.digest));
  return end;
}

TEST(a_restarted_run_has_the_bits_of_an_unbroken_one) {
  const ending unbroken = run(context, NULL, 8, NULL, true);
  run(context, NULL, 2, own_path, true);
  run(spread, own_path, 4, shared_path, true); // only rank 0 opens a file
  const ending restarted = run(context, shared_path, 2, NULL, true);
  assert_true(restarted.digest == unbroken.digest);
  assert_memory_equal(&restarted.last, &unbroken.last, sizeof unbroken.last);
  assert_true(run(context, shared_path, 2, NULL, false).digest != unbroken.digest);
  remove_files();
}

TEST(a_failure_reaches_every_rank_and_changes_nothing) {
  const twins t = make_twins(IN_RUNS);
  const hx_vector *u = random_vector(HX_F64, t.share.all_nodes),
                  *other = random_vector(HX_F64, t.share.all_nodes);
  hx_checkpoint_item items[] = {{"u", .at_nodes = share_of(&t, u)}, {"t", .scalar = &(double){0}}};
  on_ranks(hx_checkpoint_write(t.part, shared_path, 1, items));
  ends_as(hx_checkpoint_write(t.part, "absent/x.h5", 1, items), HX_ERROR_FILE, "No such file");
  items->at_nodes = share_of(&t, other);
  ends_as(hx_checkpoint_read(t.part, shared_path, 2, items), HX_ERROR_FILE, "no item \"t\"");
  assert_same(items->at_nodes, share_of(&t, other));
  if (ranks > 1) {
    ends_as(hx_checkpoint_write(t.part, shared_path, rank ? 2 : 1, items), HX_ERROR_ARGUMENT,
            "differs among");
    items->at_nodes = share_of(&t, random_vector(HX_F64, (rank ? 2 : 1) * t.share.all_nodes));
    ends_as(hx_checkpoint_write(t.part, shared_path, 1, items), HX_ERROR_ARGUMENT, "not on every rank");
  }
  items->at_nodes = share_of(&t, other);
  on_ranks(hx_checkpoint_read(t.part, shared_path, 1, items));
  assert_same(items->at_nodes, share_of(&t, u));
  remove_files();
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  snprintf(shared_path, sizeof shared_path, "checkpoint-%d.h5", ranks);
  snprintf(own_path, sizeof own_path, "checkpoint-%d-%d.h5", ranks, rank);
  const struct CMUnitTest tests[] = {ENTRY(any_partition_writes_the_serial_file_and_reads_it),
                                     ENTRY(global_numbers_may_have_gaps),
                                     ENTRY(a_restarted_run_has_the_bits_of_an_unbroken_one),
                                     ENTRY(a_failure_reaches_every_rank_and_changes_nothing)};
  if (argc < 2 || hx_context_create_mpi(argv[1 + rank % (argc - 1)], MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
