#include "solve/krylov.h"

static int ring_length(const hx_krylov *s) { return s->system->options.ring; }
static int64_t slot(const hx_krylov *s, int64_t k) { return k % (ring_length(s) + 1); }
static bool sums_are_on_host(const hx_krylov *s) { return s->sums == s->host_sums; }

hx_work hx_krylov_direction(const hx_krylov *s, int64_t k) {
  return hx_work_set(s->system, s->ring, k % ring_length(s));
}

bool hx_krylov_open(hx_krylov *s, hx_system *system) {
  const int ring = system->options.ring;
  const size_t bytes = (size_t)(ring + 1) * sizeof *s->sums;
  s->system = system;
  s->z = s->r = hx_system_work(system, 1);
  s->ap = hx_system_work(system, 1);
  s->ring = hx_system_work(system, ring);
  s->alphas = hx_pool_allocate(system->pool, ring, sizeof *s->alphas);
  s->host_sums = hx_pool_allocate(system->pool, ring + 1, sizeof *s->sums);
  s->device_sums = hx_take_bytes(&system->pool->scalars, (int64_t)bytes);
  s->accumulators = hx_take_bytes(&system->pool->scalars, 2 * sizeof *s->accumulators);
  hx_device_copy(system->shape.device, HX_TO_DEVICE, s->device_sums, s->host_sums, bytes);
  s->sums = hx_system_is_distributed(system) ? s->host_sums : s->device_sums;
  return hx_agree(system->call);
}

// ---- Scalars

static hx_tally tally(const hx_krylov *s, int n, double *value) {
  return (hx_tally){&s->accumulators[n], sums_are_on_host(s) ? NULL : value, false};
}

// Finishes the first `count` tallies.
static void reduce(hx_krylov *s, int count, double *const values[]) {
  if (!sums_are_on_host(s)) return;
  const hx_consensus all = hx_sum_together(s->system->call, count, s->accumulators);
  for (int n = 0; n < count; n++) *values[n] = hx_sum_value(&all.sums[n]);
}

static const double *dot(hx_krylov *s, hx_work a, hx_work b, double *value) {
  hx_run_dot(&s->system->shape, a.arrays, b.arrays, s->system->weights, tally(s, 0, value));
  reduce(s, 1, &value);
  return value;
}

static double *rz_in(const hx_krylov *s, hx_krylov_sums *sums) {
  return s->system->jacobi || hx_system_stores_z(s->system) ? &sums->rz : &sums->rr;
}

const double *hx_krylov_rz(const hx_krylov *s, int64_t k) { return rz_in(s, &s->sums[slot(s, k)]); }

hx_scalar hx_krylov_quotient(const hx_krylov *s, const double *numerator, const double *denominator) {
  return sums_are_on_host(s) ? (hx_scalar){.constant = *numerator / *denominator}
                             : (hx_scalar){numerator, denominator, 0};
}

// ---- The steps

double hx_krylov_restart(hx_krylov *s) {
  s->accepted = s->taken = 0;
  dot(s, s->r, s->r, &s->sums[0].rr);
  hx_krylov_wait(s);
  return s->host_sums[0].rr;
}

void hx_krylov_begin(hx_krylov *s) {
  if (hx_system_stores_z(s->system) && s->z.arrays == s->r.arrays) {
    const hx_work z = hx_system_work(s->system, 1);
    if (hx_agree(s->system->call)) s->z = z;
  }
  hx_system_map(s->system, HX_MAP_COPY, NULL, NULL, hx_krylov_direction(s, 0).arrays);
}

// After the first iteration, Jacobi's r.z has come with r.
const double *hx_krylov_precondition(hx_krylov *s, int64_t k, double norm) {
  if (hx_system_stores_z(s->system) || (s->system->jacobi && k == 0)) {
    const hx_work z = s->system->jacobi ? s->ap : s->z;
    hx_system_precondition(s->system, norm, s->r, z);
    dot(s, s->r, z, &s->sums[slot(s, k)].rz);
  }
  return hx_krylov_rz(s, k);
}

static bool advances_in_one_pass(const hx_krylov *s, hx_scalar beta, hx_work before, hx_work p) {
  const hx_system *system = s->system;
  const hx_new_direction direction = {beta, *before.arrays, *s->z.arrays,
                                      system->jacobi ? *system->jacobi : NULL};
  return system->options.op && system->shape.count == 1 &&
         hx_operator_run_on_direction(system->options.op, true, &direction, *p.arrays, *s->ap.arrays);
}

const double *hx_krylov_advance(hx_krylov *s, int64_t k, hx_scalar beta, bool with_overlap) {
  const hx_work p = hx_krylov_direction(s, k), before = hx_krylov_direction(s, k ? k - 1 : 0);
  hx_krylov_sums *sums = &s->sums[slot(s, k)];
  if (with_overlap || !advances_in_one_pass(s, beta, before, p)) {
    hx_run_direction(&s->system->shape, beta, before.arrays, s->z.arrays, s->system->jacobi, p.arrays);
    if (with_overlap) dot(s, p, s->ap, &sums->overlap);
    hx_system_apply(s->system, true, p, s->ap);
  }
  return dot(s, p, s->ap, &sums->pap);
}

void hx_krylov_update(hx_krylov *s, int64_t k, hx_scalar alpha) {
  const hx_system *system = s->system;
  hx_krylov_sums *next = &s->sums[slot(s, k + 1)];
  s->alphas[k % ring_length(s)] = alpha;
  hx_run_residual(&system->shape, alpha, s->ap.arrays, s->r.arrays, system->jacobi, system->weights,
                  tally(s, 0, &next->rr), tally(s, 1, &next->rz));
  reduce(s, system->jacobi ? 2 : 1, (double *[]){&next->rr, &next->rz});
}

// ---- The host's side

// Waiting stalls a device. Running ahead pays where an iteration takes little longer than a stall, and is
// allowed where no callback would see it.
bool hx_krylov_runs_ahead(const hx_krylov *s, int64_t k) {
  enum { SHORT_WORK = 1 << 22 };
  const hx_list_shape *shape = &s->system->shape;
  return k % ring_length(s) != 0 && shape->device->backend->memory == HX_DEVICE && s->system->options.op &&
         !hx_system_stores_z(s->system) && !sums_are_on_host(s) && shape->length <= SHORT_WORK / shape->count;
}

void hx_krylov_wait(hx_krylov *s) {
  if (!sums_are_on_host(s))
    hx_device_copy(s->system->shape.device, HX_TO_HOST, s->host_sums, s->device_sums,
                   (size_t)(ring_length(s) + 1) * sizeof *s->sums);
}

hx_krylov_sums hx_krylov_sums_of(const hx_krylov *s, int64_t k) {
  hx_krylov_sums sums = s->host_sums[slot(s, k)];
  sums.rz = *rz_in(s, &sums);
  return sums;
}

void hx_krylov_accept(hx_krylov *s) {
  if (++s->accepted % ring_length(s) == 0) hx_krylov_flush(s);
}

void hx_krylov_flush(hx_krylov *s) {
  hx_run_solution(&s->system->shape, (int)(s->accepted - s->taken), &s->alphas[s->taken % ring_length(s)],
                  hx_krylov_direction(s, s->taken).arrays, s->system->x);
  s->taken = s->accepted;
}
