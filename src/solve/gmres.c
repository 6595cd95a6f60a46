// Restarted GMRES, preconditioned on the right. A cycle of m iterations finds
//
//     A M^-1 V_m = V_(m+1) H,  with V orthonormal and v_0 = r / |r|      by modified Gram-Schmidt
//     the y of least | |r| e_0 - H y |                                   by Givens rotations: H = Q R
//     x += M^-1 V_m y
//
// It is flexible where M^-1 may not be one linear map: a callback, or multigrid, which rounds to float. Then
// each z_j = M^-1 v_j is kept, and x += Z_m y.
//
// Only b - A x, formed after each cycle, decides how the solve ends.
#include "solve/solve.h"
#include "solve/units.h"

#include <inttypes.h>
#include <math.h>

// Unless the caller sets their length, slow cycles double, while the basis stays within MOST_ENTRIES.
enum { FIRST_LENGTH = 30, MOST_LENGTH = 960, MOST_ENTRIES = 1 << 27 };

// What a cycle leaves of the residual, if it is slow, and if it has stagnated.
static const double slow = 0.7, stagnant = 0.9999;

// What iteration j adds.
typedef struct {
  hx_work v, z;
  double *r;           // [j + 2]: column j of H, and then of R
  double cosine, sine; // of the rotation of rows j and j + 1
  double g;            // entry j of Q' |r| e_0, and then of y
} column;

typedef struct {
  hx_solve *solve;
  hx_system *system;
  hx_work w, z; // all columns share z, unless it is flexible
  column *columns;
  double *dots;     // [most + 2] on the device: -1, and then a column of H
  int made;         // of the columns
  int length, most; // of a cycle
  double largest;   // |A M^-1 v| so far
  bool is_singular; // on the basis of this cycle
} gmres;

static bool is_flexible(const hx_system *system) {
  return system->options.precondition || system->inverse->kind == HX_PRECONDITIONER_MULTIGRID;
}

// ---- One iteration

// sqrt(a^2 + b^2), in range.
static double hypotenuse(double a, double b) {
  const double most = fmax(fabs(a), fabs(b)), ratio = most > 0 ? fmin(fabs(a), fabs(b)) / most : 0;
  return most * sqrt(fma(ratio, ratio, 1));
}

static void rotate(const column *by, double *upper, double *lower) {
  const double a = *upper, b = *lower;
  *upper = fma(by->cosine, a, by->sine * b);
  *lower = fma(by->cosine, b, -(by->sine * a));
}

// v_j = u / norm. Collective, since the column is made on first use.
static bool set_vector(gmres *s, int j, hx_work u, double norm) {
  hx_system *system = s->system;
  column *c = &s->columns[j];
  if (j == s->made) {
    c->v = hx_system_work(system, 1);
    c->z = j > 0 && is_flexible(system) ? hx_system_work(system, 1) : s->z;
    c->r = hx_pool_allocate(system->pool, j + 2, sizeof *c->r);
    if (!hx_agree(system->call)) return false;
    s->made++;
  }
  const bool is_double = system->shape.precision == HX_F64;
  HX_RUN(system->shape.device, HX_F32, convert,
         &(hx_convert_job){system->shape.length, 1 / norm, is_double, is_double, *u.arrays, *c->v.arrays});
  return true;
}

// h_i = v_i.w and w -= h_i v_i for each i <= j, and then h_(j+1) = w.w. With one rank, the dots stay on the
// device until the last is done.
static void subtract_basis(gmres *s, int j, double *h) {
  hx_system *system = s->system;
  const bool waits = hx_system_is_distributed(system);
  for (int i = 0; i <= j + 1; i++) {
    const hx_list v = i <= j ? s->columns[i].v.arrays : s->w.arrays;
    double *dot = &s->dots[1 + i];
    if (waits) h[i] = hx_system_dot(system, v, s->w.arrays);
    else hx_run_dot(&system->shape, v, s->w.arrays, NULL, (hx_tally){.sum = system->sums, .value = dot});
    const hx_scalar factor = waits ? (hx_scalar){.constant = -h[i]} : (hx_scalar){dot, s->dots, 0};
    if (i <= j) hx_run_solution(&system->shape, 1, &factor, v, s->w.arrays);
  }
  if (!waits) hx_device_copy(system->shape.device, HX_TO_HOST, h, s->dots + 1, (size_t)(j + 2) * sizeof *h);
}

// Fills column j of H, and leaves w = H[j + 1][j] v_(j+1). Returns |A M^-1 v_j|.
static double orthogonalize(gmres *s, int j) {
  hx_system *system = s->system;
  double *h = s->columns[j].r;
  hx_system_precondition(system, 1, s->columns[j].v, s->columns[j].z);
  hx_system_apply(system, true, s->columns[j].z, s->w);
  subtract_basis(s, j, h);
  h[j + 1] = sqrt(h[j + 1]);
  double square = 0;
  for (int i = 0; i <= j + 1; i++) square = fma(h[i], h[i], square);
  return sqrt(square);
}

// Makes column j that of R, and *residual the last entry of Q' |r| e_0. False if R is singular.
static bool triangulate(gmres *s, int j, double *residual) {
  column *c = &s->columns[j];
  for (int i = 0; i < j; i++) rotate(&s->columns[i], &c->r[i], &c->r[i + 1]);
  const double pivot = hypotenuse(c->r[j], c->r[j + 1]);
  if (pivot <= hx_system_epsilon(s->system) * s->largest) return false;
  c->cosine = c->r[j] / pivot;
  c->sine = c->r[j + 1] / pivot;
  c->r[j] = pivot;
  c->g = c->cosine * *residual;
  *residual *= -c->sine;
  return true;
}

// ---- One cycle

static bool is_at_limit(const hx_solve *solve) {
  const int64_t limit = solve->system.options.max_iterations;
  return limit && solve->result.iterations >= limit;
}

// Collective. Whether the fault lies in z = M^-1 v, before the operator.
static const char *cause_of_infinity(const hx_system *system, hx_list z) {
  if (!is_flexible(system) || isfinite(hx_system_dot(system, z, z))) return "";
  return system->options.precondition
             ? ". The precondition callback's result is not finite"
             : ". Multigrid has diverged, as it does under strong convection: build it from the diffusion "
               "alone, as preconditioner_op, or use Jacobi";
}

// Returns the number of its sound iterations, or -1 if it has changed the units.
static int run_cycle(gmres *s) {
  hx_solve *solve = s->solve;
  hx_system *system = s->system;
  double residual = solve->progress.norm;
  int j = 0;
  s->is_singular = false;
  while (j < s->length && fabs(residual) > solve->progress.target && !is_at_limit(solve) &&
         hx_system_running(system) &&
         set_vector(s, j, j ? s->w : solve->krylov.r, j ? s->columns[j - 1].r[j] : residual)) {
    const double size = orthogonalize(s, j);
    if (!hx_system_running(system)) break;
    if (s->largest == 0 && !hx_units_suit_norms(system, size, size * hx_system_epsilon(system)) &&
        hx_units_change(&solve->krylov))
      return -1;
    if (!isfinite(size)) {
      hx_fail(&system->outcome, HX_NOT_FINITE, "iteration %" PRId64 " is not finite: |A z| = %g%s",
              solve->result.iterations + 1, size, cause_of_infinity(system, s->columns[j].z.arrays));
      break;
    }
    s->largest = fmax(s->largest, size);
    s->is_singular = !triangulate(s, j, &residual);
    if (s->is_singular) break;
    j++;
    hx_solve_count(solve, fabs(residual));
  }
  return j;
}

// x += M^-1 V y, or Z y. The old x takes the place of v_0.
static void update(gmres *s, int count) {
  hx_system *system = s->system;
  column *c = s->columns;
  for (int j = count - 1; j >= 0; j--) {
    c[j].g /= c[j].r[j];
    for (int i = 0; i < j; i++) c[i].g = fma(-c[j].r[i], c[j].g, c[i].g);
  }
  const bool has_z = is_flexible(system);
  hx_system_map(system, HX_MAP_COPY, NULL, NULL, s->w.arrays);
  for (int j = 0; j < count; j++)
    hx_system_add(system, c[j].g, (has_z ? c[j].z : c[j].v).arrays, s->w.arrays);
  if (!has_z) hx_system_precondition(system, 1, s->w, s->z);
  hx_system_map(system, HX_MAP_COPY, system->x, NULL, c->v.arrays);
  hx_system_add(system, 1, (has_z ? s->w : s->z).arrays, system->x);
}

// Brings x and r up to date, even after an outcome. A cycle that has not lowered |b - A x| is undone.
static void take_cycle(gmres *s, int count) {
  hx_system *system = s->system;
  hx_progress *progress = &s->solve->progress;
  hx_agree(system->call);
  const hx_report outcome = system->outcome;
  const bool all_stopped = system->call->all_stopped;
  system->outcome.status = HX_SUCCESS;
  system->call->all_stopped = false;
  if (count > 0 && hx_system_running(system)) {
    update(s, count);
    const double norm = hx_solve_restart(s->solve);
    if (norm < progress->norm) {
      progress->norm = norm;
    } else {
      hx_system_map(system, HX_MAP_COPY, s->columns->v.arrays, NULL, system->x);
      hx_solve_restart(s->solve);
    }
  }
  s->solve->result.last_residual = progress->norm;
  system->outcome = outcome;
  system->call->all_stopped = all_stopped;
}

// ---- Endings

static void give_up(gmres *s, const char *how, const char *cause) {
  const hx_progress *progress = &s->solve->progress;
  const int exponent = s->system->exponent;
  hx_fail(&s->system->outcome, HX_NOT_CONVERGED,
          "GMRES %s after %" PRId64 " iterations: |r| = %g, above %g%s", how, s->solve->result.iterations,
          ldexp(progress->norm, -exponent), ldexp(progress->target, -exponent), cause);
}

static const char *cause_of_stall(const gmres *s, bool is_misled) {
  const hx_solve *solve = s->solve;
  if (is_misled && solve->progress.norm <= hx_system_rounding_limit(s->system) * solve->result.rhs_norm)
    return ". The tolerance is below what rounding allows: raise it";
  if (is_misled || s->is_singular || s->length >= s->system->unknowns)
    return s->system->options.precondition
               ? ". Either the precondition callback or the operator seems singular"
               : ". The problem probably has no solution: the operator seems singular";
  return ". The operator is singular, or else needs a longer restart or a better preconditioner";
}

// After a cycle from the residual `before` that promised `estimate`. Returns whether another should follow.
static bool judge(gmres *s, double before, double estimate) {
  hx_progress *progress = &s->solve->progress;
  if (!hx_system_running(s->system) || progress->norm <= progress->target) return false;
  if (is_at_limit(s->solve)) {
    give_up(s, "has not converged", "");
    return false;
  }
  const double left = progress->norm / before;
  const bool is_misled = estimate < progress->norm / 2 || (estimate <= progress->target && left > stagnant);
  const bool may_grow = s->length < s->most && !s->is_singular;
  progress->has_failed = is_misled ? left > slow : left > stagnant && !may_grow;
  if (progress->has_failed) give_up(s, "stalled", cause_of_stall(s, is_misled));
  else if (left > slow && estimate > progress->target)
    s->length = 2 * s->length < s->most ? 2 * s->length : s->most;
  return !progress->has_failed;
}

// It depends on the unknowns of all ranks, and on no machine's memory.
static int longest_cycle(const hx_solve *solve) {
  const double unknowns = fmax(solve->system.unknowns, 1);
  const double fitting = (double)MOST_ENTRIES / unknowns / (is_flexible(&solve->system) ? 2 : 1);
  const double most = solve->restart ? solve->restart : fmax(FIRST_LENGTH, fmin(MOST_LENGTH, fitting));
  return (int)fmin(most, unknowns);
}

bool hx_gmres_iterate(hx_solve *solve) {
  hx_system *system = &solve->system;
  gmres s = {solve, system, .w = solve->krylov.ap, .z = hx_krylov_direction(&solve->krylov, 0),
             .most = longest_cycle(solve)};
  s.length = solve->restart || s.most < FIRST_LENGTH ? s.most : FIRST_LENGTH;
  s.columns = hx_pool_allocate(system->pool, s.most, sizeof *s.columns);
  s.dots = hx_take_bytes(&system->pool->scalars, (s.most + 2) * (int64_t)sizeof *s.dots);
  hx_device_copy(system->shape.device, HX_TO_DEVICE, s.dots, &(double){-1}, sizeof *s.dots);
  bool goes_on = hx_agree(system->call) && s.columns && hx_system_running(system) &&
                 solve->progress.norm > solve->progress.target;
  while (goes_on) {
    const double before = solve->progress.norm;
    const int count = run_cycle(&s);
    if (count < 0) return false;
    const double estimate = solve->result.last_residual;
    take_cycle(&s, count);
    solve->cycles++;
    goes_on = judge(&s, before, estimate);
  }
  return true;
}
