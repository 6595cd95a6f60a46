#include "progress.h"
#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

// The CFL number is how many of the least gaps between nodes the flow crosses in a step, along all axes.
static const char measures[] = "unknown u[dim]\n"
                               "param dt = 0\n"
                               "param gap = 1\n"
                               "param ones[dim] = 1\n"
                               "maximum cfl: dt / gap * dot(abs(inv(jacobian) * u), ones)\n"
                               "integral energy: dot(u, u) / 2\n"
                               "integral volume: 1\n";

enum { MOST_ENTRIES = 1024 }; // of a value in a form

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void evaluate(hx_form *form, const char *name, const hx_vector *u, double *values) {
  hx_vector *result = NULL;
  check(hx_vector_borrow(context, HX_F64, hx_form_length(form, name), HX_HOST, values, &result));
  check(hx_form_evaluate(form, name, u, result));
  hx_release(result);
}

// Each entry of the case's integrals and extremes has a column.
static void print_results(const flow *f, bool as_names) {
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    hx_form_item item;
    double values[MOST_ENTRIES];
    check(hx_form_get_item(f->problem, n, &item));
    if (item.kind != HX_FORM_GLOBAL_RESULT) continue;
    if (!as_names) evaluate(f->problem, item.name, f->state, values);
    for (int c = 0; c < item.length; c++)
      if (as_names) printf(item.rank ? " %s_%d" : " %s", item.name, c);
      else printf(" %.8e", values[c]);
  }
}

progress progress_begin(const flow *f) {
  progress table = {.measures = new_form(f->space, measures), .steps = f->steps};
  hx_basis_tables basis;
  check(hx_basis_get_tables(hx_space_basis(f->space), &basis));
  check(hx_form_set(table.measures, "gap", 1, &(double){basis.node_positions[1] - basis.node_positions[0]}));
  check(hx_form_set(table.measures, "dt", 1, &f->dt));
  evaluate(table.measures, "volume", f->u, &table.volume);
  printf("# time cfl energy p_iterations u_iterations ms");
  print_results(f, true);
  printf("\n");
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
  print_results(f, false);
  printf("\n");
  fflush(stdout);
}

void progress_end(progress *table, const flow *f) {
  uint64_t digest = 0;
  check(hx_restriction_digest(hx_space_restriction(f->space), f->state, &digest));
  printf("# digest %016" PRIx64 " on %s\n", digest, hx_context_backend(context));
  hx_release(table->measures);
}
