// Builds a restriction.
#include "core/element/restriction.h"
#include "core/element/node_map.h"
#include "core/vector/vector.h"

#include <inttypes.h>

static void destroy(void *object) {
  hx_restriction *restriction = object;
  hx_device *device = restriction->object.context->device;
  hx_node_map_release(device, &restriction->all);
  hx_node_map_release(device, &restriction->gaps);
  hx_node_map_release(device, &restriction->surface);
  if (restriction->device_offsets != restriction->offsets)
    hx_device_release(device, restriction->device_offsets);
  hx_device_release(device, restriction->echoes);
  hx_device_release(device, restriction->orientation.signs);
  hx_device_release(device, restriction->orientation.tridiagonal);
  hx_sharing_release(restriction->sharing, device);
  hx_free(restriction->offsets);
  hx_release(restriction->whole);
}

static bool check_options(hx_report *report, const hx_restriction_options *o) {
  return HX_REQUIRE(report, o->elements >= 0, "elements is %" PRId64, o->elements) &&
         HX_REQUIRE(report, o->element_nodes >= 1, "element_nodes is %" PRId64, o->element_nodes) &&
         HX_REQUIRE(report, o->elements <= INT32_MAX / o->element_nodes,
                    "%" PRId64 " elements of %" PRId64 " nodes pass the limit of 2^31 - 1 offsets",
                    o->elements, o->element_nodes) &&
         HX_REQUIRE(report, o->offsets || o->global_nodes || o->elements == 0, "offsets is NULL") &&
         HX_REQUIRE(report, o->components >= 0, "components is %d", o->components) &&
         HX_REQUIRE(report, o->base == 0 || o->base == 1, "base is %d, not 0 or 1", o->base) &&
         HX_REQUIRE(report, o->length >= 0 && o->length <= INT64_MAX / 16, "length is %" PRId64, o->length) &&
         HX_REQUIRE(report, o->component_stride >= 0 && o->component_stride <= INT32_MAX,
                    "component_stride is %" PRId64 ", not 0 to 2^31 - 1", o->component_stride);
}

typedef struct {
  const int32_t *given;
  int32_t *offsets; // which may be the same array
  int32_t base;
  int32_t (*ranges)[2]; // [part]: the least and the greatest that it was given
} offsets_job;

static void copy_offsets(const void *argument, hx_part part) {
  const offsets_job job = *(const offsets_job *)argument;
  int32_t least = INT32_MAX, greatest = -1;
  for (int64_t i = part.first; i < part.end; i++) {
    least = job.given[i] < least ? job.given[i] : least;
    greatest = job.given[i] > greatest ? job.given[i] : greatest;
  }
  for (int64_t i = part.first; job.offsets != job.given && least >= job.base && i < part.end; i++)
    job.offsets[i] = job.given[i] - job.base;
  job.ranges[part.index][0] = least;
  job.ranges[part.index][1] = greatest;
}

// Copies the offsets, based at 0, unless the restriction has adopted them, and finds their span.
static bool read_offsets(hx_restriction *restriction, const hx_restriction_options *o) {
  hx_context *context = restriction->object.context;
  const hx_loop loop = {.items = o->elements * o->element_nodes, .weight = 1};
  if (!restriction->offsets)
    restriction->offsets = hx_allocate(&context->report, loop.items, sizeof(int32_t));
  offsets_job job = {
      o->offsets, restriction->offsets, o->base,
      hx_allocate(&context->report, hx_loop_parts(context->threads, loop), sizeof *job.ranges)};
  const int parts = hx_host_run(context, loop, copy_offsets, &job);
  bool is_low = false;
  for (int n = 0; n < parts; n++) {
    is_low |= job.ranges[n][0] < o->base;
    const int64_t span = (int64_t)job.ranges[n][1] + 1 - o->base;
    if (span > restriction->span) restriction->span = span;
  }
  hx_free(job.ranges);
  for (int64_t i = 0; is_low && o->offsets && hx_ok(&context->report); i++)
    if (o->offsets[i] < o->base)
      hx_fail(&context->report, HX_ERROR_ARGUMENT,
              "offsets[%" PRId64 "][%" PRId64 "] is %" PRId32 ", below the base %d", i / o->element_nodes,
              i % o->element_nodes, o->offsets[i], o->base);
  return hx_ok(&context->report);
}

// Settles the layout of the shared vector.
static bool lay_out(hx_restriction *restriction, const hx_restriction_options *o) {
  hx_report *report = &restriction->object.context->report;
  const int64_t entries = o->elements * o->element_nodes;
  const int components = restriction->components = o->components ? o->components : 1;
  const int64_t stride = o->component_stride ? o->component_stride
                         : o->length         ? o->length / components
                                             : restriction->span;
  const int64_t least = entries ? restriction->span + (components - 1) * stride : 0;
  restriction->length = o->length ? o->length : least;
  restriction->component_stride = components > 1 ? stride : restriction->length;
  return HX_REQUIRE(report, restriction->length >= least,
                    "length is %" PRId64 ", but the offsets and components reach %" PRId64, o->length,
                    least) &&
         HX_REQUIRE(report, restriction->length / components <= INT32_MAX,
                    "length is %" PRId64 ", past the limit of 2^31 - 1 nodes", restriction->length);
}

// Gives a new restriction its offsets and maps, and ends its construction.
static hx_restriction *finish(hx_restriction *restriction, const hx_restriction_options *options) {
  hx_context *context = restriction->object.context;
  restriction->elements = options->elements;
  restriction->element_nodes = options->element_nodes;
  restriction->orientation.nodes = (int)options->element_nodes;
  if (hx_ok(&context->report) && read_offsets(restriction, options) && lay_out(restriction, options)) {
    restriction->device_offsets = context->device->backend->memory == HX_HOST
                                      ? restriction->offsets
                                      : hx_device_clone(context->device, restriction->offsets,
                                                        hx_restriction_entries(restriction), sizeof(int32_t));
    hx_map_all_nodes(restriction);
    const int64_t entries = hx_restriction_entries(restriction);
    if (options->signs)
      restriction->orientation.signs =
          hx_device_clone(context->device, options->signs, entries, sizeof(bool));
    if (options->tridiagonal)
      restriction->orientation.tridiagonal =
          hx_device_clone(context->device, options->tridiagonal, 3 * entries, sizeof(int8_t));
  }
  return hx_object_finish(restriction);
}

hx_restriction *hx_restriction_make(hx_context *context, const hx_restriction_options *options) {
  hx_restriction *restriction = check_options(&context->report, options)
                                    ? hx_object_create(context, sizeof *restriction, destroy)
                                    : NULL;
  return restriction ? finish(restriction, options) : NULL;
}

hx_restriction *hx_restriction_adopt(hx_context *context, int64_t elements, int64_t element_nodes,
                                     int32_t *offsets) {
  hx_restriction *restriction = hx_object_create(context, sizeof *restriction, destroy);
  if (!restriction) {
    hx_free(offsets);
    return NULL;
  }
  restriction->offsets = offsets;
  return finish(restriction, &(hx_restriction_options){elements, element_nodes, .offsets = offsets});
}

hx_restriction *hx_restriction_make_part(hx_restriction *whole, const hx_numbering *part) {
  hx_context *context = whole->object.context;
  const hx_restriction_options options = {.elements = part->elements,
                                          .element_nodes = whole->element_nodes,
                                          .offsets = part->offsets,
                                          .length = whole->length,
                                          .component_stride =
                                              whole->components > 1 ? whole->component_stride : 0,
                                          .components = whole->components};
  hx_restriction *restriction = check_options(&context->report, &options)
                                    ? hx_object_create(context, sizeof *restriction, destroy)
                                    : NULL;
  if (!restriction) return NULL;
  hx_retain(restriction->whole = whole);
  if (whole->sharing) restriction->sharing = hx_sharing_make_part(context->call, whole->sharing, *part);
  return finish(restriction, &options);
}

hx_status hx_restriction_create_sized(hx_context *context, const hx_restriction_options *options, size_t size,
                                      hx_restriction **restriction) {
  hx_call call;
  hx_restriction_options own;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, restriction) &&
      hx_read_options(call.report, &own, sizeof own, options, size) && check_options(call.report, &own)) {
    // A rank with no elements need give no arrays, so it follows the others.
    const bool global = hx_count_together(&call, own.global_nodes || own.global_elements);
    hx_restriction *made = hx_object_finish_together(&call, global ? hx_restriction_make_global(&call, &own)
                                                                   : hx_restriction_make(context, &own));
    if (made) *restriction = made;
  }
  return hx_end(&call);
}

int64_t hx_restriction_length(const hx_restriction *restriction) {
  return restriction ? restriction->length : 0;
}
int64_t hx_restriction_elements(const hx_restriction *restriction) {
  return restriction ? restriction->elements : 0;
}
int64_t hx_restriction_element_nodes(const hx_restriction *restriction) {
  return restriction ? restriction->element_nodes : 0;
}
const int32_t *hx_restriction_offsets(const hx_restriction *restriction) {
  return restriction ? restriction->offsets : NULL;
}

int hx_restriction_components(const hx_restriction *restriction, const hx_vector *shared, const char *name) {
  hx_context *context = restriction->object.context;
  if (!hx_check_given(context, shared, name)) return 0;
  if (shared->length == restriction->length) return restriction->components;
  const int64_t copies = restriction->length ? shared->length / restriction->length : 0;
  return HX_REQUIRE(&context->report,
                    restriction->components == 1 && copies >= 1 && copies <= INT32_MAX &&
                        copies * restriction->length == shared->length,
                    "%s has length %" PRId64 ", but the restriction's is %" PRId64, name, shared->length,
                    restriction->length)
             ? (int)copies
             : 0;
}
