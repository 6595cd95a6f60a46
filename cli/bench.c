// hexact bench: times one work at several degrees and strategies, against a copy timed in the same run.
#include "bench.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: hexact bench WORK [OPTIONS]\n\n"
    "Times a kernel, and compares the bytes that it must move with a copy timed in the same run.\n\n"
    "WORK is one of\n"
    "  bp1, bp2                 the mass operator on 1 or 3 components, at degree + 2 Gauss points\n"
    "  bp3, bp4                 the diffusion operator, likewise\n"
    "  bp5, bp6                 the diffusion operator at the Lobatto nodes\n"
    "  interp, grad             a basis at degree + 2 Gauss points, forward and transposed\n"
    "  convect                  3D convection on 15 arrays\n"
    "  convect-space            the same, with the geometry recomputed\n"
    "  dot                      a reproducible dot product\n"
    "  assemble                 the element matrices of bp3\n"
    "bp1 to bp6 also time an iteration of unpreconditioned CG.\n\n"
    "  --degree P[,P...]        1 to 15 (default 3)\n"
    "  --dofs N                 unknowns, as nearly as whole elements allow, such as 2e7 (default 1e6)\n"
    "  --dim D                  1, 2 or 3 (default 3)\n"
    "  --mesh straight|curved   non-affine multilinear elements (default), or geometry of the degree\n"
    "  --basis tensor|dense     for assemble: by sum factorisation (default), or from dense tables\n"
    "  --precision f64|f32      (default f64)\n"
    "  --components N           for interp, grad, convect-space and dot (default 1)\n"
    "  --strategy S[,S...]      time each of these native kernels: point, slab or matrix, with :N for\n"
    "                           the Nth launch shape; or 'all' for every one that the case has\n"
    "  --json                   print one JSON object for each case\n\n"
    "The digest is of the result's bits, and is the same on every back end and strategy.\n\n"
    "Example: hexact bench bp5 --degree 3,5,7 --dofs 2e7\n";

static const struct option options[] = {
    {"degree", required_argument, NULL, 'p'},
    {"dofs", required_argument, NULL, 'n'},
    {"dim", required_argument, NULL, 'd'},
    {"mesh", required_argument, NULL, 'm'},
    {"basis", required_argument, NULL, 'b'},
    {"precision", required_argument, NULL, 'P'},
    {"components", required_argument, NULL, 'c'},
    {"strategy", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const char *const mesh_names[] = {"straight", "curved", NULL};
static const char *const basis_names[] = {"tensor", "dense", NULL};

typedef struct {
  bench_case shape; // all that the cases share
  int *degrees, degree_count;
  text_list strategies;
  bool all_strategies, json;
  double copy_rate; // bytes a second
} bench_run;

static void parse_degrees(bench_run *run, char *text) {
  const text_list list = split(text, ',');
  run->degrees = allocate(list.count, sizeof *run->degrees);
  run->degree_count = list.count;
  for (int i = 0; i < list.count; i++)
    run->degrees[i] = (int)parse_integer("--degree", list.items[i], 1, HX_MAX_NODES - 1);
  free((void *)list.items);
}

static bench_run parse_run(int argc, char **argv) {
  bench_run run = {.shape = {.dimension = 3, .requested_dofs = 1000000}};
  bench_case *shape = &run.shape;
  char default_degree[] = "3", *degrees = default_degree, *strategies = NULL;
  for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
    switch (option) {
    case 'p': degrees = optarg; break;
    case 'n': shape->requested_dofs = parse_integer("--dofs", optarg, 1, INT64_C(100000000000)); break;
    case 'd': shape->dimension = (int)parse_integer("--dim", optarg, 1, 3); break;
    case 'm': shape->curved = parse_choice("--mesh", optarg, mesh_names) == 1; break;
    case 'b': shape->dense = parse_choice("--basis", optarg, basis_names) == 1; break;
    case 'P': shape->precision = parse_precision(optarg); break;
    case 'c': shape->components = (int)parse_integer("--components", optarg, 1, MAX_COMPONENTS); break;
    case 's': strategies = optarg; break;
    default: run.json = true;
    }
  }
  const bench_work *work = shape->work = find_work(only_operand(argc, argv, "a WORK"));
  if (work->dimension && shape->dimension != work->dimension)
    refuse("%s needs --dim %d, not %d", work->name, work->dimension, shape->dimension);
  if (shape->components == 0) shape->components = work->components ? work->components : 1;
  if (work->components && shape->components != work->components)
    refuse("%s needs --components %d, not %d", work->name, work->components, shape->components);
  if (shape->dense && strcmp(work->name, "assemble") != 0)
    refuse("%s needs --basis tensor, not dense", work->name);
  parse_degrees(&run, degrees);
  if (!work->has_elements) {
    run.degrees[0] = 0;
    run.degree_count = 1;
  }
  run.all_strategies = strategies && strcmp(strategies, "all") == 0;
  if (strategies && !run.all_strategies) run.strategies = split(strategies, ',');
  return run;
}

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
  if (c->op) require(c->context, hx_operator_prepare(c->op));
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
  if (c->op) {
    put_measurement(&out, "apply_gdofs", 1e-9 * (double)c->dofs / m[0].seconds);
    put_measurement(&out, "cg_gdofs", 1e-9 * (double)c->dofs / cg_seconds);
  }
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
  if (c->op) cg.seconds = time_cg_iteration(c, m[0].seconds);

  if (run->json) {
    print_json(run, c, m, cg.seconds);
    return true;
  }
  for (int i = 0; i < directions; i++)
    print_row(run, c, i == 1 ? "transposed" : c->assembled ? "assemble" : "apply", &m[i], true);
  if (c->op) print_row(run, c, "CG step", &cg, false);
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
  bench_run run = parse_run(argc, argv);
  hx_context *context = run.shape.context = open_context();
  for (int i = 0; i < run.strategies.count; i++) // refuses a misspelt one before any work is done
    require(context, hx_context_set_strategy(context, run.strategies.items[i]));

  show_progress("timing a copy");
  run.copy_rate = copy_bytes_per_second(context);
  if (!run.json) print_heading(&run);
  for (int i = 0; i < run.degree_count; i++) run_case(&run, run.degrees[i]);

  free(run.degrees);
  free((void *)run.strategies.items);
  hx_release(context);
  return 0;
}
