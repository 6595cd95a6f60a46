// Runs a case of incompressible flow, as in
//
//     example_flow examples/meshes/cylinder.msh examples/flow/cylinder.form --dt 0.004 --until 12
#include "files.h"
#include "flow.h"
#include "options.h"
#include "progress.h"
#include "support.h"

#include <stdio.h>

#ifdef FLOW_MPI
#include <hexact/mpi.h>
#endif

hx_context *context;
int rank;

static hx_mesh *open_mesh(const options *o) {
  hx_mesh *given = NULL, *refined = NULL, *mapped = NULL;
  check(o->mesh ? hx_mesh_read(context, o->mesh, &given) : hx_mesh_box(context, &o->box, &given));
  check(hx_mesh_refine(given, o->refine, &refined));
  hx_release(given);
  if (!o->map) return refined;
  hx_mesh_info info;
  check(hx_mesh_get_info(refined, &info));
  const int usual_order = info.order > o->degree ? info.order : o->degree;
  check(hx_mesh_map(refined, o->map, o->map_order ? o->map_order : usual_order, &mapped));
  hx_release(refined);
  return mapped;
}

static hx_form *open_case(hx_space *space, const options *o) {
  hx_form *form = read_case(space, o->problem);
  for (const numbers *s = o->settings.given; s < o->settings.given + o->settings.count; s++)
    check(hx_form_set(form, s->name, s->count, s->values));
  return form;
}

static flow open_flow(const options *o) {
  flow f = {.mesh = open_mesh(o), .degree = o->degree, .dt = o->dt, .tolerance = o->tolerance};
  hx_mesh_info info;
  check(hx_mesh_get_info(f.mesh, &info));
  f.dimension = info.dimension;
  check(hx_space_create(f.mesh, &(hx_space_options){.degree = f.degree, .quadrature = HX_LOBATTO}, &f.space));
  f.problem = open_case(f.space, o);
  flow_prepare(&f);
  return f;
}

// A run ends with the step that comes nearest to the time asked for.
static bool has_ended(const flow *f, const options *o) { return f->time + f->dt / 2 >= o->until; }

static bool is_due(const flow *f, const options *o, int period) {
  return has_ended(f, o) || (period && f->steps % period == 0);
}

// The first output drops the later steps of an old series, so all that may be refused comes before it.
static void run(const options *o) {
  flow f = open_flow(o);
  if (o->restart) read_checkpoint(&f, o->restart);
  if (f.time - f.dt > o->until)
    errx(EXIT_FAILURE, "%s is at the time %g, which is past --until", o->restart, f.time);
  if (o->checkpoint) try_checkpoint(&f, o->checkpoint);
  progress table = progress_begin(&f, &o->probes);
  if (o->output) write_fields(&f, o->output);
  for (const char *warning; (warning = hx_context_next_warning(context));) warnx("warning: %s", warning);
  if (rank == 0 && has_ended(&f, o))
    warnx("warning: --until is within half a step of the time %g, so no step is taken or saved", f.time);
  while (!has_ended(&f, o)) {
    flow_step(&f);
    if (is_due(&f, o, o->report_every)) progress_report(&table, &f);
    if (!is_due(&f, o, o->save_every)) continue;
    if (o->output) write_fields(&f, o->output);
    progress_check_stable(&table, &f);
    if (o->checkpoint) write_checkpoint(&f, o->checkpoint);
  }
  progress_end(&table, &f);
  flow_release(&f);
  release_all((void *[]){f.problem, f.space, f.mesh, context, NULL});
}

int main(int argc, char **argv) {
  const options o = read_options(argc, argv);
#ifdef FLOW_MPI
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank > 0 && !freopen("/dev/null", "w", stdout)) err(EXIT_FAILURE, "cannot close the standard output");
  check(hx_context_create_mpi(NULL, MPI_COMM_WORLD, &context));
  run(&o);
  MPI_Finalize();
#else
  check(hx_context_create(NULL, &context));
  run(&o);
#endif
  return 0;
}
