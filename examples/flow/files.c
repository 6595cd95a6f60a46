#include "files.h"
#include "support.h"

#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_line(const char *text, const char *pattern) {
  regex_t line;
  if (regcomp(&line, pattern, REG_EXTENDED | REG_NEWLINE) != 0) errx(EXIT_FAILURE, "out of memory");
  const bool is_found = regexec(&line, text, 0, NULL, 0) == 0;
  regfree(&line);
  return is_found;
}

hx_form *read_case(hx_space *space, const char *path) {
  char *text = NULL;
  FILE *file = fopen(path, "r");
  if (!file) err(EXIT_FAILURE, "cannot open %s", path);
  if (getdelim(&text, &(size_t){0}, '\0', file) < 0) errx(EXIT_FAILURE, "%s holds no text", path);
  if (!feof(file)) errx(EXIT_FAILURE, "%s holds a NUL byte, as UTF-16 does: save it as UTF-8 text", path);
  fclose(file);
  hx_form *form = new_form(space, text);
  if (has_line(text, "^[ \t]*energy([ \t]+on[^#:=]*)?[ \t]*:"))
    errx(EXIT_FAILURE, "a case has no energy: give a force as `nodes body_force`");
  if (rank == 0 && has_line(text, "^[^#]*body_force") && hx_form_length(form, "body_force") < 0)
    warnx("warning: the case names body_force, but only `nodes body_force: ...` gives a force");
  free(text);
  return form;
}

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

static bool starts_as_hdf5(const char *path) {
  char start[4] = "";
  FILE *file = fopen(path, "rb");
  if (!file) err(EXIT_FAILURE, "cannot open %s", path);
  const size_t length = fread(start, 1, sizeof start, file);
  fclose(file);
  return memcmp(start, "\x89HDF", length) == 0; // as an empty file does
}

// Only rank 0 opens a checkpoint, and the others may not see its folder. mkstemp takes no name that is in
// use.
void try_checkpoint(const flow *f, const char *path) {
  char trial[PATH_MAX];
  snprintf(trial, sizeof trial, "%s.XXXXXX", path);
  if (rank == 0) {
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (!*path || (exists && !S_ISREG(old.st_mode)))
      errx(EXIT_FAILURE, "cannot write '%s': it is not a plain file", path);
    if (exists && !starts_as_hdf5(path)) errx(EXIT_FAILURE, "will not replace %s: it is no checkpoint", path);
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
