// The file of hexact solve --output.
#include "picture.h"
#include "solve.h"

#include "host/draft.h"
#include "host/names.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool ends_in(const char *path, const char *ending) {
  const char *dot = strrchr(path, '.');
  return dot && strcmp(dot, ending) == 0;
}

void check_output(const char *path, int dimension) {
  const bool is_picture = ends_in(path, ".png");
  if (!is_picture && !ends_in(path, ".vtu")) refuse("--output must end in .vtu or .png, not '%s'", path);
  if (is_picture && !HX_HAVE_PNG)
    refuse("this hexact was built without libpng (Debian: libpng-dev); write a .vtu");
  if (is_picture && dimension == 1) refuse("a picture needs a 2D or 3D mesh; write a .vtu");
  if (!is_picture && count_ranks() > 1 && !hx_is_text(hx_file_name(path)))
    refuse("on several ranks the name of --output must be UTF-8, with no control character");
  const char *cause = hx_draft_check(path);
  if (cause) refuse("cannot write %s: %s", path, cause);
}

static volatile sig_atomic_t held_signal;
static void hold(int number) { held_signal = number; }

// Ctrl-C ends the command at once, but while a file is being written it waits for that.
static void hold_signals(bool holding) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  static struct sigaction before[3];
  for (int n = 0; n < 3; n++)
    sigaction(numbers[n],
              holding ? &(struct sigaction){.sa_handler = hold, .sa_flags = SA_RESTART} : &before[n],
              holding ? &before[n] : NULL);
  if (!holding && held_signal) raise(held_signal);
}

char *write_output(const domain *d, const hx_named_fields *fields) {
  const char *path = d->request->output;
  show_progress("writing the output");
  const bool is_picture = HX_HAVE_PNG && ends_in(path, ".png");
  const section s =
      is_picture ? take_section(d->context, &d->info, d->space, fields->values[0]) : (section){0};
  hold_signals(true);
  if (!is_picture) require(d->context, hx_space_write_fields(d->space, path, fields));
#if HX_HAVE_PNG
  else if (is_first_rank()) write_picture(&s, path);
#endif
  hold_signals(false);
  free(s.values);

  const size_t size = strlen(path) + 2;
  char *name = allocate(1, size);
  const char *ending = !is_picture && count_ranks() > 1 ? "pvtu" : path + size - 5;
  snprintf(name, size, "%.*s%s", (int)size - 5, path, ending);
  return name;
}
