// hexact solve: -div(k grad u) + m u = f on a mesh, by preconditioned conjugate gradients.
//
// Every figure but the times comes from the library's reproducible operators and sums.
#include "solve.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_context *context;
  hx_mesh *mesh;
  hx_mesh_info info;
  hx_space *space;
  hx_share share;
  hx_operator *op;
  hx_vector *b, *x;        // [component][node]
  hx_vector *node_volumes; // [node]: M 1, the integral of each basis function
  double volume;
  hx_preconditioner preconditioner;
} problem;

// Copies the first component of a vector to the others.
static void replicate(hx_context *context, hx_vector *vector, int components) {
  hx_vector *first = borrow_part(context, vector, 0, components);
  for (int c = 1; c < components; c++) {
    hx_vector *other = borrow_part(context, vector, c, components);
    require(context, hx_vector_copy(first, other));
    hx_release(other);
  }
  hx_release(first);
}

// Fills a vector with 1 at the nodes that this rank owns and 0 at the others, so that a dot takes each once.
static void fill_owned(const problem *p, hx_vector *vector, int components) {
  hx_vector *owned = NULL;
  require(p->context, hx_vector_borrow(p->context, hx_vector_precision(vector), p->share.owned_nodes,
                                       hx_vector_memory(vector), hx_vector_data(vector), &owned));
  require(p->context, hx_vector_fill(vector, 0));
  require(p->context, hx_vector_fill(owned, 1));
  replicate(p->context, vector, components);
  hx_release(owned);
}

// Marks the Dirichlet nodes in mask[node], and writes their values in g[node]: the exact[node] if given.
static void mark_boundary(const problem *p, const solve_request *request, const double *exact, bool *mask,
                          double *g) {
  const int64_t nodes = hx_space_nodes(p->space);
  bool *marks = allocate(nodes, sizeof *marks);
  for (int k = 0; k < request->condition_count; k++) {
    const boundary_condition *c = &request->conditions[k];
    require(p->context, hx_space_mark(p->space, c->group, marks));
    for (bool *mark = marks; (mark = memchr(mark, true, (size_t)(marks + nodes - mark))); *mark++ = false) {
      const int64_t i = mark - marks;
      mask[i] = true;
      g[i] = exact ? exact[i] : c->value;
    }
  }
  free(marks);
}

// Makes the masked operator, and puts the boundary values in x.
static void build_operator(problem *p, const solve_request *request, const double *exact) {
  const int64_t nodes = hx_space_nodes(p->space);
  bool *mask = allocate(request->components * nodes, sizeof *mask);
  double *g = allocate(nodes, sizeof *g);
  mark_boundary(p, request, exact, mask, g);
  for (int c = 1; c < request->components; c++) memcpy(mask + c * nodes, mask, (size_t)nodes * sizeof *mask);

  hx_vector *first = borrow_part(p->context, p->x, 0, request->components);
  write_doubles(p->context, first, g);
  replicate(p->context, p->x, request->components);
  hx_release(first);
  free(g);

  const hx_helmholtz_options helmholtz = {.diffusion = request->diffusion,
                                          .mass = request->mass,
                                          .mask = mask,
                                          .components = request->components,
                                          .precision = request->precision};
  require(p->context, hx_operator_helmholtz(p->space, &helmholtz, &p->op));
  free(mask);
}

// With M the mass operator, b = M f for a source f[node], or else F (M 1). Also finds the volume, 1' M 1.
static void build_right_hand_side(problem *p, const solve_request *request, const double *f) {
  hx_context *context = p->context;
  hx_operator *mass = NULL;
  const hx_helmholtz_options options = {.mass = 1, .precision = request->precision};
  require(context, hx_operator_helmholtz(p->space, &options, &mass));
  hx_vector *field = new_vector(context, request->precision, hx_space_nodes(p->space));
  require(context, hx_vector_fill(field, 1));
  require(context, hx_operator_apply(mass, field, p->node_volumes));
  fill_owned(p, field, 1);
  require(context, hx_step_dot(1, &field, &p->node_volumes, NULL, (hx_total){.value = &p->volume}));

  hx_vector *first = borrow_part(context, p->b, 0, request->components);
  if (f) {
    write_doubles(context, field, f);
    require(context, hx_operator_apply(mass, field, first));
  } else {
    require(context, hx_vector_fill(field, request->source));
    require(context, hx_vector_multiply(field, p->node_volumes, first));
  }
  replicate(context, p->b, request->components);
  hx_release(first);
  hx_release(field);
  hx_release(mass);
}

// With N elements across, Jacobi takes upwards of sqrt(N^2 degree^3) iterations. Multigrid repays its set-up
// from about 100 on.
static hx_preconditioner default_preconditioner(int degree, const hx_mesh_info *mesh) {
  double ratio = (double)mesh->elements * (double)mesh->elements;
  for (int d = 0; d < mesh->dimension; d++) ratio = ratio * degree * degree * degree / (100 * 100);
  return ratio >= 1 ? HX_PRECONDITIONER_MULTIGRID : HX_PRECONDITIONER_JACOBI;
}

// The vectors of b, x, r, A p and four directions, and the restriction's offsets by elements and by rows.
static double least_bytes(const solve_request *request, const hx_mesh_info *mesh) {
  const double vectors = 8.0 * request->components * (double)entry_size(request->precision);
  return (double)mesh->elements *
         (vectors * pow(request->degree, mesh->dimension) + 8 * pow(request->degree + 1, mesh->dimension));
}

static problem set_up(const solve_request *request) {
  problem p = {.context = open_context()};
  show_progress("reading the mesh");
  p.mesh = open_mesh(p.context, request->mesh);
  relay_warnings(p.context);
  require(p.context, hx_mesh_get_info(p.mesh, &p.info));
  require_memory(p.context, least_bytes(request, &p.info));
  if (request->output) check_output(request->output, p.info.dimension);
  if (request->manufactured && p.info.periodic)
    refuse("%s is periodic, and the solution of --manufactured is not", request->mesh);

  show_progress("setting up %" PRId64 " elements", p.info.elements);
  const hx_space_options space = {.degree = request->degree, .quadrature = request->quadrature};
  require(p.context, hx_space_create(p.mesh, &space, &p.space));
  require(p.context, hx_restriction_get_share(hx_space_restriction(p.space), &p.share));
  const int64_t nodes = hx_space_nodes(p.space);
  p.b = new_vector(p.context, request->precision, request->components * nodes);
  p.x = new_vector(p.context, request->precision, request->components * nodes);
  p.node_volumes = new_vector(p.context, request->precision, nodes);

  double *exact = NULL, *f = NULL;
  if (request->manufactured) {
    exact = allocate(nodes, sizeof *exact);
    f = allocate(nodes, sizeof *f);
    manufacture(p.context, request, &p.info, p.space, exact, f);
  }
  build_operator(&p, request, exact);
  build_right_hand_side(&p, request, f);
  free(exact);
  free(f);
  hx_vector *product = new_vector(p.context, request->precision, request->components * nodes);
  require(p.context, hx_operator_apply(p.op, p.x, product)); // compiles the one action that CG takes
  hx_release(product);
  p.preconditioner = request->preconditioner < 0 ? default_preconditioner(request->degree, &p.info)
                                                 : (hx_preconditioner)request->preconditioner;
  if (p.preconditioner == HX_PRECONDITIONER_MULTIGRID) require(p.context, hx_cg_prepare_multigrid(p.op));
  require(p.context, hx_context_synchronize(p.context));
  return p;
}

typedef struct {
  double rtol, first_residual, shown_at;
} convergence;

static hx_status show_convergence(void *user, int64_t iteration, double residual) {
  convergence *state = user;
  if (iteration == 0) state->first_residual = residual;
  if (residual > 0 && wall_seconds() - state->shown_at > 0.1) {
    const double fall = residual / state->first_residual; // progress is by digits gained
    const double done = state->rtol > 0 && state->rtol < 1 ? log(fall) / log(state->rtol) : 0;
    show_progress("iteration %" PRId64 ", residual %.2e, %d%%", iteration, fall,
                  (int)(100 * fmin(fmax(done, 0), 1)));
    state->shown_at = wall_seconds();
  }
  return HX_SUCCESS;
}

// A solve that stopped short says why, and still leaves an iterate to report.
static hx_status iterate(problem *p, const solve_request *request, hx_cg_result *result) {
  const hx_cg_options options = {.op = p->op,
                                 .preconditioner = p->preconditioner,
                                 .monitor = progress_is_shown() ? show_convergence : NULL,
                                 .user = &(convergence){.rtol = request->rtol},
                                 .rtol = request->rtol,
                                 .max_iterations = request->max_iterations,
                                 .true_residual = true};
  const hx_status status = hx_cg_solve(&options, 1, &p->b, &p->x, result);
  clear_progress();
  if (result->removed_source != 0)
    remark("with no mass and no Dirichlet node the source must have zero mean, so its mean, %g, was taken "
           "from it",
           result->removed_source);
  if (status == HX_NOT_CONVERGED || status == HX_INDEFINITE || status == HX_NOT_FINITE)
    remark("%s", hx_context_message(p->context));
  else require(p->context, status);
  require(p->context, hx_context_synchronize(p->context));
  return status;
}

// What a breakdown leaves must not replace a good file, unless it is better than the first guess.
static bool is_worth_writing(hx_status status, const hx_cg_result *result) {
  return status == HX_SUCCESS ||
         (result->iterations > 0 && (status == HX_NOT_CONVERGED || result->true_residual < result->rhs_norm));
}

// CG updates its residual by a recurrence, which goes on falling after rounding has stopped the true one.
static void check_residual(const solve_request *request, double residual) {
  const double far = 100;
  if (!(residual > far * request->rtol)) return;
  warn("the true residual, %.2g, is far above the tolerance, %g: rounding in %s holds it there, so u "
       "may be less accurate than was asked",
       residual, request->rtol, precision_name(request->precision));
}

// The sum over components of (M 1)' x. It uses up b.
static double integrate(problem *p, int components) {
  double integral = 0;
  fill_owned(p, p->b, components);
  require(p->context, hx_step_dot(1, &p->x, &p->b, p->node_volumes, (hx_total){.value = &integral}));
  if (!(fabs(integral) < 0x1p-960) || hx_vector_precision(p->x) != HX_F64) return integral;

  // The terms may have underflowed, so they are formed again, larger.
  hx_vector *lift = new_vector(p->context, HX_F64, hx_vector_length(p->b));
  require(p->context, hx_vector_fill(lift, 0x1p120));
  require(p->context, hx_vector_multiply(lift, p->b, p->b));
  require(p->context, hx_step_dot(1, &p->x, &p->b, p->node_volumes, (hx_total){.value = &integral}));
  hx_release(lift);
  return 0x1p-120 * integral;
}

int solve_command(int argc, char **argv) {
  join_ranks();
  const solve_request request = parse_solve_request(argc, argv);
  const double start = wall_seconds();
  problem p = set_up(&request);
  const double ready = wall_seconds();
  hx_cg_result result = {0};
  const hx_status status = iterate(&p, &request, &result);
  const bool converged = status == HX_SUCCESS;
  const double done = wall_seconds();
  hx_release(p.op);

  const double integral = integrate(&p, request.components);
  uint64_t digest = 0;
  require(p.context, hx_restriction_digest(hx_space_restriction(p.space), p.x, &digest));
  const double error = request.manufactured ? manufactured_error(p.context, &request, p.mesh, p.x) : 0;

  char *output = NULL;
  if (request.output && is_worth_writing(status, &result))
    output = write_output(p.context, &request, &p.info, p.space, p.x);
  else if (request.output) remark("%s was not written, since the solve got nowhere", request.output);

  relay_warnings(p.context);
  const bool is_trivial = converged && result.iterations == 0 && result.rhs_norm == 0;
  const double residual = is_trivial ? 0 : result.true_residual / result.rhs_norm;
  if (converged) check_residual(&request, residual);

  record out = {.json = request.json};
  put_text(&out, "backend", hx_context_backend(p.context));
  put_text(&out, "mesh", request.mesh);
  put_integer(&out, "degree", request.degree);
  put_text(&out, "precision", precision_name(request.precision));
  put_text(&out, "precond", preconditioner_names[p.preconditioner]);
  put_integer(&out, "elements", p.info.elements);
  put_integer(&out, "dofs", request.components * p.share.all_nodes);
  put_real(&out, "volume", p.volume);
  put_integer(&out, "iterations", result.iterations);
  put_truth(&out, "converged", converged);
  put_real(&out, "residual", residual);
  put_real(&out, "integral", integral);
  if (result.removed_source != 0) put_real(&out, "removed_source", result.removed_source);
  if (request.manufactured) put_real(&out, "l2_error", error);
  put_digest(&out, "digest", digest);
  put_measurement(&out, "setup_seconds", ready - start);
  put_measurement(&out, "solve_seconds", done - ready);
  if (output) put_text(&out, "output", output);
  put_warnings(&out);
  end_record(&out);
  free(output);

  void *const objects[] = {p.node_volumes, p.x, p.b, p.space, p.mesh, p.context};
  for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) hx_release(objects[i]);
  free(request.conditions);
  return converged ? 0 : EXIT_CHECK_FAILED;
}
