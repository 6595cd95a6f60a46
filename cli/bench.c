// hexact bench: times one work at several degrees and strategies, against a copy timed in the same run.
#include "bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One direction of one case.
typedef struct {
  char candidate[32]; // what it ran as; empty for work that has no strategies
  double seconds;
  uint64_t digest;
} measurement;

// Runs a call once, to compile and allocate. The NaNs keep an earlier strategy's result out of the digest.
static measurement warm_up(bench_case *c, bench_call *call, hx_vector *result) {
  measurement m = {0};
  require(c->context, hx_vector_fill(result, (double)NAN));
  require(c->context, call(c));
  if (c->work->has_elements) snprintf(m.candidate, sizeof m.candidate, "%s", hx_context_strategy(c->context));
  return m;
}

static void put_direction(record *out, const char *prefix, const measurement *m, double bytes,
                          double copy_rate) {
  char strategy[sizeof m->candidate];
  snprintf(strategy, sizeof strategy, "%.*s", (int)strcspn(m->candidate, ":"), m->candidate);
  const char *const names[] = {"strategy",          "candidate",        "seconds",
                               "gbytes_per_second", "fraction_of_copy", "digest"};
  char keys[6][32];
  for (int i = 0; i < 6; i++) snprintf(keys[i], sizeof keys[i], "%s%s", prefix, names[i]);
  put_text(out, keys[0], *strategy ? strategy : NULL);
  put_text(out, keys[1], *strategy ? m->candidate : NULL);
  put_measurement(out, keys[2], m->seconds);
  put_measurement(out, keys[3], 1e-9 * bytes / m->seconds);
  put_measurement(out, keys[4], bytes / m->seconds / copy_rate);
  put_digest(out, keys[5], m->digest);
}

static double compulsory_bytes(const bench_case *c) { return c->entries * (double)entry_size(c->precision); }

static double gentries(const bench_case *c, const measurement *m) {
  return 1e-9 * (double)hx_coo_entries(c->assembled, 0, c->elements) / m->seconds;
}

static void print_json(const bench_run *run, const bench_case *c, const measurement m[2], double cg_seconds) {
  record out = {.json = true};
  put_text(&out, "backend", hx_context_backend(c->context));
  put_text(&out, "work", c->work->name);
  put_integer(&out, "degree", c->degree);
  if (c->work->has_elements) {
    put_integer(&out, "dim", c->dimension);
    put_integer(&out, "elements", c->elements);
  }
  if (c->work->has_mesh) put_text(&out, "mesh", mesh_names[c->curved]);
  put_text(&out, "precision", precision_name(c->precision));
  put_integer(&out, "components", c->components);
  put_integer(&out, "dofs", c->dofs);
  put_direction(&out, "", &m[0], compulsory_bytes(c), run->copy_rate);
  if (c->work->transposed) put_direction(&out, "transposed_", &m[1], compulsory_bytes(c), run->copy_rate);
  if (c->nodes) put_measurement(&out, "apply_gdofs", 1e-9 * (double)c->dofs / m[0].seconds);
  if (c->work->has_cg) put_measurement(&out, "cg_gdofs", 1e-9 * (double)c->dofs / cg_seconds);
  if (c->assembled) {
    put_text(&out, "basis", basis_names[c->dense]);
    put_measurement(&out, "gentries", gentries(c, &m[0]));
  }
  put_measurement(&out, "copy_gbytes_per_second", 1e-9 * run->copy_rate);
  end_record(&out);
}

static void print_heading(const bench_run *run) {
  const bench_case *c = &run->shape;
  clear_progress();
  printf("%s in %s on %s, where a copy moves %.4g GB/s\n", c->work->name, precision_name(c->precision),
         hx_context_backend(c->context), 1e-9 * run->copy_rate);
  printf("%6s %11s  %-10s  %-9s %10s %9s %9s %8s  %s\n", "degree", "dofs", "timed", "strategy", "seconds",
         "GDOF/s", "GB/s", "of copy", "digest");
}

static void print_row(const bench_run *run, const bench_case *c, const char *timed, const measurement *m,
                      bool with_traffic) {
  const double rate = compulsory_bytes(c) / m->seconds;
  clear_progress();
  printf("%6d %11" PRId64 "  %-10s  %-9s %10.3e %9.4g", c->degree, c->dofs, timed, m->candidate, m->seconds,
         1e-9 * (double)c->dofs / m->seconds);
  if (with_traffic)
    printf(" %9.4g %7.1f%%  %016" PRIx64, 1e-9 * rate, 100 * rate / run->copy_rate, m->digest);
  if (c->assembled) printf("  %.4g G entries/s", gentries(c, m));
  end_record(&(record){0});
}

// Times and reports a case under the current strategy. Given a candidate, it does so only if the case
// really runs as that, in either direction. Returns whether it did.
static bool measure(const bench_run *run, bench_case *c, const char *candidate) {
  show_progress("timing %s at degree %d", c->work->name, c->degree);
  bench_call *const calls[2] = {c->work->forward, c->work->transposed};
  hx_vector *const results[2] = {c->out, c->spare};
  const int directions = calls[1] ? 2 : 1;
  measurement m[2] = {0};
  for (int i = 0; i < directions; i++) m[i] = warm_up(c, calls[i], results[i]);
  if (candidate && strcmp(m[0].candidate, candidate) != 0 && strcmp(m[1].candidate, candidate) != 0)
    return false;

  for (int i = 0; i < directions; i++) {
    m[i].seconds = time_call(c, calls[i]);
    m[i].digest = digest_of(c, results[i]);
  }
  measurement cg = m[0];
  if (c->work->has_cg) cg.seconds = time_cg_iteration(c, m[0].seconds);

  if (run->json) {
    print_json(run, c, m, cg.seconds);
    return true;
  }
  for (int i = 0; i < directions; i++)
    print_row(run, c, i == 1 ? "transposed" : c->assembled ? "assemble" : "apply", &m[i], true);
  if (c->work->has_cg) print_row(run, c, "CG step", &cg, false);
  return true;
}

// A strategy's candidates are numbered from 0 with no gap. Returns how many there were in all.
static int measure_all_candidates(const bench_run *run, bench_case *c) {
  static const char *const strategies[] = {"point", "slab", "matrix"};
  int found = 0;
  for (size_t s = 0; s < sizeof strategies / sizeof *strategies; s++) {
    for (int index = 0;; index++, found++) {
      char candidate[32];
      snprintf(candidate, sizeof candidate, "%s:%d", strategies[s], index);
      require(c->context, hx_context_set_strategy(c->context, candidate));
      if (!measure(run, c, candidate)) break;
    }
  }
  require(c->context, hx_context_set_strategy(c->context, NULL));
  return found;
}

static void run_case(const bench_run *run, int degree) {
  bench_case c = run->shape;
  c.degree = degree;
  show_progress("setting up %s at degree %d", c.work->name, degree);
  c.work->set_up(&c);
  int measured = run->all_strategies ? measure_all_candidates(run, &c) : 0;
  for (int i = 0; i < run->strategies.count; i++, measured++) {
    require(c.context, hx_context_set_strategy(c.context, run->strategies.items[i]));
    measure(run, &c, NULL);
  }
  if (measured == 0) measure(run, &c, NULL);
  release_case(&c);
}

int bench_command(int argc, char **argv) {
  bench_run run = parse_bench_run(argc, argv);
  hx_context *context = run.shape.context = open_context();
  require_memory(context, (double)run.shape.requested_dofs * run.shape.work->arrays *
                              (double)entry_size(run.shape.precision));
  for (int i = 0; i < run.strategies.count; i++) // refuses a misspelt one before any work is done
    require(context, hx_context_set_strategy(context, run.strategies.items[i]));

  show_progress("timing a copy");
  run.copy_rate = copy_bytes_per_second(context);
  if (!run.json) print_heading(&run);
  for (int i = 0; i < run.degree_count; i++) run_case(&run, run.degrees[i]);
  relay_warnings(context);

  free(run.degrees);
  free((void *)run.strategies.items);
  hx_release(context);
  return 0;
}
