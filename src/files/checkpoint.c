// Writing and reading take the same way through the items. What is read waits on the host until the whole
// file has proved sound.
#include "core/ranks/collectives.h"
#include "core/runtime/module.h"
#include "files/items.h"
#include "files/text.h"
#include "host/draft.h"
#include "solve/solver.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// What has been read for an item.
typedef struct {
  double scalar;
  int64_t count;                   // of a solver's solutions
  void *values[HX_MOST_SOLUTIONS]; // of its vector, or of those
} arrival;

typedef struct {
  hx_call *call;
  const char *path;
  bool writes;
  hx_store *store; // on rank 0
} checkpoint;

static const char mesh_name[] = ".coordinates";

// Collective.
static void move_array(const checkpoint *c, const char *name, hx_rows rows, void *values) {
  hx_report *report = c->call->report;
  hx_array found = rows.whole;
  char cause[256];
  if (c->store) c->store->array(c->store, name, &found);
  if (hx_ok(report) && hx_array_differs(&found, &rows.whole, cause, sizeof cause)) {
    if (name == mesh_name)
      hx_fail(report, HX_ERROR_FILE, "cannot read %s: it is of another mesh, whose geometry %s", c->path,
              cause);
    else hx_fail(report, HX_ERROR_FILE, "cannot read %s: its \"%s\" %s", c->path, name, cause);
  }
  rows.values = values;
  (c->writes ? hx_rows_write : hx_rows_read)(c->call, c->store, &rows);
}

// ---- The mesh

// Coordinates that a caller has worked out with another libm may differ by rounding. That must not lock a
// user out of the file.
static void compare_mesh(const checkpoint *c, const hx_space *space, const hx_keys *keys,
                         const double *found) {
  bool is_rounded = false;
  for (int64_t e = 0; e < keys->elements; e++) {
    double largest = 0, gap = 0;
    for (int64_t axis = 0; axis < keys->components; axis++)
      for (int64_t n = 0; n < keys->nodes; n++) {
        const int64_t i = hx_keyed_entry(keys, e, n, axis);
        largest = fmax(largest, fabs(space->coordinates[i]));
        gap = fmax(gap, fabs(space->coordinates[i] - found[i]));
      }
    is_rounded |= gap > 0;
    if (gap > 0x1p-40 * largest)
      hx_fail(c->call->report, HX_ERROR_FILE,
              "cannot read %s: it is of another mesh, whose element %" PRId64 " lies elsewhere by %g",
              c->path, hx_keyed_element(keys, e), gap);
  }
  if (hx_count_together(c->call, is_rounded))
    hx_warn(
        c->call->context,
        "the mesh of %s differs from this one by rounding, so the run will not have the bits of an unbroken "
        "one",
        c->path);
}

static void move_mesh(const checkpoint *c, const hx_space *space) {
  const hx_rows rows = hx_rows_of_mesh(space);
  if (c->writes) {
    move_array(c, mesh_name, rows, space->coordinates);
    return;
  }
  double *found =
      hx_allocate(c->call->report, rows.keys.components * rows.keys.component_stride, sizeof *found);
  move_array(c, mesh_name, rows, found);
  if (hx_agree(c->call)) compare_mesh(c, space, &rows.keys, found);
  hx_free(found);
}

// ---- The items

static void move_scalar(const checkpoint *c, const hx_checkpoint_item *item, arrival *a) {
  if (c->writes) a->scalar = *item->scalar;
  if (c->store) c->store->scalar(c->store, item->name, &a->scalar);
  hx_broadcast(c->call, &a->scalar, sizeof a->scalar);
}

// A copy of the values that has been written has served, so a write holds one at a time.
static void *keep_if_read(const checkpoint *c, void *values) {
  if (c->writes) hx_free(values);
  return c->writes ? NULL : values;
}

static void move_vector(const checkpoint *c, const hx_checkpoint_item *item, arrival *a) {
  const hx_rows rows = hx_rows_of_vector(c->call, item);
  void *values = hx_vector_fetch(hx_item_vector(item));
  move_array(c, item->name, rows, values);
  *a->values = keep_if_read(c, values);
}

// A solver with room for fewer solutions than the file has takes the newest, as it would have kept them.
static void move_solver(const checkpoint *c, const hx_checkpoint_item *item, arrival *a) {
  const hx_history *history = &item->solver->history;
  const hx_field_list *fields = hx_operator_fields(item->solver->op, HX_IN);
  a->count = history->count;
  if (c->store) c->store->solver(c->store, item->name, &a->count);
  if (!hx_broadcast(c->call, &a->count, sizeof a->count)) return;
  if (a->count > history->room) a->count = history->room;
  hx_rows rows[HX_MAX_FIELDS];
  for (int f = 0; f < fields->count; f++) rows[f] = hx_rows_of_unknown(c->call, item->solver, f);
  for (int s = 0; s < a->count && hx_ok(c->call->report); s++) {
    void *values = hx_vector_fetch(history->solutions[s]);
    for (int f = 0; f < fields->count; f++) {
      char name[HX_LONGEST_ITEM_NAME + 32];
      snprintf(name, sizeof name, "%s/%d.%d", item->name, s, f);
      move_array(c, name, rows[f], hx_at(values, item->solver->op->precision, fields->field[f].start));
    }
    a->values[s] = keep_if_read(c, values);
  }
}

static void deliver(const hx_checkpoint_item *item, const arrival *a) {
  if (item->scalar) *item->scalar = a->scalar;
  else if (item->solver)
    hx_history_restore(&item->solver->history, item->solver->op, (int)a->count, a->values);
  else hx_vector_put(hx_item_vector(item), *a->values);
}

// ---- The file

static void open_store(checkpoint *c, hx_draft *draft) {
  hx_report *report = c->call->report;
  const hx_store_module *module = hx_module_load(report, HX_ERROR_FILE, "hdf5", "hx_module_store");
  if (!module)
    hx_fail(report, HX_ERROR_FILE,
            "checkpoints need libhexact_hdf5.so, which is not " HX_MODULE_PLACES
            ": install HDF5 (Debian: libhdf5-dev; conda-forge: hdf5), and build hexact again");
  else if (!c->writes) c->store = module->open(report, c->path, NULL);
  else if (hx_check_written(report, c->path, hx_draft_open(draft, c->path)))
    c->store = module->open(report, c->path, draft->path);
}

// The draft reaches the disk before it takes the name, so that a power cut leaves one file or the other.
static void publish(const checkpoint *c, hx_draft *draft) {
  hx_report *report = c->call->report;
  if (hx_check_written(report, c->path, fsync(fileno(draft->file)) == 0 ? NULL : strerror(errno)) &&
      hx_check_written(report, c->path, hx_draft_close(draft)))
    hx_check_written(report, c->path, hx_draft_publish(draft));
}

static void move_all(checkpoint c, hx_space *space, int count, const hx_checkpoint_item *given, size_t size) {
  hx_call *call = c.call;
  if (!HX_REQUIRE(call->report, c.path && *c.path, "path is NULL or empty") ||
      !HX_REQUIRE(call->report, strlen(c.path) < PATH_MAX, "path is too long"))
    return;
  const hx_checkpoint_item *items = hx_items_take(call, space, count, given, size);
  arrival *arrivals = items ? hx_call_allocate(call, count, sizeof *arrivals) : NULL;
  if (!arrivals) return;

  hx_draft draft = {0};
  if (hx_rank(call->context) == 0) open_store(&c, &draft);
  if (hx_agree(call)) move_mesh(&c, space);
  for (int n = 0; n < count && hx_ok(call->report); n++)
    (items[n].scalar   ? move_scalar
     : items[n].solver ? move_solver
                       : move_vector)(&c, &items[n], &arrivals[n]);
  if (c.store) c.store->close(c.store);

  if (hx_agree(call) && draft.file) publish(&c, &draft);
  hx_draft_discard(&draft);
  for (int n = 0; n < count; n++) {
    if (!c.writes && hx_ok(call->report)) deliver(&items[n], &arrivals[n]);
    for (int s = 0; s < HX_MOST_SOLUTIONS; s++) hx_free(arrivals[n].values[s]);
  }
}

hx_status hx_checkpoint_write_sized(hx_space *space, const char *path, int count,
                                    const hx_checkpoint_item *items, size_t size) {
  hx_call call;
  if (hx_begin_together(&call, space, __func__))
    move_all((checkpoint){&call, path, .writes = true}, space, count, items, size);
  return hx_end(&call);
}

hx_status hx_checkpoint_read_sized(hx_space *space, const char *path, int count,
                                   const hx_checkpoint_item *items, size_t size) {
  hx_call call;
  if (hx_begin_together(&call, space, __func__))
    move_all((checkpoint){&call, path, .writes = false}, space, count, items, size);
  return hx_end(&call);
}
