// Usage: mpiexec -n 2 test_mpi_starvation [groups|newton|aggregates|files|mesh FILE]
// Each rank in turn fails each allocation of a solve and an assembly, of a form on groups, of Newton's
// method, of multigrid's aggregates, of files and probes, or of reading, refining and moving a 2D mesh. Every
// rank then returns the cause from the same call, none waits for ever, nothing leaks, and the context still
// gives the right bits. Multigrid is slow to repeat, so it is among those bits after one failure in 16.
#include "calls/starve.h"

#include <hexact.h>
#include <hexact/mpi.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  hx_status status;
  int calls; // that were made
  uint64_t digest;
} outcome;

#define STEP(call) (done.status = done.status == HX_SUCCESS ? (done.calls++, call) : done.status)

// Two intervals that nothing holds, of which each rank has one element.
static hx_status make_parted(hx_context *context, hx_operator **op) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const hx_restriction_options numbering = {2, 2,
                                            .global_nodes = (int64_t[]){rank, rank + 1, rank + 50, rank + 51},
                                            .global_elements = (int64_t[]){rank, rank + 50}};
  const hx_geometry_options geometry = {.coordinates = (double[]){rank, rank + 1, rank + 50, rank + 52}};
  outcome done = {0};
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *space = NULL;
  STEP(hx_restriction_create(context, &numbering, &restriction));
  STEP(hx_basis_lagrange(context, &(hx_lagrange_options){1, .nodes = 2}, &basis));
  STEP(hx_space_from_arrays(restriction, basis, &geometry, &space));
  STEP(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1e-300}, op));
  void *objects[] = {restriction, basis, space};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done.status;
}

static outcome work_on_a_solve(hx_context *context, hx_preconditioner last) {
  enum { MOST_NODES = 1024 };
  static double values[2][MOST_NODES], entries[64 * MOST_NODES];
  static bool is_local;
  heap.paused = &is_local;
  outcome done = {0};
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_operator *op = NULL, *parted = NULL;
  hx_csr *csr = NULL;
  hx_vector *b = NULL, *x = NULL, *matrix = NULL, *few_b = NULL, *few_x = NULL;
  bool mask[MOST_NODES] = {0};
  STEP(hx_mesh_box(context, &(hx_box_options){.cells = {4, 3}}, &mesh));
  STEP(hx_space_create(mesh, &(hx_space_options){.degree = 3}, &space));
  STEP(hx_space_mark(space, "xmin", mask));
  STEP(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mask = mask}, &op));
  STEP(hx_csr_create(op, &csr));
  is_local = true; // these fail on one rank alone
  STEP(hx_vector_borrow(context, HX_F64, hx_space_nodes(space), HX_HOST, values[0], &b));
  STEP(hx_vector_borrow(context, HX_F64, hx_space_nodes(space), HX_HOST, values[1], &x));
  STEP(hx_vector_borrow(context, HX_F64, hx_csr_entries(csr), HX_HOST, entries, &matrix));
  STEP(hx_vector_fill(b, 1));
  STEP(hx_vector_fill(x, 0));
  STEP(make_parted(context, &parted));
  STEP(hx_vector_borrow(context, HX_F64, 4, HX_HOST, values[0], &few_b));
  STEP(hx_vector_borrow(context, HX_F64, 4, HX_HOST, (double[4]){0}, &few_x));
  is_local = false;
  STEP(hx_cg_solve(&(hx_cg_options){parted, .rtol = 1e-6}, 1, &few_b, &few_x, NULL));
  STEP(hx_csr_values(csr, matrix));
  for (hx_preconditioner m = HX_PRECONDITIONER_JACOBI; m <= last; m++)
    STEP(hx_cg_solve(
        &(hx_cg_options){op, .preconditioner = m, .rtol = m == HX_PRECONDITIONER_JACOBI ? 0.5 : 0.1}, 1, &b,
        &x, NULL));
  STEP(hx_restriction_digest(hx_space_restriction(space), x, &done.digest));
  void *objects[] = {mesh, space, op, csr, b, x, matrix, parted, few_b, few_x};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done;
}

// A form on the face between two ranks' elements.
static outcome work_on_groups(hx_context *context, hx_preconditioner unused) {
  static const char text[] = "unknown u\nenergy on \"middle\" from \"first\": u^2 * normal[0]\n"
                             "fix u on \"xmax\": x\nnodes slope: grad(u)";
  static bool is_local;
  heap.paused = &is_local;
  (void)unused;
  outcome done = {0};
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_form *form = NULL;
  hx_operator *jacobian = NULL;
  hx_vector *u = NULL, *out = NULL;
  STEP(hx_mesh_box(context, &(hx_box_options){.cells = {2}}, &mesh));
  STEP(hx_space_create(mesh, &(hx_space_options){.degree = 1}, &space));
  STEP(hx_space_add_group(space, "first", rank == 0, &(int32_t){0}, NULL));
  STEP(hx_space_add_group(space, "middle", rank == 1, &(int32_t){0}, &(int32_t){0}));
  STEP(hx_form_create(space, text, NULL, &form));
  is_local = true;
  STEP(hx_vector_create(context, HX_F64, hx_space_nodes(space), &u));
  STEP(hx_vector_create(context, HX_F64, hx_space_nodes(space), &out));
  is_local = false;
  STEP(hx_form_start(form, u));
  STEP(hx_form_residual(form, u, out));
  STEP(hx_form_linearize(form, u, &jacobian));
  STEP(hx_form_check_finite(form, "slope", u));
  STEP(hx_form_evaluate(form, "slope", u, out));
  STEP(hx_restriction_digest(hx_space_restriction(space), out, &done.digest));
  void *objects[] = {mesh, space, form, jacobian, u, out};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done;
}

// Newton's method, through CG to GMRES.
static outcome work_on_newton(hx_context *context, hx_preconditioner unused) {
  (void)unused;
  static bool is_prepared_apart;
  heap.paused = &is_prepared_apart;
  is_prepared_apart = true;
  outcome done = {0};
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_form *form = NULL;
  hx_vector *u = NULL;
  STEP(hx_mesh_box(context, &(hx_box_options){.cells = {2}}, &mesh));
  STEP(hx_space_create(mesh, &(hx_space_options){.degree = 1}, &space));
  STEP(hx_form_create(space, "unknown u\n energy: u - exp(u)\n fix u on \"xmin\": 0.1", NULL, &form));
  STEP(hx_vector_create(context, HX_F64, hx_space_nodes(space), &u));
  is_prepared_apart = false;
  STEP(hx_form_solve(form, &(hx_newton_options){.preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = 0.1}, u,
                     NULL));
  STEP(hx_restriction_digest(hx_space_restriction(space), u, &done.digest));
  void *objects[] = {mesh, space, form, u};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done;
}

// A solid on thin elements, whose refined level is just large enough for aggregates with rotations.
static outcome work_on_aggregates(hx_context *context, hx_preconditioner last) {
  static const char text[] = "unknown u[2]\n e = sym(grad(u))\n energy: inner(e, e) + u[0]\n"
                             "energy on \"xmin\": dot(u, u)";
  static bool is_prepared_apart;
  heap.paused = &is_prepared_apart;
  is_prepared_apart = true;
  outcome done = {0};
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_form *form = NULL;
  hx_operator *jacobian = NULL;
  hx_solver *solver = NULL;
  hx_vector *u = NULL, *r = NULL;
  STEP(hx_mesh_box(context, &(hx_box_options){.cells = {22, 1}}, &mesh));
  STEP(hx_space_create(mesh, &(hx_space_options){.degree = 2}, &space));
  STEP(hx_form_create(space, text, NULL, &form));
  STEP(hx_vector_create(context, HX_F64, 2 * hx_space_nodes(space), &u));
  STEP(hx_vector_create(context, HX_F64, 2 * hx_space_nodes(space), &r));
  STEP(hx_form_residual(form, u, r));
  STEP(hx_form_linearize(form, u, &jacobian));
  is_prepared_apart = false;
  STEP(hx_solver_create(jacobian, &(hx_solver_options){HX_CG, .preconditioner = last}, &solver));
  STEP(hx_solver_precondition(solver, r, u));
  STEP(hx_restriction_digest(hx_space_restriction(space), u, &done.digest));
  void *objects[] = {mesh, space, form, jacobian, solver, u, r};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done;
}

static outcome work_on_files(hx_context *context, hx_preconditioner unused) {
  (void)unused;
  static bool is_prepared_apart;
  heap.paused = &is_prepared_apart;
  is_prepared_apart = true;
  outcome done = {0};
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_operator *op = NULL;
  hx_solver *solver = NULL;
  hx_probes *probes = NULL;
  hx_vector *x = NULL, *u = NULL, *value = NULL;
  double time = 1;
  STEP(hx_mesh_box(context, &(hx_box_options){.cells = {2}}, &mesh));
  STEP(hx_space_create(mesh, &(hx_space_options){.degree = 1}, &space));
  STEP(hx_operator_helmholtz(space, &(hx_helmholtz_options){.mass = 1}, &op));
  STEP(hx_solver_create(op, &(hx_solver_options){.history = 1}, &solver));
  STEP(hx_vector_create(context, HX_F64, hx_space_nodes(space), &x));
  STEP(hx_vector_create(context, HX_F64, hx_space_nodes(space), &u));
  STEP(hx_vector_borrow(context, HX_F64, 1, HX_HOST, &done.digest, &value));
  STEP(hx_space_geometry(space, HX_NODE_COORDINATES, x));
  STEP(hx_solver_solve(solver, x, u, NULL));
  is_prepared_apart = false;
  hx_checkpoint_item items[] = {{"u", .at_nodes = u}, {"t", .scalar = &time}, {"s", .solver = solver}};
  STEP(hx_checkpoint_write(space, "starved.h5", 3, items));
  items->at_nodes = x;
  STEP(hx_checkpoint_read(space, "starved.h5", 3, items));
  STEP(hx_space_write_fields(space, "starved.pvd", &(hx_named_fields){1, &items->name, &x, .time = &time}));
  STEP(hx_probes_create(space, &(hx_probe_options){1, .points = &(double){0.7}}, &probes));
  STEP(hx_probes_evaluate(probes, x, value, NULL));
  void *objects[] = {mesh, space, op, solver, probes, x, u, value};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return done;
}

static const char *mesh_path;

static outcome work_on_a_mesh(hx_context *context, hx_preconditioner unused) {
  (void)unused;
  static bool is_local;
  heap.paused = &is_local;
  outcome done = {0};
  hx_mesh *meshes[3] = {NULL};
  hx_mesh_group group = {0};
  STEP(hx_mesh_read(context, mesh_path, &meshes[0]));
  STEP(hx_mesh_refine(meshes[0], 1, &meshes[1]));
  STEP(hx_mesh_map(meshes[1], "[y, x]", 1, &meshes[2]));
  STEP(hx_mesh_get_group(meshes[2], 0, &group));
  done.digest = (uint64_t)group.size;
  for (int n = 0; n < 3; n++) hx_release(meshes[n]);
  return done;
}

typedef outcome job(hx_context *context, hx_preconditioner last);

static int largest(int value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  return value;
}

// False once the culprit has no more allocations.
static bool survives(job *work, bool is_culprit, int64_t granted) {
  hx_context *context = NULL;
  if (hx_context_create_mpi("cpu", MPI_COMM_WORLD, &context) != HX_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 1);
  heap = (allocator){heap.live, .granted = is_culprit ? granted : -1};
  const outcome starved = work(context, HX_PRECONDITIONER_MULTIGRID);
  heap.granted = -1;
  const bool has_failed = largest(heap.has_failed), is_together = largest(starved.calls) == starved.calls;
  const hx_preconditioner last = granted % 16 ? HX_PRECONDITIONER_JACOBI : HX_PRECONDITIONER_MULTIGRID;
  const outcome next = work(context, last);
  static uint64_t first_digests[HX_PRECONDITIONER_MULTIGRID + 1];
  if (!first_digests[last]) first_digests[last] = next.digest;
  hx_release(context);
  if (starved.status == (has_failed ? HX_ERROR_MEMORY : HX_SUCCESS) && is_together &&
      next.status == HX_SUCCESS && next.digest == first_digests[last] && heap.live == 0)
    return has_failed;
  fprintf(stderr,
          "allocation %" PRId64 ": call %d ends as \"%s\", the next work as \"%s\", and %" PRId64
          " blocks leak\n",
          granted, starved.calls, hx_status_name(starved.status), hx_status_name(next.status), heap.live);
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char **argv) {
  int rank = 0, ranks = 0, failures = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  job *work = argc < 2 ? work_on_a_solve : strcmp(argv[1], "groups") == 0 ? work_on_groups : work_on_newton;
  if (argc == 2 && strcmp(argv[1], "aggregates") == 0) work = work_on_aggregates;
  if (argc == 2 && strcmp(argv[1], "files") == 0) work = work_on_files;
  if (argc > 2) {
    work = work_on_a_mesh;
    mesh_path = argv[2];
  }
  for (int culprit = 0; culprit < ranks; culprit++)
    for (int64_t granted = 0; survives(work, rank == culprit, granted); granted++) failures++;
  if (rank == 0) printf("%d allocations were failed\n", failures);
  MPI_Finalize();
  return failures == 0;
}
