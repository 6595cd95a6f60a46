#include "core/restriction.h"
#include "core/compose/compose.h"
#include "core/node_map.h"
#include "core/vector.h"

#include <inttypes.h>

static void destroy(void *object) {
  hx_restriction *restriction = object;
  hx_device *device = restriction->object.context->device;
  hx_node_map_release(device, &restriction->all);
  hx_node_map_release(device, &restriction->gaps);
  hx_node_map_release(device, &restriction->surface);
  if (restriction->device_offsets != restriction->offsets)
    hx_device_release(device, restriction->device_offsets);
  hx_device_release(device, restriction->signs);
  hx_device_release(device, restriction->tridiagonal);
  hx_sharing_release(restriction->sharing, device);
  hx_free(restriction->offsets);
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

// Copies the offsets, based at 0, and settles the layout of the shared vector.
static bool read_offsets(hx_restriction *restriction, const hx_restriction_options *o) {
  hx_report *report = &restriction->object.context->report;
  const int64_t entries = o->elements * o->element_nodes;
  const int components = restriction->components = o->components ? o->components : 1;
  int32_t *offsets = restriction->offsets = hx_allocate(report, entries, sizeof *offsets);
  if (!offsets) return false;
  for (int64_t i = 0; i < entries; i++) {
    if (!HX_REQUIRE(report, o->offsets[i] >= o->base,
                    "offsets[%" PRId64 "][%" PRId64 "] is %" PRId32 ", below the base %d",
                    i / o->element_nodes, i % o->element_nodes, o->offsets[i], o->base))
      return false;
    offsets[i] = o->offsets[i] - o->base;
    if (offsets[i] >= restriction->span) restriction->span = (int64_t)offsets[i] + 1;
  }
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

hx_restriction *hx_restriction_make(hx_context *context, const hx_restriction_options *options) {
  if (!check_options(&context->report, options)) return NULL;
  hx_restriction *restriction = hx_object_create(context, sizeof *restriction, destroy);
  if (!restriction) return NULL;
  restriction->elements = options->elements;
  restriction->element_nodes = options->element_nodes;
  if (read_offsets(restriction, options)) {
    restriction->device_offsets = context->device->backend->memory == HX_HOST
                                      ? restriction->offsets
                                      : hx_device_clone(context->device, restriction->offsets,
                                                        hx_restriction_entries(restriction), sizeof(int32_t));
    hx_map_all_nodes(restriction);
    const int64_t entries = hx_restriction_entries(restriction);
    if (options->signs)
      restriction->signs = hx_device_clone(context->device, options->signs, entries, sizeof(bool));
    if (options->tridiagonal)
      restriction->tridiagonal =
          hx_device_clone(context->device, options->tridiagonal, 3 * entries, sizeof(int8_t));
  }
  return hx_object_finish(restriction);
}

hx_status hx_restriction_create_sized(hx_context *context, const hx_restriction_options *options, size_t size,
                                      hx_restriction **restriction) {
  hx_call call;
  hx_restriction_options own;
  if (hx_begin_together(&call, context, __func__) &&
      HX_REQUIRE(call.report, restriction, "restriction is NULL") &&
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

hx_scatter_job hx_restriction_scatter_job(const hx_restriction *restriction, int components) {
  return (hx_scatter_job){.map = restriction->all,
                          .component_stride = restriction->component_stride,
                          .local_stride = hx_restriction_entries(restriction),
                          .components = components};
}

void hx_restriction_run_scatter(const hx_restriction *restriction, hx_workspace *workspace,
                                hx_precision precision, const hx_scatter_job *job) {
  const hx_sharing *sharing = restriction->sharing;
  if (!sharing) {
    HX_RUN(workspace->device, precision, scatter, job);
    return;
  }
  const hx_transfer transfer =
      hx_joints_open(restriction->object.context->call, workspace, sharing, precision, job);
  const hx_exports exports = {sharing->exchange.own, transfer.stride, .values = transfer.values};
  hx_compose_exports(workspace->device, precision, &exports, sharing->device_exports, job->components,
                     job->local, job->local_stride);
  hx_transfer_send(&transfer);
  HX_RUN(workspace->device, precision, scatter, job);
  hx_joints_finish(&transfer, sharing, job);
}

void hx_restriction_fill_gaps(const hx_restriction *restriction, hx_precision precision, hx_scatter_job job) {
  if (restriction->gaps.rows == 0) return;
  job.map = restriction->gaps;
  job.components /= restriction->components; // the gaps list those of all the restriction's components
  HX_RUN(restriction->object.context->device, precision, scatter, &job);
}

void hx_restriction_orient(const hx_restriction *restriction, hx_precision precision, int64_t first,
                           hx_orient_job job) {
  job.nodes = (int)restriction->element_nodes;
  if (job.outer == 0) job.outer = 1;
  if (job.inner == 0) job.inner = 1;
  if (job.in_stride == 0) job.in_stride = job.outer * job.nodes * job.inner;
  if (job.out_stride == 0) job.out_stride = job.outer * job.nodes * job.inner;
  if (restriction->signs) job.signs = restriction->signs + first * job.nodes;
  if (restriction->tridiagonal) job.tridiagonal = restriction->tridiagonal + 3 * first * job.nodes;
  HX_RUN(restriction->object.context->device, precision, orient, &job);
}

// Where local values stand between the offsets and the orientation.
static void *unoriented(const hx_restriction *restriction, hx_precision precision, int components) {
  return hx_scratch(&restriction->object.context->workspace, HX_SCRATCH_LOCAL,
                    components * hx_restriction_entries(restriction), hx_real_size(precision));
}

static void orient_components(const hx_restriction *restriction, hx_precision precision, int components,
                              bool transpose, const void *in, void *out) {
  const int64_t entries = hx_restriction_entries(restriction);
  for (int c = 0; c < components; c++)
    hx_restriction_orient(restriction, precision, 0,
                          (hx_orient_job){restriction->elements, .transpose = transpose,
                                          .in = hx_at(in, precision, c * entries),
                                          .out = hx_at(out, precision, c * entries)});
}

void hx_restriction_run_gather(const hx_restriction *restriction, hx_precision precision, int components,
                               int64_t stride, const void *shared, void *local) {
  const bool oriented = hx_restriction_is_oriented(restriction);
  const hx_gather_job job = {.entries = hx_restriction_entries(restriction),
                             .component_stride = stride,
                             .components = components,
                             .offsets = restriction->device_offsets,
                             .in = shared,
                             .out = oriented ? unoriented(restriction, precision, components) : local};
  HX_RUN(restriction->object.context->device, precision, gather, &job);
  if (oriented) orient_components(restriction, precision, components, false, job.out, local);
}

// The components of a pair of vectors, or 0 if they are refused.
static int check_pair(const hx_restriction *restriction, const hx_vector *shared, const hx_vector *local) {
  const int components = hx_restriction_components(restriction, shared, "shared");
  return components &&
                 hx_check_vector(restriction->object.context, local, "local", shared->precision,
                                 components * hx_restriction_entries(restriction)) &&
                 hx_check_apart(local, "local", shared, "shared")
             ? components
             : 0;
}

hx_status hx_restriction_gather(hx_restriction *restriction, const hx_vector *shared, hx_vector *local) {
  hx_call call;
  const int components = hx_begin(&call, restriction, __func__) ? check_pair(restriction, shared, local) : 0;
  if (components)
    hx_restriction_run_gather(restriction, shared->precision, components, restriction->component_stride,
                              hx_input(shared), hx_output(local));
  return hx_end(&call);
}

// After a refusal it still runs, with no components, so that the neighbours do not wait for ever.
static void run_transposed(const hx_restriction *restriction, hx_precision precision, int components,
                           bool add, const void *local, void *shared) {
  hx_scatter_job job = hx_restriction_scatter_job(restriction, components);
  job.add = add;
  job.local = local;
  if (hx_restriction_is_oriented(restriction)) {
    void *plain = unoriented(restriction, precision, components);
    orient_components(restriction, precision, components, true, local, plain);
    job.local = plain;
  }
  job.out = shared;
  hx_restriction_run_scatter(restriction, &restriction->object.context->workspace, precision, &job);
  hx_restriction_fill_gaps(restriction, precision, job);
}

static hx_status scatter(hx_restriction *restriction, const hx_vector *local, hx_vector *shared, bool add,
                         const char *name) {
  hx_call call;
  if (hx_begin(&call, restriction, name)) {
    const int components = check_pair(restriction, shared, local);
    const void *in = components ? hx_input(local) : NULL;
    void *out = !components ? NULL : add ? hx_update(shared) : hx_output(shared);
    run_transposed(restriction, hx_vector_precision(shared), components, add, in, out);
  }
  return hx_end(&call);
}

hx_status hx_restriction_scatter(hx_restriction *restriction, const hx_vector *local, hx_vector *shared) {
  return scatter(restriction, local, shared, false, __func__);
}

hx_status hx_restriction_scatter_add(hx_restriction *restriction, const hx_vector *local, hx_vector *shared) {
  return scatter(restriction, local, shared, true, __func__);
}

// The components of a local vector, or 0 if it is refused.
static int check_local(const hx_restriction *restriction, const hx_vector *local) {
  hx_context *context = restriction->object.context;
  if (!hx_check_given(context, local, "local")) return 0;
  const int64_t entries = hx_restriction_entries(restriction);
  const int64_t components =
      restriction->components == 1 && entries ? local->length / entries : restriction->components;
  return HX_REQUIRE(&context->report,
                    components >= 1 && components <= INT32_MAX && components * entries == local->length,
                    "local has length %" PRId64 ", but a component has %" PRId64, local->length, entries)
             ? (int)components
             : 0;
}

hx_status hx_restriction_gather_scatter(hx_restriction *restriction, hx_vector *local) {
  hx_call call;
  if (hx_begin(&call, restriction, __func__)) {
    const int components = check_local(restriction, local);
    const hx_precision precision = hx_vector_precision(local);
    void *values = components ? hx_update(local) : NULL;
    void *shared =
        hx_scratch(&call.context->workspace, HX_SCRATCH_SHARED,
                   components / restriction->components * restriction->length, hx_real_size(precision));
    run_transposed(restriction, precision, components, false, values, shared);
    hx_restriction_run_gather(restriction, precision, components, restriction->component_stride, shared,
                              values);
  }
  return hx_end(&call);
}
