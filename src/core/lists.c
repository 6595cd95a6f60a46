#include "core/lists.h"

#include <inttypes.h>
#include <stdio.h>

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

static bool check_overlaps(const hx_list_argument *out, const hx_list_argument *other) {
  for (int64_t i = 0; i < out->count; i++)
    for (int64_t j = 0; j < other->count; j++) {
      const bool may_coincide = i == j && (out == other || out->in_place);
      if (!(may_coincide ? hx_check_same_or_apart : hx_check_apart)(
              out->vectors[i], out->name, other->vectors[j], out == other ? "itself" : other->name))
        return false;
    }
  return true;
}

bool hx_check_lists(hx_context *context, int count, int lists, hx_list_argument *arguments,
                    const hx_vector *unit, const char *unit_name, hx_fields *fields) {
  const hx_vector *model = arguments[0].vectors[0];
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
  for (const hx_list_argument *out = arguments; out < arguments + lists; out++) {
    if (out->use == HX_READ) continue;
    for (int n = 0; n < lists; n++)
      if (!check_overlaps(out, &arguments[n])) return false;
    for (int64_t i = 0; unit && i < out->count; i++)
      if (!hx_check_apart(out->vectors[i], out->name, unit, unit_name)) return false;
  }
  *fields = (hx_fields){context->device, model->precision, count, model->length,
                        .column = (unit ? unit : model)->length};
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
