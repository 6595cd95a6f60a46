// What the meshes of every source share.
#include "mesh/mesh.h"

#include "host/memory.h"
#include "mesh/list.h"

#include <inttypes.h>
#include <string.h>

void hx_mesh_destroy(void *object) {
  hx_mesh *mesh = object;
  hx_free(mesh->tags);
  hx_free(mesh->numbers);
  hx_release(mesh->lineage.box);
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
    for (int64_t g = 0; g < mesh->group_count; g++)
      whole.groups += g == 0 || !hx_run_continues(&mesh->groups[g]);
    char *padding = (char *)(&whole.periodic + 1); // cleared, so that equal meshes give equal bytes
    memset(padding, 0, (size_t)((char *)whole.lower - padding));
    hx_write_results(info, size, &whole, sizeof whole);
  }
  return hx_end(&call);
}

// The first run of a group, or NULL.
static const hx_group_run *find_group(hx_mesh *mesh, int64_t index) {
  int64_t group = index < mesh->last_group ? 0 : mesh->last_group, run = group ? mesh->last_run : 0;
  while (group < index && ++run < mesh->group_count) group += !hx_run_continues(&mesh->groups[run]);
  if (index < 0 || run >= mesh->group_count) return NULL;
  mesh->last_group = group;
  mesh->last_run = run;
  return &mesh->groups[run];
}

// A part that is listed twice counts once.
static int64_t count_held(hx_report *report, const hx_mesh *mesh, const hx_group_run *first) {
  hx_pairs parts = {0}; // element -> its part
  for (const hx_group_run *run = first;
       run == first || (run < mesh->groups + mesh->group_count && hx_run_continues(run)); run++)
    for (int64_t p = 0; p < run->count; p++) {
      const hx_patch patch = run->patches[p];
      const int axes = hx_patch_axes(patch);
      if (hx_mesh_holds(mesh, patch.element))
        HX_APPEND(report, parts, (hx_pair){patch.element, axes << 3 | (patch.origin & ~axes)});
    }
  HX_SORT(parts);
  int64_t count = 0;
  for (int64_t i = 0; i < parts.count; i++)
    count += i == 0 || parts.at[i].key != parts.at[i - 1].key || parts.at[i].value != parts.at[i - 1].value;
  hx_free(parts.at);
  return count;
}

hx_status hx_mesh_get_group_sized(const hx_mesh *mesh, int64_t index, hx_mesh_group *group, size_t size) {
  hx_call call;
  if (hx_begin_together(&call, mesh, __func__) && HX_GIVEN(call.report, group)) {
    const hx_group_run *run = find_group((hx_mesh *)mesh, index);
    if (HX_REQUIRE(call.report, run, "the mesh has no group at index %" PRId64, index)) {
      const hx_mesh_group found = {
          .name = run->name,
          .number = run->number,
          .size = (int64_t)hx_count_together(&call, (uint64_t)count_held(call.report, mesh, run)),
          .dimension = run->dimension};
      if (hx_ok(call.report)) hx_write_results(group, size, &found, sizeof found);
    }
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
