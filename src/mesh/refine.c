// hx_mesh_refine: halves every element along every axis, once for each level.
#include "mesh/derived.h"

// The children's vertices are the parent's nodes at degree 2, with the seams left open.
static void number_vertices(hx_mesh_builder *b, const hx_mesh *parent) {
  const int d = parent->info.dimension, corners = 1 << d, nodes = hx_power(3, d);
  int32_t *offsets = hx_mesh_number_open(parent, 2), *vertex = b->vertices;
  for (int64_t e = 0; offsets && e < parent->info.elements; e++)
    for (int child = 0; child < corners; child++)
      for (int c = 0; c < corners; c++, vertex++) {
        *vertex = offsets[e * nodes + hx_axes_stride(child, 3) + hx_axes_stride(c, 3)];
        if (*vertex >= b->mesh->vertex_count) b->mesh->vertex_count = *vertex + 1;
      }
  hx_free(offsets);
}

// A rank's part first drops the elements that no longer touch its own, or they would multiply with them.
static hx_mesh *halve(hx_call *call, const hx_mesh *mesh) {
  hx_mesh *trimmed = hx_ranks(call->context) > 1 && !mesh->name_node ? hx_mesh_trim(call, mesh) : NULL;
  const hx_mesh *parent = trimmed ? trimmed : mesh;
  const hx_source source = hx_source_named(call->report, "the refined mesh");
  const hx_descent descent = {.is_halved = true, .order = parent->info.order, .spacing = parent->spacing};
  hx_mesh_builder b = {.source = &source};
  if (hx_ok(call->report) && hx_derive_begin(&b, parent, descent)) number_vertices(&b, parent);
  hx_mesh *child = hx_derive_end(&b, parent, descent);
  hx_release(trimmed);
  return child;
}

hx_status hx_mesh_refine(hx_mesh *mesh, int levels, hx_mesh **refined) {
  hx_call call;
  if (hx_begin_together(&call, mesh, __func__) && HX_GIVEN(call.report, refined) &&
      HX_REQUIRE(call.report, levels >= 0 && levels <= 30, "levels is %d, and must be 0 to 30", levels)) {
    const hx_mesh_info *info = &mesh->info;
    const int64_t held = call.context->transport ? mesh->share.count : info->elements;
    hx_mesh_check_size(call.report, ldexp((double)held, levels * info->dimension), info->dimension,
                       info->order, 1);
    hx_mesh *finest = hx_agree(&call) ? mesh : NULL;
    hx_retain(finest);
    for (int level = 0; finest && level < levels; level++) {
      hx_mesh *coarser = finest;
      finest = halve(&call, coarser);
      hx_release(coarser);
    }
    if (finest) *refined = finest;
  }
  return hx_end(&call);
}
