// The geometry of a region's members, and their part of the data of all elements.
#include "core/element/face.h"
#include "core/element/region.h"

#include <inttypes.h>

// The batch's part of planes[plane][member][point], which have `points` entries a member, or 1 for them all.
static hx_plane_array view_of(hx_scratch s, const void *planes, int64_t members, int64_t points,
                              int64_t first) {
  return (hx_plane_array){.data = hx_at(planes, s.precision, first * points),
                          .plane_stride = members * points,
                          .element_stride = points,
                          .point_stride = points > 1};
}

// ---- Faces

// [r][member]. Outward is down the last axis, and the cofactors of a mirrored frame have the other sign.
static void *make_normals(hx_scratch s, const hx_region *region) {
  const int d = region->space->basis->dimension;
  double *host = hx_allocate(s.device->report, d * region->count, sizeof *host);
  for (int64_t m = 0; host && m < region->count; m++)
    host[(d - 1) * region->count + m] = hx_face_is_mirrored(d, region->sides[m]) ? 1 : -1;
  void *normals = hx_device_clone_reals(s.device, s.precision, host, d * region->count);
  hx_free(host);
  return normals;
}

// [r][i][member][point]: the frames' Jacobians, with their axes put back.
static void *make_element_jacobians(hx_scratch s, const hx_region *region) {
  const int64_t d = region->space->basis->dimension, plane = region->count * region->points;
  const size_t size = hx_real_size(s.precision);
  void *device = hx_take(&s, d * d * plane), *in_frames = hx_allocate(s.device->report, d * d * plane, size);
  double *host = hx_allocate(s.device->report, d * d * plane, sizeof *host);
  hx_space_jacobian(s, region->members, (hx_batch){0, region->count}, device);
  hx_device_copy(s.device, HX_TO_HOST, in_frames, device, (size_t)(d * d * plane) * size);
  for (int64_t n = 0; in_frames && host && n < d * d * plane; n++) {
    const int64_t within = n % (d * plane), along = n / (d * plane);
    const hx_patch frame = hx_face_frame((int)d, 0, region->sides[n % plane / region->points]);
    const double entry = hx_host_get(in_frames, s.precision, n);
    host[frame.axis[along] / 2 * d * plane + within] = frame.origin & frame.axis[along] ? -entry : entry;
  }
  void *jacobians = hx_device_clone_reals(s.device, s.precision, host, d * d * plane);
  hx_free(host);
  hx_free(in_frames);
  return jacobians;
}

// ---- Any region

hx_plane_array hx_region_geometry(hx_scratch s, hx_region *region, hx_region_quantity quantity,
                                  hx_batch batch) {
  if (quantity == HX_REGION_WEIGHT)
    return (hx_plane_array){.data = hx_basis_element_weights(region->members->basis, s.precision),
                            .point_stride = 1};
  const bool is_normal = quantity == HX_REGION_NORMAL;
  void **planes = &(is_normal ? region->normals : region->element_jacobians)[s.precision];
  if (!*planes) *planes = (is_normal ? make_normals : make_element_jacobians)(s, region);
  return view_of(s, *planes, region->count, is_normal ? 1 : region->points, batch.first);
}

// [member][point], into [element][point].
static const int32_t *make_offsets(hx_device *device, const hx_region *region, int points) {
  const int64_t all = region->space->restriction->elements * points, count = region->count * points;
  if (!HX_REQUIRE(device->report, all <= INT32_MAX,
                  "a group cannot read a field at %" PRId64 " points, past the limit of 2^31 - 1", all))
    return NULL;
  int32_t *host = hx_allocate(device->report, count, sizeof *host);
  for (int64_t n = 0; host && n < count; n++)
    host[n] = region->elements[n / points] * points + (int32_t)(n % points);
  const int32_t *offsets = hx_device_clone(device, host, count, sizeof *host);
  hx_free(host);
  return offsets;
}

hx_plane_array hx_region_read(hx_scratch *s, hx_region *region, hx_batch batch, int components,
                              bool at_points, const void *values) {
  const int points = at_points ? region->points : 1;
  const int64_t elements = region->space->restriction->elements;
  if (!region->elements) return view_of(*s, values, elements, points, batch.first);
  const int32_t **offsets = &region->offsets[at_points];
  if (!*offsets) *offsets = make_offsets(s->device, region, points);
  void *planes = hx_take(s, components * batch.count * points);
  if (!*offsets) return (hx_plane_array){0};
  HX_RUN(s->device, s->precision, gather,
         &(hx_gather_job){.entries = batch.count * points,
                          .component_stride = elements * points,
                          .components = components,
                          .offsets = *offsets + batch.first * points,
                          .in = values,
                          .out = planes});
  return view_of(*s, planes, batch.count, points, 0);
}
