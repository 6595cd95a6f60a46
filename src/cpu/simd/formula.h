// The plan of a fused formula: where each plane of its program is among a thread's tiles.
#ifndef HX_CPU_SIMD_FORMULA_H
#define HX_CPU_SIMD_FORMULA_H

#include "cpu/simd/batch.h"
#include "cpu/simd/program.h"
#include "cpu/simd/sums.h"

// Planes in memory pass through the tiles a run of points at a time, in whole transposes.
enum { HX_RUN_POINTS = HX_LANES > 8 ? HX_LANES : 8 };

typedef struct {
  int field, number; // fields are counted through the inputs and on through the outputs
  hx_mode_tiles tiles;
} hx_field_component;

// When a plane that no field stands for is copied to its port, or from it.
typedef enum {
  HX_READ_ONCE,
  HX_READ_BY_BATCH,
  HX_READ_BY_RUN,
  HX_WRITTEN,
  HX_TOTALLED,
  HX_TRAFFICS
} hx_traffic;

typedef struct {
  int array, plane;
  int32_t place;
} hx_copied_plane;

// One plane's total, as far as a thread has come.
typedef union {
  hx_running_sum sum;
  hx_value extreme;
} hx_running_total;

// Places are in vectors, from the start of a thread's scratch.
typedef struct {
  hx_plan plan;
  hx_tile_program program;
  hx_point_offsets *offsets; // [point]
  int64_t patience;          // the operations at points that it will interpret before it asks the compiler

  int layers, layer_points, step; // a step takes so many layers at once
  int room;                       // of a common tile
  int input_components, components;
  hx_field_component *component;
  int field_count, input_count;
  hx_sum_order **orders; // [field]: an output's own; for an input, that of an output on its nodes, or NULL

  int copy_starts[HX_TRAFFICS + 1];
  hx_copied_plane *copies; // by traffic

  int32_t jacobian, totals;
  int32_t bases; // an hx_tile_basis for each field
  int64_t vectors;
} hx_formula_plan;

static inline const hx_nodal_planes *hx_field_of(const hx_formula_job *job, int field) {
  return field < job->input_count ? &job->inputs[field] : &job->outputs[field - job->input_count];
}

// The identity is a basis too.
static inline hx_tensor hx_tensor_of(const hx_modes *basis) {
  if (basis->tensor.dimension) return basis->tensor;
  return (hx_tensor){.dimension = 1, .nodes = basis->nodes, .points = basis->points, .collocated = true};
}

static inline hx_loop hx_formula_loop(const hx_formula_job *job) {
  return (hx_loop){.items = job->program.elements,
                   .weight = (int64_t)job->program.points * (1 + job->program.code.length / 32),
                   .unit = HX_LANES};
}

void HX_SIMD(hx_run_formula)(hx_device *device, const hx_formula_job *job);

#endif
