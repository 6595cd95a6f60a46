// Operators, their diagonals, and whole solves.
#include "cases.h"

typedef enum { MASS, DIFFUSION, HELMHOLTZ, VARIABLE_HELMHOLTZ, CONVECTION } physics;

typedef struct {
  hx_precision precision;
  physics physics;
  space_shape space;
  hx_action action;
  bool masked;
} problem;

static const problem first_problems[] = {
    {HX_F64, DIFFUSION, {{3, 8, 8, .quadrature = HX_LOBATTO}, 1, 1, GRID}, HX_APPLY, true},
    {HX_F32, VARIABLE_HELMHOLTZ, {{3, 4, 5, .quadrature = HX_GAUSS}, 2, 3, GRID}, HX_APPLY, true},
    {HX_F64, MASS, {{2, 3, 4, .quadrature = HX_GAUSS}, 1, 2, PERIODIC}, HX_ADD, false},
    {HX_F64, CONVECTION, {{3, 4, 6, .quadrature = HX_GAUSS}, 1, 1, TANGLED}, HX_TRANSPOSE, false},
    // Small enough for a thread to an element.
    {HX_F64, MASS, {{3, 3, 4, .quadrature = HX_GAUSS}, 1, 2, GRID}, HX_ADD, true},
    {HX_F32, HELMHOLTZ, {{3, 2, 3, .quadrature = HX_GAUSS}, 1, 1, PERIODIC}, HX_APPLY, true},
    {HX_F64, DIFFUSION, {{3, 3, 3, .quadrature = HX_LOBATTO}, 1, 1, TANGLED}, HX_APPLY, false}};

// Four shapes in five walk through every kind, degree and precision in 3D, in an order whose every
// beginning is a fair sample. The fifth is 1D or 2D.
static problem draw_problem(const trial *t) {
  if (t->shape < COUNT(first_problems)) return first_problems[t->shape];
  enum { EITHER = -1, DEGREES = HX_MAX_NODES - 1, KINDS = 7, ALL = KINDS * DEGREES * 2 };
  static const struct {
    physics physics;
    int quadrature;
    bool transposed;
  } kinds[KINDS] = {
      {MASS, EITHER, false},      {DIFFUSION, HX_GAUSS, false},       {DIFFUSION, HX_LOBATTO, false},
      {HELMHOLTZ, EITHER, false}, {VARIABLE_HELMHOLTZ, EITHER, true}, {CONVECTION, EITHER, false},
      {CONVECTION, EITHER, true}};
  const int n = t->shape - COUNT(first_problems);
  const bool solid = n % 5 < 4;
  const int step = solid ? (n - n / 5) * 47 % ALL : of_shape(t, "step", 0, ALL - 1);
  const int kind = step % KINDS, P = 2 + step / KINDS % DEGREES;
  const bool lobatto = kinds[kind].quadrature == EITHER ? of_shape(t, "quadrature", 0, 2) == 0
                                                        : kinds[kind].quadrature == HX_LOBATTO;
  // Half of those that leave the rule open also take an unusual number of points, or the direct gradient.
  const int oddity = kinds[kind].quadrature == EITHER ? of_shape(t, "oddity", 0, 7) : 7;
  const int Q =
      (int[]){P > 2 ? P - 1 : P, lobatto ? P + 1 : P, (3 * P + 1) / 2, P + !lobatto}[oddity < 3 ? oddity : 3];
  return (problem){
      (hx_precision)(step / (KINDS * DEGREES)),
      kinds[kind].physics,
      {{solid ? 3 : 1 + (n / 5 % 3 > 0), P, Q, (hx_quadrature)lobatto,
        oddity == 3 ? HX_GRADIENT_DIRECT : HX_GRADIENT_DEFAULT},
       (int[]){1, 1, 1, 2, P - 1}[of_shape(t, "order", 0, 4)],
       (int[]){1, 1, 2, 3}[of_shape(t, "components", 0, 3)],
       (topology[]){GRID, GRID, GRID, GRID, PERIODIC, TANGLED}[of_shape(t, "topology", 0, 5)]},
      (hx_action)((kinds[kind].transposed ? HX_TRANSPOSE : HX_APPLY) + (of_shape(t, "add", 0, 3) == 0)),
      of_shape(t, "masked", 0, 1)};
}

static hx_vector *coefficient(trial *t, const char *name, int64_t length) {
  return t->variant.data == DATA_TINY ? input(t, name, length) : finite_input(t, name, length, 1.5);
}

static hx_operator *make_operator(trial *t, const problem *p, int cost) {
  static const char *const names[] = {"mass", "diffusion", "Helmholtz", "variable Helmholtz", "convection"};
  t->precision = p->precision;
  describe(t, "%s%s, ", names[p->physics], p->masked ? ", masked" : "");
  const int components = p->space.components, d = p->space.basis.dimension;
  hx_space *space = draw_space(t, &p->space, cost * components);
  const int64_t nodes = hx_space_nodes(space), points = hx_space_points(space);
  bool *mask = p->masked ? scratch(t, components * nodes, sizeof *mask) : NULL; // enough for any layout
  for (int64_t i = 0; mask && i < components * nodes; i++) mask[i] = of_entry(t, "mask", i, 0, 4) == 0;

  hx_operator *op = NULL;
  if (p->physics == CONVECTION) {
    hx_convection_options options = {.mask = mask, .components = components};
    if (t->shape % 4 == 0) options.velocity = coefficient(t, "velocity", d * nodes);
    else options.velocity_at_points = coefficient(t, "velocity", d * points);
    must(t, hx_operator_convection(space, &options, &op));
  } else {
    hx_helmholtz_options options = {p->physics == MASS ? 0 : 0.7, p->physics == DIFFUSION ? 0 : 1.3,
                                    .mask = mask, .components = components, .precision = t->precision};
    const int variable = p->physics == VARIABLE_HELMHOLTZ ? of_case(t, "variable", 1, 3) : 0;
    if (variable & 1) options.diffusion = 0, options.diffusion_at_points = coefficient(t, "k", points);
    if (variable & 2) options.mass = 0, options.mass_at_points = coefficient(t, "m", points);
    must(t, hx_operator_helmholtz(space, &options, &op));
  }
  return own(t, op);
}

void operator_case(trial *t) {
  const problem p = draw_problem(t);
  describe(t, "%s ", action_name(p.action));
  hx_operator *op = make_operator(t, &p, 1);
  hx_vector *in = input(t, "in", hx_operator_rows(op)), *out = output(t, "out", hx_operator_rows(op));
  pin_strategy(t);
  must(t, hx_operator_act(op, p.action, in, out));
  note_strategy(t);
}

void diagonal_case(trial *t) {
  const problem p = draw_problem(t);
  hx_operator *op = make_operator(t, &p, 2);
  must(t, hx_operator_diagonal(op, output(t, "diagonal", hx_operator_rows(op))));
}

// One node's ordered sum then spans many blocks and threads.
void hub_case(trial *t) {
  const problem p = {t->precision,
                     t->shape < 2 ? MASS : HELMHOLTZ,
                     {{t->shape ? 2 : 3, 3 + t->shape / 4, 4, .quadrature = HX_GAUSS}, 1, 2, HUB},
                     HX_ADD,
                     true};
  hx_operator *op = make_operator(t, &p, 64);
  const int64_t rows = hx_operator_rows(op);
  must(t, hx_operator_act(op, p.action, input(t, "in", rows), output(t, "out", rows)));
  must(t, hx_operator_diagonal(op, output(t, "diagonal", rows)));
}

static void solve(trial *t, const hx_cg_options *options, int count) {
  const int64_t length = hx_operator_rows(options->op);
  hx_vector **b = list_of(t, input, "b", count, length), **x = list_of(t, output, "x", count, length);
  hx_cg_result result = {0};
  const hx_status status = hx_cg_solve(options, count, b, x, &result);
  if (status < HX_NOT_CONVERGED) must(t, status);
  const double outcome[] = {status,
                            (double)result.iterations,
                            result.rhs_norm,
                            result.first_residual,
                            result.last_residual,
                            result.true_residual};
  place(t, "status_and_result", COUNT(outcome), outcome,
        (placement){HX_F64, .staged = true, .is_output = true});
}

static hx_status scale_by(void *factors, int count, hx_vector *const in[], hx_vector *const out[],
                          void *stream) {
  (void)stream;
  hx_status status = HX_SUCCESS;
  for (int c = 0; c < count && status == HX_SUCCESS; c++) status = hx_vector_multiply(factors, in[c], out[c]);
  return status;
}

// On the first two problems, whose kernels are compiled already.
void solve_case(trial *t) {
  enum { NONE, JACOBI, CALLBACK };
  hx_operator *op = make_operator(t, &first_problems[t->shape % 2], 8);
  const int64_t length = hx_operator_rows(op);
  const int preconditioner = of_case(t, "preconditioner", NONE, CALLBACK), count = of_case(t, "count", 1, 2);
  const hx_cg_options options = {
      .op = op,
      .preconditioner = preconditioner == JACOBI ? HX_PRECONDITIONER_JACOBI : HX_PRECONDITIONER_NONE,
      .precondition = preconditioner == CALLBACK ? scale_by : NULL,
      .user = finite_input(t, "factors", length, 2),
      .weights = of_case(t, "weighted", 0, 2) ? NULL : finite_input(t, "weights", length, 30),
      .rtol = 0.1,
      .max_iterations = 11,
      .ring = of_case(t, "ring", 0, 10),
      .true_residual = true};
  describe(t, ", %d vectors, preconditioner %d, ring %d", count, preconditioner, options.ring);
  solve(t, &options, count);
}

// The first has enough vertices for aggregates, and the second is singular.
void multigrid_case(trial *t) {
  static const problem problems[] = {
      {HX_F64, DIFFUSION, {{3, 3, 3, .quadrature = HX_LOBATTO}, 1, 3, GRID}, .masked = true},
      {HX_F32, DIFFUSION, {{2, 5, 6, .quadrature = HX_GAUSS}, 2, 1, PERIODIC}, .masked = false},
      {HX_F64, DIFFUSION, {{3, 8, 8, .quadrature = HX_LOBATTO}, 1, 1, GRID}, .masked = true},
      {HX_F32, VARIABLE_HELMHOLTZ, {{3, 4, 5, .quadrature = HX_GAUSS}, 2, 3, GRID}, .masked = true},
      {HX_F64, HELMHOLTZ, {{3, 2, 3, .quadrature = HX_GAUSS}, 1, 2, PERIODIC}, .masked = false},
      {HX_F64, HELMHOLTZ, {{2, 16, 17, .quadrature = HX_GAUSS}, 3, 1, TANGLED}, .masked = true}};
  hx_operator *op = make_operator(t, &problems[t->shape], 1);
  solve(t, &(hx_cg_options){op, .preconditioner = HX_PRECONDITIONER_MULTIGRID, .max_iterations = 2}, 1);
}
