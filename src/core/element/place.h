// A place is what a statement of a form names after `on`: groups of one dimension, and perhaps a side to see
// their faces from. Each function here is collective, unless it says otherwise, and a refusal names the
// cause.
#ifndef HX_CORE_ELEMENT_PLACE_H
#define HX_CORE_ELEMENT_PLACE_H

#include "core/element/space.h"

typedef struct {
  const char *word; // a name, or a number's digits; NULL is the boundary
  bool is_number;
} hx_group_name;

typedef struct {
  int count;
  const hx_group_name *names;
} hx_union;

typedef enum { HX_ON_ANY, HX_ON_CELLS, HX_ON_FACES } hx_place_kind;

// All zeros is every cell.
typedef struct {
  hx_place_kind kind;
  hx_union on, from;
} hx_place;

// The dimension of its groups, or -1 after a refusal. This one is not collective.
int hx_place_dimension(hx_space *space, const hx_place *place);

// Sets marks[node] at the place, of any dimension, for the nodes of a space `of` with the same elements.
void hx_place_mark_nodes(hx_space *space, const hx_place *place, const hx_space *of, bool *marks);

// Sets marks[element] for a union of groups of cells.
void hx_union_mark_cells(hx_space *space, hx_union groups, bool *marks);

// Sets marks[element][side] for a place of faces, and returns whether any rank has an inner one whose side is
// left open. Such a face is marked once, in its lower global element.
bool hx_place_mark_faces(hx_space *space, const hx_place *place, bool *marks);

#endif
