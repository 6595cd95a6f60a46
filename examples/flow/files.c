#include "files.h"
#include "support.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void write_fields(const flow *f, const char *path) {
  enum { MOST = 64, OWN = 2 };
  const char *names[MOST] = {"u", "p"};
  hx_vector *values[MOST] = {f->u, f->p};
  hx_named_fields fields = {.count = OWN, .names = names, .values = values, .time = &f->time};
  for (int n = 0; n < hx_form_items(f->problem); n++) {
    const hx_form_item item = item_of(f->problem, n);
    if (item.kind != HX_FORM_NODAL_RESULT) continue;
    if (fields.count == MOST) errx(EXIT_FAILURE, "the output takes at most %d `nodes` results", MOST - OWN);
    names[fields.count] = item.name;
    values[fields.count] = new_vector(item.length);
    check(hx_form_evaluate(f->problem, item.name, f->state, values[fields.count++]));
  }
  check(hx_space_write_fields(f->space, path, &fields));
  while (fields.count > OWN) hx_release(values[--fields.count]);
}

// Only rank 0 opens a checkpoint, and the others may not see its folder. mkstemp takes no name that is in
// use.
void try_checkpoint(const flow *f, const char *path) {
  char trial[PATH_MAX];
  snprintf(trial, sizeof trial, "%s.XXXXXX", path);
  if (rank == 0) {
    struct stat old;
    if (!*path || (stat(path, &old) == 0 && !S_ISREG(old.st_mode)))
      errx(EXIT_FAILURE, "cannot write '%s': it is not a plain file", path);
    const int descriptor = mkstemp(trial);
    if (descriptor < 0) err(EXIT_FAILURE, "cannot write %s", path);
    close(descriptor);
  }
  const hx_checkpoint_item item = {"time", .scalar = &(double){0}};
  const hx_status status = hx_checkpoint_write(f->space, trial, 1, &item);
  if (rank == 0) remove(trial);
  check(status);
}

typedef struct {
  double time, dt, steps;
} calendar;

// The next step replaces the oldest level before it reads any, so that one is left out.
static void transfer(const flow *f, const char *path, calendar *when, bool is_writing) {
  const hx_checkpoint_item items[] = {{"time", .scalar = &when->time},
                                      {"dt", .scalar = &when->dt},
                                      {"steps", .scalar = &when->steps},
                                      {"u", .at_nodes = f->u},
                                      {"p", .at_nodes = f->p},
                                      {"u 1 step ago", .at_nodes = f->past_u[0]},
                                      {"u 2 steps ago", .at_nodes = f->past_u[1]},
                                      {"acceleration 1 step ago", .at_nodes = f->past_a[0]},
                                      {"acceleration 2 steps ago", .at_nodes = f->past_a[1]},
                                      {"pressure solver", .solver = f->pressure.solver}};
  const int count = sizeof items / sizeof *items;
  check(is_writing ? hx_checkpoint_write(f->space, path, count, items)
                   : hx_checkpoint_read(f->space, path, count, items));
}

void write_checkpoint(const flow *f, const char *path) {
  transfer(f, path, &(calendar){.time = f->time, .dt = f->dt, .steps = (double)f->steps}, true);
}

// Under another dt the earlier levels are of no use, and the scheme starts anew from u.
void read_checkpoint(flow *f, const char *path) {
  calendar when = {0};
  transfer(f, path, &when, false);
  flow_set_time(f, when.time);
  f->steps = when.dt == f->dt ? (int64_t)when.steps : 0;
}
