#include "files/items.h"
#include "core/ranks/collectives.h"
#include "files/text.h"
#include "solve/solver.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_ITEMS = 4096, MOST_ROW_BYTES = 1 << 30 };

// A term on a group of cells or faces reads the vector of the whole.
static const hx_restriction *restriction_of(const hx_field *field) {
  return field->restriction->whole ? field->restriction->whole : field->restriction;
}

// ---- Checks

static bool check_solver(hx_call *call, const hx_solver *solver, const char *name) {
  if (!HX_REQUIRE(call->report, solver->object.context == call->context,
                  "the solver \"%s\" belongs to another context", name) ||
      !HX_REQUIRE(call->report, !solver->is_busy, "the solver \"%s\" is in the midst of a solve", name))
    return false;
  const hx_field_list *fields = hx_operator_fields(solver->op, HX_IN);
  for (const hx_field *field = fields->field; field < fields->field + fields->count; field++)
    if (!hx_check_global_numbers(restriction_of(field)) ||
        !HX_REQUIRE(call->report, solver->op->count == 1 || !restriction_of(field)->gaps.rows,
                    "the solver \"%s\" is for a sum whose first term leaves out some nodes: put first a term "
                    "that has them all",
                    name))
      return false;
  return true;
}

static bool check_item(hx_call *call, const hx_space *space, const hx_checkpoint_item *items, int n) {
  const hx_checkpoint_item *item = &items[n];
  const char *name = item->name;
  hx_report *report = call->report;
  const int given =
      !!item->at_nodes + !!item->at_points + !!item->per_element + !!item->scalar + !!item->solver;
  if (!hx_check_name(report, name) ||
      !HX_REQUIRE(report, strlen(name) <= HX_LONGEST_ITEM_NAME && *name != '.' && !strchr(name, '/'),
                  "the name \"%.300s\" starts with \".\", holds a \"/\" or has more than %d bytes", name,
                  HX_LONGEST_ITEM_NAME) ||
      !HX_REQUIRE(report, given == 1,
                  "\"%s\" has %d of at_nodes, at_points, per_element, scalar and solver, but needs one", name,
                  given))
    return false;
  for (int k = 0; k < n; k++)
    if (!HX_REQUIRE(report, strcmp(items[k].name, name) != 0, "two items are named \"%s\"", name))
      return false;
  if (item->solver) return check_solver(call, item->solver, name);
  return item->scalar || (hx_check_given(call->context, hx_item_vector(item), name) &&
                          hx_check_same_elements(space, item->space, name) &&
                          hx_check_global_numbers(item->space->restriction));
}

// Of all that decides which messages the ranks trade for an item, but for its components.
static uint64_t hash_item(const hx_checkpoint_item *item, uint64_t seed) {
  const int64_t traits[] = {!!item->at_nodes,
                            !!item->at_points,
                            !!item->scalar,
                            hx_vector_precision(hx_item_vector(item)),
                            hx_basis_element_nodes(item->space->basis),
                            hx_basis_element_points(item->space->basis),
                            item->solver ? item->solver->history.room : -1};
  return XXH3_64bits_withSeed(item->name, strlen(item->name),
                              XXH3_64bits_withSeed(traits, sizeof traits, seed));
}

hx_checkpoint_item *hx_items_take(hx_call *call, hx_space *space, int count, const hx_checkpoint_item *given,
                                  size_t size) {
  hx_report *report = call->report;
  if (!HX_REQUIRE(report, count >= 1 && count <= MOST_ITEMS, "count is %d, not 1 to %d", count, MOST_ITEMS) ||
      !HX_REQUIRE(report, given, "items is NULL") || !hx_check_global_numbers(space->restriction))
    return NULL;
  hx_checkpoint_item *items = hx_call_allocate(call, count, sizeof *items);
  uint64_t hash = 0;
  for (int n = 0; n < count; n++) {
    if (!items || !hx_read_options(report, &items[n], sizeof *items, (const char *)given + n * size, size))
      return NULL;
    if (!items[n].space || !hx_item_vector(&items[n])) items[n].space = space;
    if (!check_item(call, space, items, n)) return NULL;
    hash = hash_item(&items[n], hash);
  }
  return hx_check_common(call, hash, "the list of items") ? items : NULL;
}

// ---- Arrays

// For [component][element][width].
static hx_rows by_element(const hx_restriction *r, hx_precision precision, int64_t components,
                          int64_t width) {
  return (hx_rows){
      .whole = {precision, r->sharing ? r->sharing->all_elements : r->elements, components, .width = width},
      .keys = {r->elements, width, components, r->elements * width, .sharing = r->sharing}};
}

static void set_positions(hx_array *array, int count, const double *positions) {
  array->position_count = positions ? count : 0;
  if (positions) memcpy(array->positions, positions, (size_t)count * sizeof *positions);
}

// Test data give each node a value by its lowest element and local node, so their digest depends on which
// nodes are shared, and on nothing else.
static uint64_t connectivity_of(hx_call *call, hx_keys keys, int64_t length) {
  keys.components = 1;
  hx_vector data = {.object.context = call->context,
                    .length = length,
                    .data = hx_allocate(call->report, length, sizeof(double))};
  uint64_t digest = 0;
  if (data.data) {
    hx_randomize_entries(&data, &keys, 0);
    hx_digest_entries(&data, &keys, &digest);
  }
  hx_free(data.data);
  return digest;
}

static hx_rows at_nodes(hx_call *call, const hx_restriction *r, const hx_basis *basis, hx_precision precision,
                        int components) {
  hx_rows rows = by_element(r, precision, components, r->element_nodes);
  rows.keys.offsets = r->offsets;
  rows.keys.component_stride = r->component_stride;
  rows.whole.is_nodal = true;
  if (hx_ok(call->report)) rows.whole.connectivity = connectivity_of(call, rows.keys, r->length);
  if (basis) set_positions(&rows.whole, basis->nodes, basis->tables.node_positions);
  return rows;
}

hx_rows hx_rows_of_mesh(const hx_space *space) {
  const hx_basis *shape = space->shape;
  hx_rows rows = by_element(space->restriction, HX_F64, shape->dimension, hx_basis_element_nodes(shape));
  set_positions(&rows.whole, shape->nodes, shape->tables.node_positions);
  return rows;
}

// 0 if the vector is refused.
static int count_components(hx_call *call, const hx_checkpoint_item *item, int64_t width) {
  const hx_restriction *r = item->space->restriction;
  const hx_vector *vector = hx_item_vector(item);
  if (item->at_nodes) return hx_restriction_components(r, vector, item->name);
  const int64_t each = r->elements * width, count = each ? vector->length / each : 1;
  return HX_REQUIRE(call->report, count >= 1 && count <= INT32_MAX && count * each == vector->length,
                    "%s has length %" PRId64 ", which is no multiple of the %" PRId64 " %s", item->name,
                    vector->length, each, item->at_points ? "points" : "elements")
             ? (int)count
             : 0;
}

hx_rows hx_rows_of_vector(hx_call *call, const hx_checkpoint_item *item) {
  const hx_restriction *r = item->space->restriction;
  const hx_basis *basis = item->space->basis;
  const hx_precision precision = hx_item_vector(item)->precision;
  const int64_t width = item->at_points ? hx_basis_element_points(basis) : 1;
  const int components =
      hx_components_together(call, count_components(call, item, width), r->elements > 0, item->name);
  hx_rows rows = item->at_nodes ? at_nodes(call, r, basis, precision, components)
                                : by_element(r, precision, components, width);
  if (item->at_points) set_positions(&rows.whole, basis->points, basis->tables.point_positions);
  (void)HX_REQUIRE(call->report, hx_row_bytes(&rows.whole) <= MOST_ROW_BYTES,
                   "%s has more than 2^30 bytes in an element", item->name);
  return rows;
}

hx_rows hx_rows_of_unknown(hx_call *call, const hx_solver *solver, int field) {
  const hx_field *f = &hx_operator_fields(solver->op, HX_IN)->field[field];
  return at_nodes(call, restriction_of(f), hx_field_is_tensor(f) ? f->basis : NULL, solver->op->precision,
                  f->components);
}

// ---- An array in a file

static bool positions_differ(const hx_array *a, const hx_array *b) {
  const double rounding = 0x1p-40;
  bool differ = a->position_count != b->position_count;
  for (int i = 0; i < a->position_count; i++)
    differ |= !(fabs(a->positions[i] - b->positions[i]) <= rounding);
  return differ && a->position_count && b->position_count;
}

bool hx_array_differs(const hx_array *found, const hx_array *wanted, char *cause, size_t size) {
  static const char *const precisions[] = {[HX_F64] = "double", [HX_F32] = "float"};
  *cause = '\0';
  if (found->elements != wanted->elements)
    snprintf(cause, size, "has %" PRId64 " elements, not %" PRId64, found->elements, wanted->elements);
  else if (found->is_nodal != wanted->is_nodal)
    snprintf(cause, size, "is %s", found->is_nodal ? "at the nodes" : "not at the nodes");
  else if (found->is_nodal && found->position_count && wanted->position_count &&
           found->position_count != wanted->position_count)
    snprintf(cause, size, "has degree %d, not %d", found->position_count - 1, wanted->position_count - 1);
  else if (found->components != wanted->components)
    snprintf(cause, size, "has %" PRId64 " component%s, not %" PRId64, found->components,
             found->components == 1 ? "" : "s", wanted->components);
  else if (found->width != wanted->width)
    snprintf(cause, size, "has %" PRId64 " points in an element, not %" PRId64, found->width, wanted->width);
  else if (positions_differ(found, wanted))
    snprintf(cause, size, "has its points at other places in an element, as another rule has");
  else if (found->connectivity != wanted->connectivity)
    snprintf(cause, size, "is of another mesh: its elements share other nodes, as with other periodic links");
  else if (found->precision != wanted->precision)
    snprintf(cause, size, "is in %s, not %s", precisions[found->precision], precisions[wanted->precision]);
  return *cause;
}
