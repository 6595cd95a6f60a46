// hx_mesh_from_arrays: makes a listing of the caller's arrays.
#include "mesh/listing/listing.h"

#include "mesh/mesh.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// The type with that many nodes. A complete one goes before an incomplete one.
static hx_cell_type type_of(const hx_cell_block *block) {
  const hx_cell_outline *outline = &hx_cell_outlines[block->shape];
  for (int complete = 1; complete >= 0; complete--)
    for (int order = 1; order <= outline->max_order; order++) {
      const hx_cell_type type = hx_cell_type_of(block->shape, order, complete);
      if (type.nodes == block->cell_nodes || !block->cell_nodes) return type;
    }
  return (hx_cell_type){0};
}

static bool check_block(hx_report *report, const hx_mesh_arrays *arrays, int b) {
  const hx_cell_block *block = &arrays->blocks[b];
  if (!HX_REQUIRE(report, (unsigned)block->shape < HX_CELL_SHAPES,
                  "blocks[%d].shape is %d, which is no hx_cell_shape", b, (int)block->shape) ||
      !HX_REQUIRE(report, type_of(block).nodes, "blocks[%d].cell_nodes is %d, and no %s has that many nodes",
                  b, block->cell_nodes, hx_cell_outlines[block->shape].name) ||
      !HX_REQUIRE(report, block->count >= 0 && block->count <= INT32_MAX,
                  "blocks[%d].count is %" PRId64 ", not 0 to 2^31 - 1", b, block->count) ||
      !HX_REQUIRE(report, block->cells || !block->count, "blocks[%d].cells is NULL", b) ||
      !HX_REQUIRE(report, block->group >= 0, "blocks[%d].group is %d, and must not be negative", b,
                  block->group) ||
      !HX_REQUIRE(report, !block->name || *block->name, "blocks[%d].name is empty", b))
    return false;
  const int64_t nodes = type_of(block).nodes, end = arrays->base + arrays->node_count;
  for (int64_t i = 0; i < block->count * nodes; i++)
    if (!HX_REQUIRE(report, block->cells[i] >= arrays->base && block->cells[i] < end,
                    "blocks[%d].cells[%" PRId64 "][%" PRId64 "] is %" PRId32 ", not %d to %" PRId64, b,
                    i / nodes, i % nodes, block->cells[i], arrays->base, end - 1))
      return false;
  const int dimension = hx_cell_outlines[block->shape].dimension;
  return HX_REQUIRE(report, dimension <= arrays->dimension, "blocks[%d] holds %s, but dimension is %d", b,
                    hx_cell_outlines[block->shape].plural, arrays->dimension);
}

static bool check_arrays(hx_report *report, const hx_mesh_arrays *arrays) {
  bool good =
      HX_REQUIRE(report, arrays->dimension >= 1 && arrays->dimension <= 3, "dimension is %d, not 1 to 3",
                 arrays->dimension) &&
      HX_REQUIRE(report, arrays->node_count > 0 && arrays->node_count <= INT32_MAX,
                 "node_count is %" PRId64 ", not 1 to 2^31 - 1", arrays->node_count) &&
      HX_REQUIRE(report, arrays->coordinates, "coordinates is NULL") &&
      HX_REQUIRE(report, arrays->block_count > 0, "block_count is %d, and must be positive",
                 arrays->block_count) &&
      HX_REQUIRE(report, arrays->blocks, "blocks is NULL") &&
      HX_REQUIRE(report, arrays->base == 0 || arrays->base == 1, "base is %d, not 0 or 1", arrays->base);
  for (int b = 0; good && b < arrays->block_count; b++) good = check_block(report, arrays, b);
  return good;
}

// ---- Groups. Each block is a label.

typedef struct {
  const char *name;
  int dimension, number, block;
} named_block;

static int compare_names(const named_block *a, const named_block *b) {
  return a->dimension != b->dimension ? a->dimension - b->dimension : strcmp(a->name, b->name);
}

// By name; then those with a number come first, and then the order is the caller's.
static int compare_blocks(const void *left, const void *right) {
  const named_block *a = left, *b = right;
  const int order = compare_names(a, b);
  return order ? order : !a->number != !b->number ? !a->number - !b->number : a->block - b->block;
}

// A block with a name and no number joins the first block of that name, which gets a new number if need be.
static void number_groups(hx_call *call, const hx_mesh_arrays *arrays, int64_t *numbers /* [block] */) {
  named_block *named = hx_call_allocate(call, arrays->block_count, sizeof *named);
  int *leaders = hx_call_allocate(call, arrays->block_count, sizeof *leaders);
  if (!named || !leaders) return;
  int count = 0;
  int64_t highest = 0;
  for (int b = 0; b < arrays->block_count; b++) {
    const hx_cell_block *block = &arrays->blocks[b];
    numbers[b] = block->group;
    if (block->group > highest) highest = block->group;
    if (block->name)
      named[count++] = (named_block){block->name, hx_cell_outlines[block->shape].dimension, block->group, b};
  }
  qsort(named, (size_t)count, sizeof *named, compare_blocks);
  for (int i = 0; i < count; i++)
    leaders[named[i].block] =
        i && !compare_names(&named[i - 1], &named[i]) ? leaders[named[i - 1].block] : named[i].block;
  for (int b = 0; b < arrays->block_count; b++)
    if (arrays->blocks[b].name && !numbers[b])
      numbers[b] = numbers[leaders[b]] ? numbers[leaders[b]] : ++highest;
}

static void list_groups(hx_call *call, const hx_mesh_arrays *arrays, hx_listing *listing) {
  int64_t *numbers = hx_call_allocate(call, arrays->block_count, sizeof *numbers);
  if (numbers) number_groups(call, arrays, numbers);
  for (int b = 0; numbers && b < arrays->block_count; b++) {
    const hx_cell_block *block = &arrays->blocks[b];
    const int64_t group = hx_listed_key(hx_cell_outlines[block->shape].dimension, 0) + numbers[b];
    HX_APPEND(call->report, listing->words, block->name);
    if (numbers[b]) HX_APPEND(call->report, listing->groups, (hx_pair){b, group});
    if (block->name) HX_APPEND(call->report, listing->names, (hx_pair){group, b});
  }
  HX_SORT(listing->names);
  for (int64_t i = 1; i < listing->names.count; i++) {
    const hx_pair one = listing->names.at[i - 1], other = listing->names.at[i];
    if (one.key == other.key && strcmp(arrays->blocks[one.value].name, arrays->blocks[other.value].name) != 0)
      hx_fail(call->report, HX_ERROR_ARGUMENT,
              "blocks[%" PRId64 "] and blocks[%" PRId64 "] give group %" PRId64 " two names", one.value,
              other.value, hx_key_number(one.key));
  }
}

// ---- Nodes and cells

static void list_nodes(hx_report *report, const hx_mesh_arrays *arrays, hx_listing *listing) {
  for (int64_t i = 0; i < arrays->node_count && hx_ok(report); i++) {
    hx_listed_node node = {.tag = arrays->base + i, .place = HX_NOWHERE, .entity = -1};
    memcpy(node.x, arrays->coordinates + i * arrays->dimension, arrays->dimension * sizeof(double));
    HX_APPEND(report, listing->nodes, node);
  }
}

static void list_block(hx_report *report, const hx_mesh_arrays *arrays, int b, hx_listing *listing) {
  const hx_cell_block *block = &arrays->blocks[b];
  hx_listed_element element = {.place = HX_NOWHERE, .entity = -1, .label = b, .type = type_of(block)};
  for (int64_t e = 0; e < block->count && hx_ok(report); e++) {
    element.tag = arrays->base + listing->elements.count;
    element.first = listing->element_nodes.count;
    HX_APPEND(report, listing->elements, element);
    for (int i = 0; i < element.type.nodes; i++)
      HX_APPEND(report, listing->element_nodes, block->cells[e * element.type.nodes + i]);
  }
}

static hx_mesh *make_mesh(hx_call *call, const void *given) {
  const hx_mesh_arrays *arrays = given;
  hx_source source = hx_source_named(call->report, "the mesh's arrays");
  source.is_arrays = true;
  hx_listing listing = {.source = &source};
  list_groups(call, arrays, &listing);
  list_nodes(call->report, arrays, &listing);
  for (int b = 0; b < arrays->block_count; b++) list_block(call->report, arrays, b, &listing);
  return hx_listing_to_mesh(call->context, &listing);
}

hx_status hx_mesh_from_arrays_sized(hx_context *context, const hx_mesh_arrays *arrays, size_t size,
                                    hx_mesh **mesh) {
  hx_call call;
  hx_mesh_arrays own;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, arrays) &&
      HX_GIVEN(call.report, mesh) && hx_read_options(call.report, &own, sizeof own, arrays, size)) {
    if (!own.dimension) own.dimension = 3;
    hx_mesh *made = check_arrays(call.report, &own) ? hx_mesh_make_and_deal(&call, make_mesh, &own) : NULL;
    if (made) *mesh = made;
  }
  return hx_end(&call);
}
