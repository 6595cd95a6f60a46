// A dictionary of edges, faces or cells, by their corners in any order. Curved ones may have the same
// corners, as the sides of a lens have, and are told apart by their bulges: the step from the mean of their
// corners to their middles.
#ifndef HX_MESH_LISTING_PARTS_H
#define HX_MESH_LISTING_PARTS_H

#include "core/runtime/report.h"
#include "mesh/xyz.h"

typedef struct {
  int count;
  int32_t corners[8];
  hx_xyz bulge;
} hx_cell_part;

typedef struct {
  int width; // the most corners of any
  bool are_curved;
  int64_t count, capacity;
  int32_t *corners; // [part][width], descending, and -1 past the last
  hx_xyz *bulges;   // [part], if they are curved
  int32_t *slots;   // [2 capacity], a hash table: one more than a part, or 0
} hx_part_table;

enum { HX_NO_PART = -1, HX_UNCLEAR_PART = -2 };

// The number of the first part with these corners whose bulge is within the tolerance; a new one if there is
// none. HX_NO_PART after a failure.
int32_t hx_parts_enter(hx_report *report, hx_part_table *parts, const hx_cell_part *part, double tolerance);

// The number of the part with these corners whose bulge is clearly the nearest.
int32_t hx_parts_find(const hx_part_table *parts, const hx_cell_part *part);

hx_cell_part hx_parts_get(const hx_part_table *parts, int32_t number);
void hx_parts_clear(hx_part_table *parts);

#endif
