// Usage: mpiexec -n N test_mpi_newton BACKEND...
// Newton's method and the solver object have the serial bits and endings, with the ranks taking the back ends
// in turn.
#include "twins.h"

#include <hexact/mpi.h>

#define FLOW                                                                                                 \
  "unknown u[2]\n unknown p\n test v[2]\n test q\n fix u on \"xmin\", \"ymin\", \"ymax\": [y * (1 - y) + "   \
  "x, 0]\n"

typedef struct {
  hx_status status;
  hx_newton_result result;
  uint64_t digests[2];
} ending;

// Only the last rank asks to stop.
static hx_status stop_after_a_step(void *on, int64_t step, double residual) {
  (void)residual;
  return step == 1 && (on == context || rank == ranks - 1) ? HX_ERROR_CALLBACK : HX_SUCCESS;
}

// From u = 0, on Taylor-Hood spaces.
static ending solve(hx_context *on, const char *text, hx_newton_options options) {
  hx_mesh *mesh = NULL;
  hx_space *spaces[2] = {NULL};
  hx_form *form = NULL;
  hx_vector *u = NULL;
  ok(hx_mesh_box(on, &(hx_box_options){.cells = {2, 2}, .warp = 0.5}, &mesh));
  keep(mesh);
  for (int n = 0; n < 2; n++) {
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 2 - n, .points = 3}, &spaces[n]));
    keep(spaces[n]);
  }
  const hx_form_options pressure = {
      .count = 2, (const char *[]){"p", "q"}, (hx_space *[]){spaces[1], spaces[1]}};
  ok(hx_form_create(spaces[0], text, &pressure, &form));
  const int64_t length = hx_form_length(keep(form), NULL), starts[] = {0, hx_form_length(form, "u"), length};
  ok(hx_vector_borrow(on, HX_F64, length, HX_HOST, zeroed(length, sizeof(double)), &u));
  ending end = {0};
  options.user = on;
  end.status = hx_form_solve(form, &options, keep(u), &end.result);
  for (int n = 0; n < 2; n++) {
    hx_vector *part = NULL;
    ok(hx_vector_view(u, starts[n], starts[n + 1] - starts[n], &part));
    ok(hx_restriction_digest(hx_space_restriction(spaces[n]), keep(part), &end.digests[n]));
  }
  return end;
}

static void assert_ends_alike(const char *text, hx_newton_options options, hx_status status,
                              const char *words) {
  const ending serial = solve(context, text, options), shared = solve(spread, text, options);
  fails(serial.status, status, words);
  ends_as(shared.status, status, words);
  assert_memory_equal(&shared.result, &serial.result, sizeof serial.result);
  assert_memory_equal(shared.digests, serial.digests, sizeof serial.digests);
}

TEST(it_has_the_serial_bits) {
  assert_ends_alike(FLOW "residual: inner(grad(u), grad(v)) + dot(grad(u) * u, v) - p * div(v) - q * div(u)",
                    (hx_newton_options){.rtol = 1e-4}, HX_SUCCESS, "");
  assert_ends_alike(FLOW "energy: inner(sym(grad(u)), sym(grad(u))) + (u[0] - u[1])^2 + exp(p) - 2 * p",
                    (hx_newton_options){.preconditioner = HX_PRECONDITIONER_BLOCK_JACOBI}, HX_SUCCESS, "");
}

TEST(all_ranks_end_together) {
  const char *convex = FLOW "energy: inner(grad(u), grad(u)) + exp(p) - 2 * p";
  assert_ends_alike(convex, (hx_newton_options){.monitor = stop_after_a_step}, HX_ERROR_CALLBACK,
                    "the monitor");
  assert_ends_alike(convex, (hx_newton_options){.linear_monitor = stop_after_a_step}, HX_ERROR_CALLBACK,
                    "the monitor");
  assert_ends_alike(convex, (hx_newton_options){HX_GMRES, .max_iterations = 2}, HX_NOT_CONVERGED,
                    "2 iterations");
  assert_ends_alike(FLOW "residual: dot(u, v) + sqrt(p + 1.5 - x - y) * q", (hx_newton_options){0},
                    HX_NOT_FINITE, "sqrt(p");
}

static hx_status precondition_with(void *solver, int count, hx_vector *const in[], hx_vector *const out[],
                                   void *stream) {
  (void)count, (void)stream;
  return hx_solver_precondition(solver, *in, *out);
}

// Steps of convection and diffusion, with a new time step and velocity for each. Returns the last digest.
static uint64_t march(hx_context *on, bool calls_back, hx_solver_result *last) {
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_vector *b = NULL, *x = NULL, *velocity = NULL;
  hx_operator *terms[2] = {NULL}, *op = NULL;
  hx_solver *inner = NULL, *outer = NULL;
  ok(hx_mesh_box(on, &(hx_box_options){.cells = {2, 2}, .warp = 0.5}, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = 3}, &space));
  const int64_t nodes = hx_space_nodes(keep(space));
  bool *mask = zeroed(nodes, sizeof *mask);
  ok(hx_space_mark(space, "xmin", mask));
  hx_vector **const vectors[] = {&b, &x, &velocity};
  for (int n = 0; n < 3; n++) {
    ok(hx_vector_create(on, HX_F64, n < 2 ? nodes : 2 * nodes, vectors[n]));
    ok(hx_restriction_randomize(hx_space_restriction(space), n, keep(*vectors[n])));
  }
  ok(hx_operator_helmholtz(space, &(hx_helmholtz_options){1, 1, .mask = mask}, &terms[0]));
  ok(hx_operator_convection(space, &(hx_convection_options){.velocity = velocity}, &terms[1]));
  ok(hx_operator_sum(on, 2, (hx_operator *[]){keep(terms[0]), keep(terms[1])}, &op));
  const hx_solver_options built_in = {
      .preconditioner = HX_PRECONDITIONER_MULTIGRID, .preconditioner_op = terms[0], .history = 3};
  ok(hx_solver_create(keep(op), &built_in, &inner));
  ok(hx_solver_create(
      op, &(hx_solver_options){.precondition = precondition_with, .user = keep(inner), .history = 3},
      &outer));
  keep(outer);
  for (int step = 0; step < 5; step++) {
    ok(hx_operator_set_mass(terms[0], 10 + step, NULL));
    ok(hx_vector_combine(1, &(double){1.1}, &velocity, velocity));
    ok(hx_operator_set_velocity(terms[1], velocity, NULL));
    ok(hx_solver_solve(calls_back ? outer : inner, b, x, last));
  }
  uint64_t digest = 0;
  ok(hx_restriction_digest(hx_space_restriction(space), x, &digest));
  return digest;
}

TEST(a_time_loop_has_the_serial_bits) {
  hx_solver_result serial, shared;
  const uint64_t digest = march(context, false, &serial);
  assert_true(serial.iterations > 0 && serial.first_residual < 1e-3 * serial.rhs_norm);
  for (int calls_back = 0; calls_back < 2; calls_back++) {
    assert_true(march(spread, calls_back, &shared) == digest);
    assert_memory_equal(&shared, &serial, sizeof serial);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {ENTRY(it_has_the_serial_bits), ENTRY(all_ranks_end_together),
                                     ENTRY(a_time_loop_has_the_serial_bits)};
  if (argc < 2 || hx_context_create_mpi(argv[1 + rank % (argc - 1)], MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
