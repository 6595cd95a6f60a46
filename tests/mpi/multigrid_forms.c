// Usage: mpiexec -n N test_mpi_multigrid_forms BACKEND...
// Multigrid on a form has the serial bits, with the ranks taking the back ends in turn.
#include "twins.h"

#include <hexact/mpi.h>

// Two steps of Newton's method, so that the hierarchy is refreshed once.
static uint64_t digest_of(hx_context *on, hx_mesh *mesh, int degree, const char *text) {
  hx_space *space = NULL;
  hx_form *form = NULL;
  hx_vector *u = NULL;
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = degree}, &space));
  ok(hx_form_create(keep(space), text, NULL, &form));
  ok(hx_vector_create(on, HX_F64, hx_form_length(keep(form), NULL), &u));
  hx_newton_result result;
  const hx_newton_options options = {
      .preconditioner = HX_PRECONDITIONER_MULTIGRID, .rtol = 1e-14, .max_steps = 2};
  assert_int_equal(hx_form_solve(form, &options, keep(u), &result), HX_NOT_CONVERGED);
  assert_true(result.steps == 2 && result.last_residual < 1e-2 * result.first_residual);
  uint64_t digest = 0;
  ok(hx_restriction_digest(hx_space_restriction(space), u, &digest));
  return digest;
}

static void assert_serial(hx_box_options box, int degree, const char *text) {
  hx_mesh *part = NULL, *whole = NULL;
  ok(hx_mesh_box(spread, &box, &part));
  ok(hx_mesh_box(context, &box, &whole));
  assert_true(digest_of(spread, part, degree, text) == digest_of(context, whole, degree, text));
}

static const char solid[] = "unknown u[2]\n e = sym(grad(u))\n fix u[0] on \"xmin\": 0\n"
                            "energy: inner(e, e) + trace(e)^2 + inner(e, e)^2 - 0.1 * u[0]\n"
                            "energy on \"ymin\": dot(u, u)";
static const char flow[] =
    "unknown u\n test v\n residual: dot(grad(u), grad(v)) + (2 + u) * grad(u)[1] * v - v\n"
    "residual on \"xmin\", \"ymax\": 5 * u * v";

// The second has aggregates, and in the third a rank may have no element.
TEST(a_solid_on_springs) {
  assert_serial((hx_box_options){{3, 2}, .warp = 0.5}, 4, solid);
  assert_serial((hx_box_options){{16, 12}, .warp = 0.5}, 1, solid);
  assert_serial((hx_box_options){.cells = {2, 1}}, 2, solid);
}

TEST(a_flow_on_thin_elements) {
  assert_serial((hx_box_options){.cells = {70, 2}}, 3, flow);
  assert_serial((hx_box_options){.cells = {150, 2}}, 1, flow);
}

static hx_mesh *sheared(hx_context *on) {
  hx_mesh *box = NULL, *mesh = NULL;
  ok(hx_mesh_box(on, &(hx_box_options){.cells = {3, 3}}, &box));
  ok(hx_mesh_map(keep(box), "[x + 3 * y, y]", 1, &mesh));
  return mesh;
}

TEST(a_flow_on_sheared_elements) {
  const uint64_t serial = digest_of(context, sheared(context), 6, flow);
  assert_true(digest_of(spread, sheared(spread), 6, flow) == serial);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {ENTRY(a_solid_on_springs), ENTRY(a_flow_on_thin_elements),
                                     ENTRY(a_flow_on_sheared_elements)};
  if (argc < 2 || hx_context_create_mpi(argv[1 + rank % (argc - 1)], MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
