// A program between bases. It is the job of the fused kernel for all physics but the built-in patterns:
//
//     inputs                   arrays                     outputs
//     S T E, then B  ──────►   the program  ──────────►   B', then T' S, then E'
//                              ▲         └────────────►   planes in memory, or their totals
//     planes in memory, and the Jacobian of multilinear elements
//
// The program names planes by array and number, as the plain kernel's does. An array is of one kind: in
// memory, filled by inputs, read by outputs, the Jacobian, or totalled. core/operator/compose_formula.c
// defines the bits.
#ifndef HX_CORE_RUNTIME_FORMULA_JOB_H
#define HX_CORE_RUNTIME_FORMULA_JOB_H

#include "core/runtime/fused.h"

// B of a field: a tensor basis, or a dense table, or with neither the identity.
typedef struct {
  int nodes, points; // of an element
  unsigned modes;    // bit m stands for mode m. A tensor basis gives all of its derivatives or none
  hx_tensor tensor;  // its dimension is 0 if there is none
  const void *table; // of those modes alone: [node][mode][point] for B, and [mode][point][node] for B'
} hx_modes;

// A field at the nodes, and the planes that stand for it at the points. Its n-th mode in the component c is
// plane + c component_step + n mode_step. The program writes every plane of an output, once.
typedef struct {
  hx_stage_field field; // an input with no offsets is [component][element][node] already, as coordinates are
  hx_orientation orientation;
  hx_modes basis; // with at least one mode, if a back end is asked
  int array, plane, component_step, mode_step;
} hx_nodal_planes;

typedef enum { HX_TOTAL_NONE, HX_TOTAL_SUM, HX_TOTAL_LEAST, HX_TOTAL_GREATEST } hx_total_kind;

// The planes of one array, each reduced over all the points.
typedef struct {
  hx_total_kind kind;
  int array, planes;
  void *values; // [planes], overwritten: an hx_binned for a sum, and else a real, as HX_OP_MIN or MAX has it
} hx_totals;

// The planes [r][i] = dx_i/dr, as point/geometry.h has them at the points of a tensor rule.
typedef struct {
  const void *coefficients; // [element][hx_multilinear_size]; NULL if no array is recomputed
  int array, dimension, points;
  hx_table positions; // [points]
} hx_multilinear_planes;

// The jobs of one plan differ only in their addresses, in strides of planes and of elements that are not 0,
// in adding, and in dropping the masks. With no outputs, they may also differ in their elements.
typedef struct {
  hx_plan *plan;
  hx_program_job program; // with the elements, of which a back end sees at least one
  int input_count, output_count;
  const hx_nodal_planes *inputs, *outputs;
  hx_multilinear_planes jacobian;
  hx_totals totals; // only with no outputs
} hx_formula_job;

static inline int hx_mode_count(const hx_modes *basis) { return __builtin_popcount(basis->modes); }

// One past the field's last plane.
static inline int hx_planes_end(const hx_nodal_planes *p) {
  return p->plane + p->field.components * hx_mode_count(&p->basis);
}

#endif
