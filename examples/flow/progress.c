#include "progress.h"
#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

// The CFL number is how many of the least gaps between nodes the flow crosses in a step, along all axes.
static const char measures[] = "unknown u[dim]\n"
                               "param dt = 0\n"
                               "param gap = 1\n"
                               "param ones[dim] = 1\n"
                               "maximum cfl: dt / gap * dot(abs(inv(jacobian) * u), ones)\n"
                               "integral energy: dot(u, u) / 2\n"
                               "integral volume: 1\n"
                               "integral outflow on boundary: dot(u, normal)\n"
                               "integral speed on boundary: norm(u)\n";

enum { MOST_ENTRIES = 1024 }; // of a value in a form

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void flush(void) {
  if (fflush(stdout) != 0) err(EXIT_FAILURE, "cannot write the report");
}

// ---- The columns

static void print_names(const progress *table, const flow *f) {
  printf("# time cfl energy p_iterations u_iterations ms");
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    const hx_form_item item = item_of(f->problem, n);
    if (item.kind != HX_FORM_GLOBAL_RESULT) continue;
    if (item.rank == 0) printf(" %s", item.name);
    else
      for (int c = 0; c < item.length; c++) printf(" %s_%d", item.name, c);
  }
  for (int d = 0; d < f->dimension; d++)
    for (int n = 1; n <= table->probe_count; n++) printf(" u%c_at_%d", "xyz"[d], n);
  for (int n = 1; n <= table->probe_count; n++) printf(" p_at_%d", n);
  printf("\n");
}

static void print_results(const flow *f) {
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    const hx_form_item item = item_of(f->problem, n);
    if (item.kind != HX_FORM_GLOBAL_RESULT) continue;
    double values[MOST_ENTRIES];
    evaluate(f->problem, item.name, f->state, values);
    for (int c = 0; c < item.length; c++) printf(" % .7e", values[c]);
  }
}

static void print_at_probes(const progress *table, const hx_vector *function, int components) {
  if (!table->probes) return;
  double values[3 * MOST_REPEATS];
  hx_vector *found = borrow(values, components * table->probe_count);
  check(hx_probes_evaluate(table->probes, function, found, NULL));
  for (int n = 0; n < hx_vector_length(found); n++) printf(" % .7e", values[n]);
  hx_release(found);
}

// ---- The table

// A point on a curved wall may lie a little outside its element.
static hx_probes *place_probes(const flow *f, const repeated *probes) {
  double points[3 * MOST_REPEATS];
  for (int n = 0; n < probes->count; n++) {
    if (probes->given[n].count != f->dimension)
      errx(EXIT_FAILURE, "a probe needs %d coordinates", f->dimension);
    for (int d = 0; d < f->dimension; d++) points[n * f->dimension + d] = probes->given[n].values[d];
  }
  const hx_probe_options where = {.count = probes->count, .points = points, .tolerance = 0.01};
  hx_probes *placed = NULL;
  if (probes->count) check(hx_probes_create(f->space, &where, &placed));
  return placed;
}

// With no outlet, the pressure's solver makes up for any net inflow by a sink, and so hides a wrong `fix`.
static void check_balance(progress *table, const flow *f) {
  double outflow = 0, speed = 0;
  evaluate(table->measures, "outflow", f->u, &outflow);
  evaluate(table->measures, "speed", f->u, &speed);
  if (rank == 0 && fabs(outflow) > 0.1 * speed)
    warnx("warning: the net outflow is %g, not 0: check each `fix` of u, or fix p on an outlet", outflow);
  table->has_checked_balance = true;
  table->clock = seconds(); // compiling those two results is no part of a step
}

progress progress_begin(const flow *f, const repeated *probes) {
  progress table = {.measures = new_form(f->space, measures),
                    .probes = place_probes(f, probes),
                    .probe_count = probes->count,
                    .steps = f->steps};
  hx_basis_tables basis;
  check(hx_basis_get_tables(hx_space_basis(f->space), &basis));
  check(hx_form_set(table.measures, "gap", 1, &(double){basis.node_positions[1] - basis.node_positions[0]}));
  check(hx_form_set(table.measures, "dt", 1, &f->dt));
  evaluate(table.measures, "volume", f->u, &table.volume);
  print_names(&table, f);
  progress_report(&table, f);
  return table;
}

void progress_report(progress *table, const flow *f) {
  double cfl = 0, energy = 0;
  evaluate(table->measures, "cfl", f->u, &cfl);
  evaluate(table->measures, "energy", f->u, &energy);
  const double now = seconds(), steps = (double)(f->steps - table->steps);
  const double ms = steps > 0 ? 1e3 * (now - table->clock) / steps : 0;
  table->clock = now;
  table->steps = f->steps;
  printf("%-10.8g %-#7.4g %.12e %3" PRId64 " %3" PRId64 " %8.2f", f->time, cfl, energy / table->volume,
         f->pressure.iterations, f->velocity.iterations, ms);
  print_results(f);
  print_at_probes(table, f->u, f->dimension);
  print_at_probes(table, f->p, 1);
  printf("\n");
  flush();
  if (steps > 0 && !table->has_checked_balance) check_balance(table, f);
}

// Even a creeping flow, which bears long steps, stays far below this. One that blows up soon passes it.
void progress_check_stable(const progress *table, const flow *f) {
  double cfl = 0;
  evaluate(table->measures, "cfl", f->u, &cfl);
  if (!(cfl < 1e4)) errx(EXIT_FAILURE, "the flow has blown up, and cfl is %.3g: shorten --dt", cfl);
}

void progress_end(progress *table, const flow *f) {
  uint64_t digest = 0;
  check(hx_restriction_digest(hx_space_restriction(f->space), f->state, &digest));
  printf("# digest %016" PRIx64 " on %s\n", digest, hx_context_backend(context));
  flush();
  hx_release(table->measures);
  hx_release(table->probes);
}
