// Groups of faces, for each code and each boundary number of each field, and of the fluid's and the solid's
// cells. The first field has W and 3, say, and the second has t:2 and 3:2.
#include "mesh/nek/reader.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_BYTES = 32 };

// A key is a number, or this plus the three characters of a code, the first highest.
#define CODE (INT64_C(1) << 32)

// Sorted as a pair is.
typedef struct {
  int64_t key, facet;
  int64_t field;
} member;

typedef HX_LIST(member) members;

static int64_t key_of(const char code[4]) { return CODE + (code[0] << 16 | code[1] << 8 | code[2]); }

// The last value of a record is its boundary number. Some generators leave stray values there, so the numbers
// count only if the field gives one to every face that is not periodic.
static bool are_numbered(const hx_nek_record *first, const hx_nek_record *end) {
  for (const hx_nek_record *record = first; record < end; record++)
    if (*record->code && strcmp(record->code, "P") != 0 && !hx_nek_counts_to(record->values[4], INT32_MAX))
      return false;
  return true;
}

// An inner face is that of its first element, from whichever side it is listed.
static int64_t facet_of(const hx_nek_file *file, const hx_mesh_builder *b, const hx_nek_record *record) {
  hx_patch facet = hx_build_turn(b, hx_nek_face(file->dimension, record->element, record->side)), first;
  if (hx_patch_find_same(&b->incidence, &b->mesh->geometry, facet, 0, &first)) facet = first;
  return hx_facet_index(file->dimension, facet);
}

static void list_field(const hx_nek_file *file, const hx_mesh_builder *b, const hx_nek_record *first,
                       const hx_nek_record *end, members *list) {
  hx_report *report = file->source.report;
  const bool is_numbered = are_numbered(first, end);
  const int64_t start = list->count;
  for (const hx_nek_record *record = first; record < end; record++) {
    const int64_t facet = facet_of(file, b, record);
    if (*record->code) HX_APPEND(report, *list, (member){key_of(record->code), facet, record->field});
    if (is_numbered && hx_nek_counts_to(record->values[4], INT32_MAX))
      HX_APPEND(report, *list, (member){(int64_t)record->values[4], facet, record->field});
  }
  if (list->count > start) hx_list_sort(list->at + start, list->count - start, sizeof *list->at);
}

static bool starts_group(const members *list, int64_t i) {
  return i == 0 || list->at[i].key != list->at[i - 1].key || list->at[i].field != list->at[i - 1].field;
}

static hx_listed_run describe_group(int dimension, member m, char name[NAME_BYTES]) {
  if (m.key < CODE && m.field == 0) return (hx_listed_run){.dimension = dimension, .number = m.key};
  const char code[4] = {(char)(m.key >> 16 & 0x7F), (char)(m.key >> 8 & 0x7F), (char)(m.key & 0x7F)};
  const int length =
      m.key < CODE ? snprintf(name, NAME_BYTES, "%" PRId64, m.key) : snprintf(name, NAME_BYTES, "%s", code);
  if (m.field > 0) snprintf(name + length, (size_t)(NAME_BYTES - length), ":%" PRId64, m.field + 1);
  return (hx_listed_run){.dimension = dimension, .number = HX_NO_NUMBER, .name = name};
}

static void add_faces(const hx_nek_file *file, hx_mesh_builder *b, const members *list, char *names) {
  const int d = file->dimension, facets = 2 * d;
  for (int64_t i = 0; i < list->count; names += NAME_BYTES) {
    hx_listed_run run = describe_group(d - 1, list->at[i], names);
    run.patches.first = b->patches.count;
    for (int64_t last = -1; i < list->count && (last < 0 || !starts_group(list, i));
         last = list->at[i++].facet)
      if (list->at[i].facet != last)
        HX_APPEND(file->source.report, b->patches,
                  hx_patch_facet(d, list->at[i].facet / facets, (int)(list->at[i].facet % facets)));
    run.patches.end = b->patches.count;
    hx_build_group(b, run);
  }
}

// Makes a group of the patches from `start` on, if there are any.
static void add_named(hx_mesh_builder *b, const char *name, int dimension, int64_t start) {
  if (start < b->patches.count)
    hx_build_group(b, (hx_listed_run){dimension, HX_NO_NUMBER, name, {start, b->patches.count}});
}

// The faces of the boundary to which no field gives a code or a number.
static void add_unset(const hx_nek_file *file, hx_mesh_builder *b, const members *list) {
  const int d = file->dimension, facets = 2 * d;
  const int64_t start = b->patches.count;
  bool *is_set = hx_allocate(file->source.report, file->elements * facets, sizeof *is_set);
  if (!is_set) return;
  for (int64_t i = 0; i < list->count; i++) is_set[list->at[i].facet] = true;
  for (int64_t f = 0; f < file->elements * facets; f++)
    if (b->open[f] && !is_set[f])
      HX_APPEND(file->source.report, b->patches, hx_patch_facet(d, f / facets, (int)(f % facets)));
  hx_free(is_set);
  add_named(b, "unset", d - 1, start);
}

static void add_cells(const hx_nek_file *file, hx_mesh_builder *b, const char *name, int64_t first,
                      int64_t end) {
  const int64_t start = b->patches.count;
  for (int64_t e = first; e < end; e++)
    HX_APPEND(file->source.report, b->patches, hx_patch_spanning(e, 0, (1 << file->dimension) - 1));
  add_named(b, name, file->dimension, start);
}

char *hx_nek_make_groups(const hx_nek_file *file, hx_mesh_builder *b) {
  const hx_nek_record *records = file->conditions.at;
  members list = {0};
  for (int64_t first = 0, end = 0; first < file->conditions.count; first = end) {
    while (end < file->conditions.count && records[end].field == records[first].field) end++;
    list_field(file, b, records + first, records + end, &list);
  }
  int64_t groups = 0;
  for (int64_t i = 0; i < list.count; i++) groups += starts_group(&list, i);
  char *names = hx_allocate(file->source.report, groups, NAME_BYTES);
  if (names) add_faces(file, b, &list, names);
  add_unset(file, b, &list);
  add_cells(file, b, "fluid", 0, file->fluid_elements);
  add_cells(file, b, "solid", file->fluid_elements, file->elements);
  hx_free(list.at);
  return names;
}
