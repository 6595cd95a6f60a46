// hexact solve without a form: -div(k grad u) + m u = f, by preconditioned conjugate gradients.
#include "solve.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  hx_operator *op;
  hx_vector *b, *x; // [component][node]
  hx_preconditioner preconditioner;
} problem;

// As in a form, `boundary` is every outer face, unless the mesh has a group of that name.
static hx_status mark(const domain *d, const char *group, bool *marks) {
  const hx_status status = hx_space_mark(d->space, group, marks);
  const bool is_unknown = status == HX_ERROR_ARGUMENT && strstr(cause_of(d->context), "unknown group");
  return is_unknown && strcmp(group, "boundary") == 0 ? hx_space_mark(d->space, NULL, marks) : status;
}

// Marks the group of GROUP=VALUE, and returns the value. Both sides may hold '=' too, so the text is split at
// the last that has a group on its left.
static const char *mark_group(const domain *d, char *condition, bool *marks) {
  char *const first = strchr(condition + (*condition == '='), '=');
  if (!first) refuse("--dirichlet must be GROUP=VALUE, not '%s'", condition);
  for (char *equals = strrchr(first, '=');; equals--) {
    if (*equals != '=') continue;
    *equals = '\0';
    const hx_status status = mark(d, condition, marks);
    *equals = '=';
    if (status == HX_ERROR_ARGUMENT && equals != first) continue;
    if (status == HX_ERROR_ARGUMENT) refuse("--dirichlet: %s", cause_of(d->context));
    require(d->context, status);
    return equals + 1;
  }
}

// Adds a condition's nodes to mask[node], and writes its values in g[node].
static void impose(const domain *d, char *condition, bool *mask, double *g) {
  bool *marks = allocate(d->nodes, sizeof *marks);
  const char *text = mark_group(d, condition, marks);
  const coefficient value =
      parse_coefficient("the value in --dirichlet", text, -DBL_MAX, d->request->precision);
  double *values = value.expression ? expression_at_nodes(d, &value, marks) : NULL;
  for (int64_t i = 0; i < d->nodes; i++) {
    if (!marks[i]) continue;
    mask[i] = true;
    g[i] = values ? values[i] : value.number;
  }
  free(values);
  free(marks);
}

// Puts the boundary values in x: the exact[node] if given. Returns their mask.
static bool *fix_boundary(const domain *d, const double *exact, hx_vector *x) {
  const solve_request *request = d->request;
  bool *mask = allocate(request->components * d->nodes, sizeof *mask);
  double *g = allocate(d->nodes, sizeof *g);
  if (request->conditions.count == 0) require(d->context, hx_space_mark(d->space, NULL, mask));
  for (int k = 0; k < request->conditions.count; k++) impose(d, request->conditions.items[k], mask, g);
  for (int64_t i = 0; exact && i < d->nodes; i++) g[i] = mask[i] ? exact[i] : 0;
  for (int c = 1; c < request->components; c++)
    memcpy(mask + c * d->nodes, mask, (size_t)d->nodes * sizeof *mask);

  hx_vector *first = new_view(d->context, x, 0, d->nodes);
  write_doubles(d->context, first, g);
  replicate(d, x);
  hx_release(first);
  free(g);
  return mask;
}

static hx_operator *new_operator(const domain *d, const bool *mask) {
  const solve_request *request = d->request;
  hx_vector *k = request->diffusion.expression ? expression_at_points(d, &request->diffusion, 0) : NULL;
  hx_vector *m = request->mass.expression ? expression_at_points(d, &request->mass, 0) : NULL;
  const hx_helmholtz_options helmholtz = {.diffusion = request->diffusion.number,
                                          .mass = request->mass.number,
                                          .diffusion_at_points = k,
                                          .mass_at_points = m,
                                          .mask = mask,
                                          .components = request->components,
                                          .precision = request->precision};
  hx_operator *op = NULL;
  require(d->context, hx_operator_helmholtz(d->space, &helmholtz, &op));
  hx_release(k);
  hx_release(m);
  return op;
}

// With M the mass operator, b = M f for a source f[node], and F (M 1) for a number F.
static void build_right_hand_side(const domain *d, const double *f, hx_vector *b) {
  hx_context *context = d->context;
  const coefficient *source = &d->request->source;
  hx_vector *first = new_view(context, b, 0, d->nodes);
  if (f) {
    hx_operator *mass = new_mass(d);
    hx_vector *field = new_vector(context, d->request->precision, d->nodes);
    write_doubles(context, field, f);
    require(context, hx_operator_apply(mass, field, first));
    hx_release(field);
    hx_release(mass);
  } else if (source->expression) {
    integrate_expression(d, source, first);
  } else {
    require(context, hx_vector_fill(first, source->number));
    require(context, hx_vector_multiply(first, d->node_volumes, first));
  }
  replicate(d, b);
  hx_release(first);
}

static problem set_up(const domain *d) {
  const solve_request *request = d->request;
  const int64_t length = request->components * d->nodes;
  problem p = {.b = new_vector(d->context, request->precision, length),
               .x = new_vector(d->context, request->precision, length)};
  double *exact = NULL, *f = NULL;
  if (request->manufactured) {
    exact = allocate(d->nodes, sizeof *exact);
    f = allocate(d->nodes, sizeof *f);
    manufacture(d->context, request, &d->info, d->space, exact, f);
  }
  bool *mask = fix_boundary(d, exact, p.x);
  p.op = new_operator(d, mask);
  build_right_hand_side(d, f, p.b);
  free(mask);
  free(exact);
  free(f);
  hx_vector *product = new_vector(d->context, request->precision, length);
  require(d->context, hx_operator_apply(p.op, p.x, product)); // compiles the one action that CG takes
  hx_release(product);
  if (request->preconditioner < 0) require(d->context, hx_choose_preconditioner(p.op, &p.preconditioner));
  else p.preconditioner = (hx_preconditioner)request->preconditioner;
  if (p.preconditioner == HX_PRECONDITIONER_MULTIGRID) require(d->context, hx_cg_prepare_multigrid(p.op));
  require(d->context, hx_context_synchronize(d->context));
  return p;
}

static hx_status iterate(const solve_request *request, const problem *p, hx_cg_result *result) {
  const hx_cg_options options = {.op = p->op,
                                 .preconditioner = p->preconditioner,
                                 .monitor = progress_is_shown() ? show_convergence : NULL,
                                 .user = &(convergence){"iteration", .rtol = request->rtol},
                                 .rtol = request->rtol,
                                 .max_iterations = request->max_iterations,
                                 .true_residual = true};
  const hx_status status = hx_cg_solve(&options, 1, &p->b, &p->x, result);
  if (result->removed_source != 0)
    remark("with no mass and no Dirichlet node the source must have zero mean, so its mean, %g, was taken "
           "from it",
           result->removed_source);
  return status;
}

// What a breakdown leaves must not replace a good file, unless it is better than the first guess.
static bool is_worth_writing(hx_status status, const hx_cg_result *result) {
  return status == HX_SUCCESS ||
         (result->iterations > 0 && (status == HX_NOT_CONVERGED || result->true_residual < result->rhs_norm));
}

bool solve_helmholtz(const domain *d, double start_seconds) {
  const solve_request *request = d->request;
  problem p = set_up(d);
  const double ready = wall_seconds();
  hx_cg_result result = {0};
  const hx_status status = iterate(request, &p, &result);
  const bool converged = has_converged(d->context, status);
  const double done = wall_seconds();
  hx_release(p.op);
  hx_release(p.b);

  const double integral = integrate(d, p.x);
  uint64_t digest = 0;
  require(d->context, hx_restriction_digest(hx_space_restriction(d->space), p.x, &digest));
  const double error = request->manufactured ? manufactured_error(d->context, request, d->mesh, p.x) : 0;
  tensor *probes = read_probes(
      d, (hx_form_item){.rank = request->components > 1, .extents = {request->components, 1}}, p.x);

  char *output = NULL;
  if (request->output && is_worth_writing(status, &result))
    output = write_output(d, &(hx_named_fields){.count = 1, .names = (const char *[]){"u"}, .values = &p.x});
  else if (request->output) remark("%s was not written, since the solve got nowhere", request->output);

  relay_warnings(d->context);
  const bool is_trivial = converged && result.iterations == 0 && result.rhs_norm == 0;
  const double residual = is_trivial ? 0 : result.true_residual / result.rhs_norm;
  if (converged) check_residual(request, residual);

  record out = {.json = request->json};
  put_domain(&out, d, p.preconditioner, request->components);
  put_integer(&out, "iterations", result.iterations);
  put_truth(&out, "converged", converged);
  put_real(&out, "residual", residual);
  put_real(&out, "integral", integral);
  if (result.removed_source != 0) put_real(&out, "removed_source", result.removed_source);
  if (request->manufactured) put_real(&out, "l2_error", error);
  put_tensor_list(&out, "probes", probes, request->probes.count);
  put_digest(&out, "digest", digest);
  put_measurement(&out, "setup_seconds", ready - start_seconds);
  put_measurement(&out, "solve_seconds", done - ready);
  if (output) put_text(&out, "output", output);
  put_warnings(&out);
  end_record(&out);
  free(output);
  free(probes);
  hx_release(p.x);
  return converged;
}
