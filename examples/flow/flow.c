// The splitting of Karniadakis, Israeli and Orszag, with u and p of one degree. Viscosity is implicit, and
// all other acceleration explicit. With `known` for what the earlier times give, a step is
//
//     rate u - viscosity div grad u = known - grad p.
//
// Its divergence is a Poisson equation for p, after which it is a Helmholtz equation for u.
#include "flow.h"
#include "support.h"

#include <string.h>

// With div u = 0, the viscous term is -viscosity curl curl u, of which grad q sees only a boundary integral.
static const char pressure_source[] =
    "test q\n"
    "field known[dim]\n"
    "field u[dim]\n"
    "field extrapolated[dim]\n"
    "param rate = 0\n"
    "param viscosity = 0\n"
    "spin = grad(extrapolated) - transpose(grad(extrapolated))\n"
    "residual: dot(known, grad(q))\n"
    "residual on boundary: viscosity * dot(spin * normal, grad(q)) - rate * dot(u, normal) * q\n";

static const char velocity_source[] = "test v[dim]\n"
                                      "field known[dim]\n"
                                      "field p\n"
                                      "residual: dot(known - grad(p), v)\n";

// du/dt = (now u - sum_j past_j u_j) / dt, and an explicit term is sum_j extrapolation_j a_j.
typedef struct {
  double now, past[LEVELS], extrapolation[LEVELS];
} formula;

static const formula bdf3 = {.now = 11.0 / 6, .past = {3, -1.5, 1.0 / 3}, .extrapolation = {3, -3, 1}};
static const formula bdf2 = {.now = 1.5, .past = {2, -0.5}, .extrapolation = {2, -1}};

// One step of first order would cost the whole run an order. So the first is a Runge-Kutta step of second
// order, whose two stages end at dt / 3 and dt.
static const formula first_stage = {.now = 3, .past = {3}, .extrapolation = {1}};
static const formula second_stage = {.now = 4, .past = {9, -5}, .extrapolation = {6, -5}};

static bool declares(const flow *f, const char *name) { return hx_form_length(f->problem, name) >= 0; }

void flow_set_time(flow *f, double time) {
  f->time = time;
  if (declares(f, "t")) check(hx_form_set(f->problem, "t", 1, &time));
}

// ---- A step

// The solver then renews its preconditioner.
static void set_rate(flow *f, double rate) {
  if (rate == f->rate) return;
  f->rate = rate;
  check(hx_operator_set_mass(f->velocity.op, rate, NULL));
  check(hx_form_set(f->pressure.source, "rate", 1, &rate));
}

// Moves a level to the front, and those before it back.
static void bring_forward(hx_vector *levels[], int level) {
  hx_vector *moved = levels[level];
  for (int j = level; j > 0; j--) levels[j] = levels[j - 1];
  levels[0] = moved;
}

// The present u and its acceleration take the place of the oldest.
static void remember(flow *f) {
  bring_forward(f->past_u, LEVELS - 1);
  bring_forward(f->past_a, LEVELS - 1);
  hx_vector *a = f->past_a[0];
  check(hx_vector_copy(f->u, f->past_u[0]));
  check(hx_operator_set_velocity(f->convection, f->u, NULL));
  check(hx_operator_apply(f->convection, f->u, a));
  check(hx_vector_multiply(f->minus_inverse_mass, a, a));
  if (!declares(f, "body_force")) return;
  check(hx_form_evaluate(f->problem, "body_force", f->state, f->known));
  check(hx_vector_combine(2, (double[]){1, 1}, (hx_vector *[]){a, f->known}, a));
}

static void sum_the_past(flow *f, const formula *by) {
  double weights[2 * LEVELS];
  hx_vector *terms[2 * LEVELS];
  for (int j = 0; j < LEVELS; j++) {
    weights[j] = by->past[j] / f->dt;
    weights[LEVELS + j] = by->extrapolation[j];
    terms[j] = f->past_u[j];
    terms[LEVELS + j] = f->past_a[j];
  }
  check(hx_vector_combine(2 * LEVELS, weights, terms, f->known));
  check(hx_vector_combine(LEVELS, by->extrapolation, f->past_u, f->extrapolated));
}

// x holds the guess and the boundary values.
static void solve(equation *e, hx_vector *x) {
  hx_solver_result result;
  check(hx_form_residual(e->source, NULL, e->b));
  const hx_status status = hx_solver_solve(e->solver, e->b, x, &result);
  if (status == HX_NOT_FINITE)
    errx(EXIT_FAILURE, "the flow is not finite: shorten --dt if cfl was above 0.8, or else check the case");
  check(status);
  e->iterations += result.iterations;
}

static void advance(flow *f, const formula *by, double to_time) {
  remember(f);
  sum_the_past(f, by);
  set_rate(f, by->now / f->dt);
  flow_set_time(f, to_time);
  check(hx_form_fix(f->problem, f->state));
  solve(&f->pressure, f->p);
  solve(&f->velocity, f->u);
}

void flow_step(flow *f) {
  const double begin = f->time, end = begin + f->dt;
  f->pressure.iterations = f->velocity.iterations = 0;
  if (f->steps == 0) {
    advance(f, &first_stage, begin + f->dt / 3);
    advance(f, &second_stage, end);
    bring_forward(f->past_u, 1); // the next step passes over the stage
    bring_forward(f->past_a, 1);
  } else {
    advance(f, f->steps == 1 ? &bdf2 : &bdf3, end);
  }
  f->steps++;
}

// ---- The set-up

// Makes a view of one unknown, and returns its part of the mask.
static const bool *find_unknown(const flow *f, const char *name, int components, hx_vector **view) {
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    const hx_form_item item = item_of(f->problem, n);
    if (item.kind != HX_FORM_UNKNOWN || strcmp(item.name, name) != 0 ||
        item.extents[0] * item.extents[1] != components)
      continue;
    check(hx_vector_view(f->state, item.start, item.length, view));
    return hx_form_mask(f->problem) ? hx_form_mask(f->problem) + item.start : NULL;
  }
  errx(EXIT_FAILURE, "the case must declare `unknown u[dim]` and `unknown p`");
}

// Most of these mistakes would not fail later, but give another flow than the one that was meant.
static void check_items(const flow *f) {
  int unknowns = 0;
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    const hx_form_item item = item_of(f->problem, n);
    if (item.kind == HX_FORM_UNKNOWN && ++unknowns > 2)
      errx(EXIT_FAILURE, "a case has no unknown but u and p");
    if (item.kind == HX_FORM_TEST)
      errx(EXIT_FAILURE, "a case has no test and no residual: give a force as `nodes body_force`");
    if (strcmp(item.name, "body_force") == 0 &&
        (item.kind != HX_FORM_NODAL_RESULT || item.extents[0] * item.extents[1] != f->dimension))
      errx(EXIT_FAILURE, "a force is a vector of %d, given as `nodes body_force: ...`", f->dimension);
  }
}

// Wherever p is free on the boundary, the components of u that are free must lie along it.
static void check_boundary(const flow *f, const bool *fixed_u, const bool *fixed_p) {
  const int64_t nodes = hx_space_nodes(f->space), length = f->dimension * nodes;
  double leak = 0, *is_free = calloc(length + 1, sizeof *is_free);
  if (!is_free) errx(EXIT_FAILURE, "out of memory");
  for (int64_t i = 0; i < length; i++) is_free[i] = !fixed_u || !(fixed_u[i] || fixed_p[i % nodes]);
  hx_vector *marks = borrow(is_free, length);
  hx_form *form = new_form(f->space, "unknown free[dim]\nmaximum leak on boundary: dot(free, abs(normal))");
  evaluate(form, "leak", marks, &leak);
  if (leak > 1e-3) errx(EXIT_FAILURE, "part of the boundary has no `fix` of p, or of u along its normal");
  release_all((void *[]){form, marks, NULL});
  free(is_free);
}

static equation new_equation(hx_space *space, const hx_helmholtz_options *op, const hx_solver_options *solver,
                             const char *source) {
  equation e = {.source = new_form(space, source)};
  check(hx_operator_helmholtz(space, op, &e.op));
  check(hx_operator_prepare(e.op));
  check(hx_solver_create(e.op, solver, &e.solver));
  e.b = new_vector(hx_operator_rows(e.op));
  return e;
}

// With these points, the integral of v u.grad u is exact on a parallelepiped, so nothing is aliased.
static void prepare_convection(flow *f) {
  const hx_space_options dealiased = {.degree = f->degree, .points = 3 * f->degree / 2 + 1};
  const hx_convection_options options = {.velocity = f->u, .components = f->dimension};
  hx_space *space = NULL;
  check(hx_space_create(f->mesh, &dealiased, &space));
  check(hx_operator_convection(space, &options, &f->convection));
  check(hx_operator_prepare(f->convection));
  hx_release(space);
}

// M is diagonal, so Jacobi inverts it.
static void invert_mass(flow *f) {
  const hx_helmholtz_options options = {.mass = 1, .components = f->dimension};
  hx_operator *mass = NULL;
  hx_solver *jacobi = NULL;
  check(hx_operator_helmholtz(f->space, &options, &mass));
  check(hx_solver_create(mass, &(hx_solver_options){.preconditioner = HX_PRECONDITIONER_JACOBI}, &jacobi));
  check(hx_vector_fill(f->known, -1));
  check(hx_solver_precondition(jacobi, f->known, f->minus_inverse_mass));
  release_all((void *[]){jacobi, mass, NULL});
}

// The last solutions give so good a guess that one or two cycles of multigrid finish it.
static void prepare_pressure(flow *f, double viscosity, const bool *fixed) {
  const hx_helmholtz_options laplacian = {.diffusion = 1, .mask = fixed};
  const hx_solver_options solver = {
      .preconditioner = HX_PRECONDITIONER_MULTIGRID, .rtol = f->tolerance, .history = 8};
  f->pressure = new_equation(f->space, &laplacian, &solver, pressure_source);
  check(hx_cg_prepare_multigrid(f->pressure.op));
  check(hx_form_bind(f->pressure.source, "known", f->known));
  check(hx_form_bind(f->pressure.source, "u", f->u));
  check(hx_form_bind(f->pressure.source, "extrapolated", f->extrapolated));
  check(hx_form_set(f->pressure.source, "viscosity", 1, &viscosity));
}

// In a short step the mass outweighs the diffusion, so Jacobi suffices, and no constant is left free.
static void prepare_velocity(flow *f, double viscosity, const bool *fixed) {
  const hx_helmholtz_options helmholtz = {
      .diffusion = viscosity, .mass = 1 / f->dt, .components = f->dimension, .mask = fixed};
  const hx_solver_options solver = {
      .preconditioner = HX_PRECONDITIONER_JACOBI, .rtol = f->tolerance, .keep_constants = true};
  f->velocity = new_equation(f->space, &helmholtz, &solver, velocity_source);
  check(hx_form_bind(f->velocity.source, "known", f->known));
  check(hx_form_bind(f->velocity.source, "p", f->p));
}

void flow_prepare(flow *f) {
  f->state = new_vector(hx_form_length(f->problem, NULL));
  const bool *fixed_u = find_unknown(f, "u", f->dimension, &f->u), *fixed_p = find_unknown(f, "p", 1, &f->p);
  check_items(f);
  check_boundary(f, fixed_u, fixed_p);
  flow_set_time(f, 0);
  check(hx_form_start(f->problem, f->state));

  const int64_t length = hx_vector_length(f->u);
  for (int j = 0; j < LEVELS; j++) {
    f->past_u[j] = new_vector(length);
    f->past_a[j] = new_vector(length);
  }
  f->known = new_vector(length);
  f->extrapolated = new_vector(length);
  f->minus_inverse_mass = new_vector(length);

  double viscosity = 0;
  check(hx_form_get(f->problem, "viscosity", 1, &viscosity));
  if (viscosity < 0) errx(EXIT_FAILURE, "the viscosity is %g, which is negative", viscosity);
  prepare_convection(f);
  invert_mass(f);
  prepare_pressure(f, viscosity, fixed_p);
  prepare_velocity(f, viscosity, fixed_u);
}

void flow_release(flow *f) {
  for (int j = 0; j < LEVELS; j++) release_all((void *[]){f->past_u[j], f->past_a[j], NULL});
  release_all((void *[]){f->pressure.op, f->pressure.solver, f->pressure.source, f->pressure.b, NULL});
  release_all((void *[]){f->velocity.op, f->velocity.solver, f->velocity.source, f->velocity.b, NULL});
  release_all((void *[]){f->state, f->u, f->p, f->convection, f->minus_inverse_mass, f->known,
                         f->extrapolated, NULL});
}
