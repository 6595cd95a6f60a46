// The candidate that each fused kernel runs as when nothing is pinned or tuned. A kernel with no row, or
// whose row names a candidate that it lacks, runs as its first. `hexact bench WORK --strategy all` times
// them.
#include "native/native.h"

#include <string.h>

enum { WIDTHS = 13 };

typedef struct {
  const char *kind;
  hx_precision precision;
  const char *usual;            // at the widths that have no choice of their own
  const char *by_width[WIDTHS]; // points, or nodes, along a direction
} row;

// The fastest on an H100, with arrays far larger than its cache.
// clang-format off
static const row measured[] = {
  {"mass", HX_F64, "",
    {[3] = "point:2", "point:4", "slab:7", "slab:4", "slab:4", "slab:1", "slab:3", "slab:0", "slab:5"}},
  {"mass", HX_F32, "",
    {[3] = "point:3", "point:5", "slab:7", "slab:11", "slab:11", "slab:8", "slab:9", "slab:2", "slab:3"}},
  {"diffusion", HX_F64, "",
    {[3] = "point:4", "slab:1", "slab:1", "slab:4", "slab:4", "slab:2", "slab:3", "slab:1", "slab:5"}},
  {"diffusion", HX_F32, "",
    {[3] = "point:1", "slab:7", "slab:8", "slab:11", "slab:11", "slab:2", "slab:4", "slab:3", "slab:3"}},
  {"collocated diffusion", HX_F64, "",
    {[2] = "point:1", "slab:9", "slab:9", "slab:6", "slab:5", "slab:4", "slab:5", "slab:2", "slab:1"}},
  {"collocated diffusion", HX_F32, "",
    {[2] = "slab:6", "point:5", "slab:9", "slab:6", "slab:11", "slab:11", "slab:3", "slab:4", "slab:4"}},
  {"stored mass", HX_F64, "",
    {[4] = "slab:1", "slab:7", "slab:1", "slab:4", "slab:2", "slab:3", "slab:0", "slab:2"}},
  {"stored diffusion", HX_F64, "",
    {[4] = "slab:2", "slab:1", "slab:0", "slab:2", "slab:6", "slab:2", "slab:2", "slab:2"}},
  {"stored collocated diffusion", HX_F64, "",
    {[3] = "slab:1", "slab:3", "slab:10", "slab:3", "slab:2", "slab:5", "slab:2", "slab:2"}},
  {"convection", HX_F64, "point:3",
    {[4] = "point:1", "point:1", "point:5", "point:3", "point:4", [11] = "point:4", "point:4"}},
  {"convection", HX_F32, "point:3",
    {[4] = "point:3", "point:2", "point:2", "point:2", "point:3", "point:5", "point:5", "point:2", "point:2"}},
  {"straight convection", HX_F64, "slab",
    {[6] = "slab:5", "slab:5", "slab:3", "matrix:2", "matrix:2"}},
  {"straight convection", HX_F32, "slab", {0}},
  {"curved convection", HX_F64, "slab",
    {[6] = "slab:5", "slab:3", "slab:3", "slab:7", "slab:7"}},
  {"curved convection", HX_F32, "slab", {0}},
  {"tensor matrices", HX_F64, "",
    {[2] = "slab:5", "slab:5", "slab:5", "slab:2"}},
  {"dense matrices", HX_F64, "matrix", {0}},
  {"scalar formula", HX_F64, "", {[6] = "slab:3", "slab:3", "slab:2", "slab:3"}},
  {"stored scalar formula", HX_F64, "", {[8] = "slab:2", "slab:2"}},
  {"vector formula", HX_F64, "point", {[2] = "", "", "", "", ""}},
  {"stored vector formula", HX_F64, "point", {[2] = "", "", "", "", ""}},
  {"streaming formula", HX_F64, "point", {0}},
  {"dense formula", HX_F64, "matrix:2", {[4] = "matrix", [10] = "matrix"}},
  {"dense diagonal", HX_F64, "point:2", {0}},
  {0}};
// clang-format on

// AMD's rows are unmeasured. They take MFMA wherever arithmetic, not memory, should set the pace.
static const row unmeasured[] = {{"convection", HX_F64, "point:2", {0}},
                                 {"convection", HX_F32, "point:2", {0}},
                                 {"straight convection", HX_F64, "matrix", {0}},
                                 {"straight convection", HX_F32, "matrix", {0}},
                                 {"curved convection", HX_F64, "matrix", {0}},
                                 {"curved convection", HX_F32, "matrix", {0}},
                                 {"dense matrices", HX_F64, "matrix", {0}},
                                 {"dense matrices", HX_F32, "matrix", {0}},
                                 {"dense formula", HX_F64, "matrix", {0}},
                                 {"dense formula", HX_F32, "matrix", {0}},
                                 {0}};

const char *hx_default_strategy(const hx_target *target, const hx_task *task) {
  for (const row *r = target->measured ? measured : unmeasured; r->kind; r++)
    if (r->precision == task->precision && strcmp(r->kind, task->kind) == 0)
      return task->width < WIDTHS && r->by_width[task->width] ? r->by_width[task->width] : r->usual;
  return "";
}
