// The groups of a space, its mesh's and the caller's: finding one by a name or a number, and marking it.
#ifndef HX_CORE_ELEMENT_GROUP_H
#define HX_CORE_ELEMENT_GROUP_H

#include "core/element/patch.h"
#include "hexact/common.h"

enum { HX_NO_NUMBER = -1 };

// A run of the patches of a group. The runs of a mesh's group are consecutive.
typedef struct {
  int dimension;
  int64_t number;   // or HX_NO_NUMBER
  const char *name; // or NULL
  const hx_patch *patches;
  int64_t count;
  bool is_added; // by the caller: its elements are this rank's, and it owns its arrays
} hx_group_run;

// Whether a mesh's run is of the same group as the one before it.
static inline bool hx_run_continues(const hx_group_run *run) {
  return run->dimension == run[-1].dimension && run->number == run[-1].number &&
         (run->number != HX_NO_NUMBER || run->name == run[-1].name);
}

typedef struct hx_word hx_word;

typedef struct {
  hx_group_run *runs;
  int64_t count;
  hx_group_run boundary; // the mesh's
  const int32_t *places; // [element of the mesh]: where it is on this rank, or -1; NULL if all are here

  // Each made on first use.
  hx_word *words; // that the runs answer to, sorted
  int64_t word_count;
  struct hx_neighbour *neighbours; // see facets.h
} hx_groups;

void hx_groups_release(hx_groups *groups);

// The group that answers to a text, of that dimension or with -1 of any. It refuses a text that none answers
// to, or two. The result is NULL then, and otherwise lasts until a group is added.
const hx_word *hx_find_group(hx_space *space, const char *text, bool is_number, int dimension);
int hx_group_dimension(const hx_word *group);

// What to do with each of this rank's patches.
typedef struct {
  void (*mark)(const hx_space *space, hx_patch patch, bool *marks);
  const hx_space *space;
  bool *marks;
} hx_marker;

// Collective. NULL is the boundary; any other group is refused if it is empty.
void hx_mark_group(hx_space *space, const hx_word *group, hx_marker marker);

// A marker of nodes. One may lie on a patch that only another rank's element has, so the ranks then share
// them.
void hx_mark_patch_nodes(const hx_space *space, hx_patch patch, bool *marks);
void hx_share_marks(const hx_restriction *restriction, bool *marks);

#endif
