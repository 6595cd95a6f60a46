// Fields for ParaView: one file, a piece for each rank, or a step of a series.
#include "hexact/output.h"
#include "core/element/space.h"
#include "core/ranks/collectives.h"
#include "core/runtime/locale.h"
#include "core/vector/vector.h"
#include "files/series.h"
#include "files/text.h"
#include "files/vtk.h"
#include "host/draft.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

// ---- The files

static bool ends_in(const char *path, const char *ending) {
  const char *dot = strrchr(path, '.');
  return dot && strcmp(dot, ending) == 0;
}

typedef struct {
  char path[PATH_MAX + 64];
  hx_draft draft;
} target;

// NULL after a failure.
static FILE *open_target(hx_report *report, target *t, const char *stem, const char *ending) {
  snprintf(t->path, sizeof t->path, "%s%s", stem, ending);
  if (hx_ok(report)) hx_check_written(report, t->path, hx_draft_open(&t->draft, t->path));
  return t->draft.file;
}

// In the order in which they replace the old files. A series drops its later steps before their files change,
// and lists the new one last, so it is true at every moment.
enum { SHORTER_SERIES, PIECE, INDEX, SERIES, TARGETS };

static void draft_grid(hx_call *call, target *targets, const hx_vtk_grid *g, const char *stem) {
  const int rank = hx_rank(call->context), ranks = hx_ranks(call->context);
  char ending[24] = ".vtu";
  if (ranks > 1) snprintf(ending, sizeof ending, "_%d.vtu", rank);
  FILE *file = open_target(call->report, &targets[PIECE], stem, ending);
  if (file) hx_vtk_write_piece(file, g);
  file = ranks > 1 && rank == 0 ? open_target(call->report, &targets[INDEX], stem, ".pvtu") : NULL;
  if (file) hx_vtk_write_index(file, g, hx_file_name(stem), ranks);
}

// Collective. Adds the number of the step to the stem.
static void draft_series(hx_call *call, target *targets, const char *path, double time, char *stem) {
  const bool is_first = hx_rank(call->context) == 0;
  hx_series series = is_first ? hx_series_open(call->report, path, time) : (hx_series){0};
  hx_broadcast(call, &series.number, sizeof series.number);
  sprintf(stem + strlen(stem), "_%06" PRId64, series.number);
  char name[PATH_MAX + 64];
  snprintf(name, sizeof name, "%s.%s", hx_file_name(stem), hx_ranks(call->context) > 1 ? "pvtu" : "vtu");
  FILE *file = is_first ? open_target(call->report, &targets[SERIES], path, "") : NULL;
  if (file) hx_series_write(file, &series, time, name);
  file = series.drops ? open_target(call->report, &targets[SHORTER_SERIES], path, "") : NULL;
  if (file) hx_series_write(file, &series, time, NULL);
  hx_free(series.text);
}

// No old file is replaced until every rank has its new ones.
static void write_files(hx_call *call, const hx_vtk_grid *g, const char *path) {
  target *targets = hx_call_allocate(call, TARGETS, sizeof *targets);
  hx_plain_locale locale;
  if (!targets || !hx_enter_plain_locale(call->report, &locale)) return;
  char stem[PATH_MAX + 32];
  snprintf(stem, sizeof stem, "%.*s", (int)(strrchr(path, '.') - path), path);
  if (g->time && ends_in(path, ".pvd")) draft_series(call, targets, path, *g->time, stem);
  draft_grid(call, targets, g, stem);
  hx_leave_plain_locale(locale);
  for (target *t = targets; t < targets + TARGETS; t++)
    if (t->draft.file) hx_check_written(call->report, t->path, hx_draft_close(&t->draft));
  for (target *t = targets; t < targets + TARGETS; t++) {
    if (hx_agree(call) && *t->draft.path)
      hx_check_written(call->report, t->path, hx_draft_publish(&t->draft));
    hx_draft_discard(&t->draft);
  }
}

// ---- The fields

enum { MOST_FIELDS = 4096 };

static hx_space *space_of(hx_space *space, const hx_named_fields *fields, int n) {
  return fields->spaces && fields->spaces[n] ? fields->spaces[n] : space;
}

static bool check_path(hx_call *call, const char *path, const double *time) {
  hx_report *report = call->report;
  return HX_GIVEN(report, path) &&
         HX_REQUIRE(report, ends_in(path, ".vtu") || ends_in(path, ".pvd"),
                    "path is \"%s\", which does not end in .vtu, or in .pvd for a series", path) &&
         HX_REQUIRE(report, time || ends_in(path, ".vtu"), "a step of a .pvd series needs a time") &&
         HX_REQUIRE(report, !time || isfinite(*time), "the time is %g", *time) &&
         HX_REQUIRE(report, strlen(path) < PATH_MAX, "path is too long") &&
         HX_REQUIRE(report,
                    (hx_ranks(call->context) == 1 && ends_in(path, ".vtu")) || hx_is_text(hx_file_name(path)),
                    "the file's name is not UTF-8, or holds a control character");
}

static bool check_name(hx_report *report, const hx_named_fields *fields, int n) {
  const char *name = fields->names[n];
  if (!hx_check_name(report, name)) return false;
  for (int k = 0; k < n; k++)
    if (!HX_REQUIRE(report, strcmp(fields->names[k], name) != 0, "two fields are named \"%s\"", name))
      return false;
  return true;
}

// Collective. Sets the field's array, but for its values. A rank with no nodes cannot tell the components.
static bool describe(hx_call *call, hx_space *space, const hx_named_fields *fields, int n, hx_vtk_grid *g) {
  const hx_space *own = space_of(space, fields, n);
  if (!check_name(call->report, fields, n) || !hx_check_same_elements(space, own, fields->names[n]))
    return false;
  const int components = hx_components_together(
      call, hx_restriction_components(own->restriction, fields->values[n], fields->names[n]),
      own->restriction->length > 0, fields->names[n]);
  if (!components) return false;
  g->arrays[n] = (hx_vtk_array){fields->names[n], components, .precision = fields->values[n]->precision};
  if (own->basis->nodes > g->width) g->width = own->basis->nodes;
  return true;
}

// Collective. Rank 0 writes the index of the pieces from what it was given.
static bool check_common_fields(hx_call *call, const hx_vtk_grid *g) {
  uint64_t hash = g->time ? XXH3_64bits(g->time, sizeof *g->time) : 0;
  for (const hx_vtk_array *a = g->arrays; a < g->arrays + g->count; a++)
    hash = XXH3_64bits_withSeed(a->name, strlen(a->name), hash + a->precision);
  return hx_check_common(call, hash, "the time, or the name or precision of a field,");
}

// Collective. The folders may differ, as on nodes with disks of their own.
static bool check_common_file_name(hx_call *call, const char *path) {
  const char *name = hx_file_name(path);
  return hx_check_common(call, XXH3_64bits(name, strlen(name)), "the file's name");
}

static void sample(hx_space *space, const hx_vector *u, hx_vtk_grid *g, hx_vtk_array *a) {
  hx_context *context = space->object.context;
  hx_vector *coordinates = hx_vector_make(context, HX_F64, g->dimension * g->points);
  hx_vector *values = hx_vector_make(context, a->precision, a->components * g->points);
  if (coordinates && values) {
    hx_space_run_sample(space, g->width, a->components, u, coordinates, values);
    if (!g->coordinates) g->coordinates = hx_vector_fetch(coordinates);
    a->values = hx_vector_fetch(values);
  }
  hx_release(values);
  hx_release(coordinates);
}

static void write_fields(hx_call *call, hx_space *space, const char *path, const hx_named_fields *fields) {
  hx_vtk_grid g = {.dimension = space->basis->dimension,
                   .width = space->shape->nodes,
                   .time = fields->time,
                   .cells = space->restriction->elements,
                   .count = fields->count,
                   .arrays = hx_call_allocate(call, fields->count, sizeof(hx_vtk_array))};
  if (!g.arrays || !check_path(call, path, g.time) || !hx_check_common(call, (uint64_t)g.count, "count"))
    return;
  for (int n = 0; n < g.count; n++)
    if (!describe(call, space, fields, n, &g)) return;
  if (!check_common_fields(call, &g)) return;
  g.points = g.cells * hx_power(g.width, g.dimension);
  for (int n = 0; n < g.count; n++) sample(space_of(space, fields, n), fields->values[n], &g, &g.arrays[n]);
  write_files(call, &g, path);
  for (int n = 0; n < g.count; n++) hx_free(g.arrays[n].values);
  hx_free(g.coordinates);
}

hx_status hx_space_write_vtu(hx_space *space, const char *path, const char *name, const hx_vector *u) {
  hx_call call;
  if (hx_begin_together(&call, hx_either(space, u), __func__) && HX_GIVEN(call.report, space) &&
      hx_check_given(call.context, u, "u"))
    write_fields(&call, space, path, &(hx_named_fields){1, &name, .values = (hx_vector *[]){(hx_vector *)u}});
  return hx_end(&call);
}

hx_status hx_space_write_fields_sized(hx_space *space, const char *path, const hx_named_fields *fields,
                                      size_t size) {
  hx_call call;
  hx_named_fields f;
  if (hx_begin_together(&call, space, __func__) && HX_GIVEN(call.report, fields) &&
      hx_read_options(call.report, &f, sizeof f, fields, size) &&
      HX_REQUIRE(call.report, f.count >= 1 && f.count <= MOST_FIELDS, "count is %d, not 1 to %d", f.count,
                 MOST_FIELDS) &&
      HX_REQUIRE(call.report, f.names && f.values, "%s is NULL", f.names ? "values" : "names") &&
      HX_GIVEN(call.report, path) && check_common_file_name(&call, path))
    write_fields(&call, space, path, &f);
  return hx_end(&call);
}
