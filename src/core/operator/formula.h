// A formula is a program at the points of a region, with the data that it reads there. It serves as a term's
// D, or by itself for an integrand.
//
// The program's first two arrays are the caller's: what D acts on, and the results. Source n is the array
// HX_FIRST_SOURCE + n.
#ifndef HX_CORE_OPERATOR_FORMULA_H
#define HX_CORE_OPERATOR_FORMULA_H

#include "core/element/region.h"
#include "core/operator/compose_formula.h"
#include "core/operator/field.h"
#include "form/routine.h"

enum { HX_MAX_FIELDS = 16 }; // on a side of a term
enum { HX_OPERAND_ARRAY, HX_RESULT_ARRAY, HX_FIRST_SOURCE };

typedef enum {
  HX_SOURCE_NODES,     // [component][node], which gives the planes [component][mode]
  HX_SOURCE_POINTS,    // [component][element][point]
  HX_SOURCE_ELEMENTS,  // [component][element]
  HX_SOURCE_CONSTANTS, // [component]
  HX_SOURCE_KEPT,      // the formula's own planes
  HX_SOURCE_GEOMETRY
} hx_source_kind;

typedef struct {
  hx_source_kind kind;
  int slot;       // of its values in the formula's data; for geometry, an hx_region_quantity
  hx_field field; // all of it at the nodes, where the region owns its parts; otherwise only the components
} hx_source;

typedef struct hx_formula {
  hx_object object;
  hx_region *region;
  const void *const *data; // [slot]: arrays on the device, which may move between runs
  void *keeper;            // a reference to the object that holds them; may be NULL
  hx_routine routine;
  int results;              // the planes that it writes, which may be none
  struct hx_formula *keeps; // makes the values that are cheaper to load than to work out; or NULL
  void *kept;               // those values, as [plane][member][point], once hx_formula_keep has run
  hx_plan *plan;            // for a run by itself
  bool has_asked;           // the back end for one
  int count;
  hx_source sources[];
} hx_formula;

// With room for so many sources, and none yet; or NULL.
hx_formula *hx_formula_make(hx_region *region, int sources, const void *const *data, void *keeper);

bool hx_formula_reads(const hx_formula *formula, int slot); // of its data

// Brings what it keeps up to date with its data. Only the first call allocates.
void hx_formula_keep(hx_scratch s, hx_formula *formula);

// What a member counts as in a batch.
int64_t hx_formula_size(const hx_formula *formula);

// A job, and room for its fields.
typedef struct {
  hx_formula_job job;
  hx_nodal_planes inputs[HX_MAX_ARRAYS], outputs[HX_MAX_FIELDS];
} hx_formula_work;

// Starts a job on a batch, with no fields and no arrays.
void hx_work_start(hx_formula_work *work, const hx_routine *routine, hx_batch batch, int points);

// A field of a job, whose planes are [component][mode] from the field's row on. It has no vectors yet.
hx_nodal_planes hx_planes_of(hx_field *field, hx_precision precision, hx_batch batch, int array);

// Adds the formula's sources to a job. Those that a group must gather take scratch.
void hx_work_add_sources(hx_scratch *s, hx_formula_work *work, hx_formula *formula, hx_batch batch);

// Runs one that has no operand, into scratch: [result][member][point].
void *hx_formula_results(hx_scratch *s, hx_formula *formula, hx_batch batch);

// Likewise for all the members.
void hx_formula_fill(hx_scratch s, hx_formula *formula, void *results);

// Or only each result's total. A formula has one kind of total, or none.
void hx_formula_total(hx_scratch s, hx_formula *formula, hx_total_kind kind, void *totals);

#define HX_EACH_FORMULA_BATCH(b, formula)                                                                    \
  HX_EACH_BATCH (b, (formula)->object.context->device, (formula)->region->count, hx_formula_size(formula))

#endif
