#include "core/vector/lists.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool check_members(hx_context *context, const hx_list_argument *list, hx_precision precision,
                          int64_t length) {
  if (list->count && !HX_REQUIRE(&context->report, list->vectors, "%s is NULL", list->name)) return false;
  for (int64_t i = 0; i < list->count; i++) {
    const hx_vector *vector = list->vectors[i];
    if (vector && vector->object.context == context && vector->precision == precision &&
        vector->length == length)
      continue;
    char name[64];
    snprintf(name, sizeof name, "%s[%" PRId64 "]", list->name, i);
    return hx_check_vector(context, vector, name, precision, length);
  }
  return true;
}

typedef struct {
  const hx_vector *vector;
  const hx_list_argument *list;
  int64_t index;
} member;

static int by_address(const void *left, const void *right) {
  const hx_vector *a = ((const member *)left)->vector, *b = ((const member *)right)->vector;
  if (a->memory != b->memory) return a->memory < b->memory ? -1 : 1;
  return ((uintptr_t)a->data > (uintptr_t)b->data) - ((uintptr_t)a->data < (uintptr_t)b->data);
}

static bool check_pair(member out, member other) {
  return (out.list->in_place && out.index == other.index ? hx_check_same_or_apart : hx_check_apart)(
      out.vector, out.list->name, other.vector, out.list == other.list ? "itself" : other.list->name);
}

// The vectors have one length, so in the order of their addresses an output lies next to any it overlaps.
static bool check_overlaps(hx_call *call, int lists, const hx_list_argument *arguments) {
  int64_t count = 0;
  for (int n = 0; n < lists; n++) count += arguments[n].count;
  member *members = hx_call_allocate(call, count, sizeof *members), *next = members;
  if (!members) return false;
  for (const hx_list_argument *list = arguments; list < arguments + lists; list++)
    for (int64_t i = 0; i < list->count; i++) *next++ = (member){list->vectors[i], list, i};
  qsort(members, (size_t)count, sizeof *members, by_address);
  for (int64_t out = 0; out < count; out++)
    for (int64_t i = out < lists ? 0 : out - lists; i < count && i <= out + lists; i++)
      if (i != out && members[out].list->use != HX_READ && !check_pair(members[out], members[i]))
        return false;
  return true;
}

bool hx_check_lists(hx_context *context, int count, int lists, hx_list_argument *arguments,
                    const hx_vector *unit, const char *unit_name, hx_list_shape *shape) {
  const hx_vector *model = hx_first(count, arguments[0].vectors);
  if (!HX_REQUIRE(&context->report, count > 0, "count is %d", count) ||
      !HX_REQUIRE(&context->report, model, "%s%s is NULL", arguments[0].name,
                  arguments[0].vectors ? "[0]" : ""))
    return false;
  for (int n = 0; n < lists; n++) {
    if (arguments[n].count == 0) arguments[n].count = count;
    if (!check_members(context, &arguments[n], model->precision, model->length)) return false;
  }
  if (unit && !(hx_check_vector(context, unit, unit_name, model->precision, -1) &&
                HX_REQUIRE(&context->report,
                           unit->length == model->length ||
                               (unit->length && model->length && model->length % unit->length == 0),
                           "%s has length %" PRId64 ", but %s has %" PRId64 ", which is no multiple of it",
                           unit_name, unit->length, arguments[0].name, model->length)))
    return false;
  if (!check_overlaps(context->call, lists, arguments)) return false;
  for (const hx_list_argument *out = arguments; unit && out < arguments + lists; out++)
    if (out->use != HX_READ && !hx_check_clear_of(out, hx_extent_of(unit), unit_name)) return false;
  *shape = (hx_list_shape){context->device, model->precision, count, model->length,
                           .column = (unit ? unit : model)->length};
  return true;
}

bool hx_check_clear_of(const hx_list_argument *list, hx_extent extent, const char *name) {
  for (int64_t i = 0; i < list->count; i++)
    if (!hx_check_extents(&list->vectors[i]->object.context->report, hx_extent_of(list->vectors[i]),
                          list->name, extent, name))
      return false;
  return true;
}

bool hx_reach_lists(hx_context *context, int lists, hx_list_argument *arguments) {
  for (hx_list_argument *list = arguments; list < arguments + lists; list++) {
    void **arrays = hx_call_allocate(context->call, list->count, sizeof *arrays);
    for (int64_t i = 0; arrays && i < list->count; i++) {
      hx_vector *vector = list->vectors[i];
      arrays[i] = list->use == HX_READ    ? (void *)hx_input(vector)
                  : list->use == HX_WRITE ? hx_output(vector)
                                          : hx_update(vector);
    }
    list->arrays = arrays;
  }
  return hx_ok(&context->report);
}
