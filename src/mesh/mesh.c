// What the meshes of every source share.
#include "mesh/mesh.h"

#include "host/memory.h"

void hx_mesh_destroy(void *object) {
  hx_mesh *mesh = object;
  hx_free(mesh->tags);
  hx_free(mesh->boundary);
  hx_free(mesh->seams);
  hx_free(mesh->groups);
  hx_free(mesh->group_patches);
  hx_free(mesh->group_names);
  hx_free(mesh->share.elements);
  hx_free(mesh->share.global_elements);
  hx_free(mesh->share.places);
}

hx_status hx_mesh_get_info_sized(const hx_mesh *mesh, hx_mesh_info *info, size_t size) {
  hx_call call;
  if (hx_begin(&call, mesh, __func__) && HX_GIVEN(call.report, info)) {
    hx_mesh_info whole = mesh->info;
    if (call.context->transport) whole.elements = mesh->share.all_elements;
    hx_write_results(info, size, &whole, sizeof whole);
  }
  return hx_end(&call);
}

bool hx_mesh_check_size(hx_report *report, double elements, int dimension, int order, int degree) {
  const int nodes = hx_power(degree + 1, dimension);
  if (!HX_REQUIRE(report, elements * nodes <= INT32_MAX,
                  "%.0f elements of %d nodes pass the limit: their product must be below 2^31", elements,
                  nodes))
    return false;

  // The least that a space holds: its coordinates, and its offsets by elements and by rows.
  const double bytes = elements * (8.0 * dimension * hx_power(order + 1, dimension) + 12.0 * nodes);
  const double memory = hx_host_bytes();
  if (bytes > memory)
    hx_fail(report, HX_ERROR_MEMORY,
            "%.0f elements need at least %.1f GB of memory, and this process may use %.1f GB", elements,
            1e-9 * bytes, 1e-9 * memory);
  return hx_ok(report);
}
