// METIS has indices of 32 or 64 bits, as it was built, so its arrays are copies of ours.
#include "mpi/partition.h"

#include <metis.h>

void hx_partition_by_metis(hx_transport *transport, int dimension, int32_t elements, int32_t vertex_count,
                           const int32_t *vertices, int32_t *ranks) {
  hx_report *report = transport->report;
  const int64_t corner_count = (int64_t)elements << dimension;
  idx_t *starts = hx_allocate(report, (int64_t)elements + 1, sizeof *starts);
  idx_t *corners = hx_allocate(report, corner_count, sizeof *corners);
  idx_t *element_parts = hx_allocate(report, elements, sizeof *element_parts);
  idx_t *vertex_parts = hx_allocate(report, vertex_count, sizeof *vertex_parts);
  if (starts && corners && element_parts && vertex_parts) {
    idx_t cells = elements, nodes = vertex_count, facet_vertices = 1 << (dimension - 1),
          parts = transport->size, cut = 0;
    for (idx_t e = 0; e <= cells; e++) starts[e] = e << dimension;
    for (int64_t i = 0; i < corner_count; i++) corners[i] = vertices[i];
    if (METIS_PartMeshDual(&cells, &nodes, starts, corners, NULL, NULL, &facet_vertices, &parts, NULL, NULL,
                           &cut, element_parts, vertex_parts) == METIS_OK)
      for (int32_t e = 0; e < elements; e++) ranks[e] = (int32_t)element_parts[e];
    else hx_fail(report, HX_ERROR_MESH, "METIS cannot partition the mesh; try HEXACT_PARTITION=contiguous");
  }
  hx_free(vertex_parts);
  hx_free(element_parts);
  hx_free(corners);
  hx_free(starts);
}
