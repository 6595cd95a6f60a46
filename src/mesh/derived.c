#include "mesh/derived.h"

#include "core/element/tables.h"
#include "core/runtime/threads.h"
#include "mesh/shape.h"

#include <string.h>

// ---- Coordinates

// From the nodes along one axis of an element to those of a child.
typedef struct {
  double weights[HX_MAX_NODES * HX_MAX_NODES]; // [to][from]
  int nearest[HX_MAX_NODES];                   // [to]: the node with the largest weight
} line_table;

typedef struct {
  int dimension, from, to, halvings; // nodes a direction; 0 or the dimension
  line_table tables[2];              // [end]
  const double *in;                  // [line of a coordinate and an element][node]
  double *out;
} resampling;

static void make_tables(resampling *r, hx_spacing from_spacing, hx_descent descent) {
  double from[HX_MAX_NODES], to[HX_MAX_NODES];
  hx_shape_nodes(from_spacing, r->from, from);
  for (int end = 0; end < 2; end++) {
    line_table *table = &r->tables[end];
    hx_shape_nodes(descent.spacing, r->to, to);
    for (int i = 0; descent.is_halved && i < r->to; i++) to[i] = (to[i] + (2 * end - 1)) / 2;
    hx_lagrange(r->from, from, r->to, to, table->weights, NULL);
    for (int i = 0; i < r->to; i++)
      for (int l = 0; l < r->from; l++)
        if (table->weights[i * r->from + l] > table->weights[i * r->from + table->nearest[i]])
          table->nearest[i] = l;
  }
}

// out[i][rest] from in[rest][l]; after one for each axis, the axes are in order again. Sums are taken about
// the nearest node, so that nodes which stay, and coordinates which are constant, keep their bits.
static void resample_axis(const resampling *r, const line_table *table, int rest, const double *in,
                          double *out) {
  for (int i = 0; i < r->to; i++)
    for (const double *x = in; x < in + rest * r->from; x += r->from) {
      const double base = x[table->nearest[i]];
      double sum = 0;
      for (int l = 0; l < r->from; l++) sum += table->weights[i * r->from + l] * (x[l] - base);
      *out++ = base + sum;
    }
}

static int largest_stage(const resampling *r) {
  return hx_power(r->from > r->to ? r->from : r->to, r->dimension);
}

static void resample(const void *job, hx_part part) {
  const resampling *r = job;
  const int d = r->dimension;
  for (int64_t child = part.first; child < part.end; child++) {
    const double *in = r->in + (child >> r->halvings) * hx_power(r->from, d);
    for (int a = 0; a < d; a++) {
      double *out =
          a == d - 1 ? r->out + child * hx_power(r->to, d) : (double *)part.scratch + a * largest_stage(r);
      resample_axis(r, &r->tables[child >> a & 1], hx_power(r->to, a) * hx_power(r->from, d - 1 - a), in,
                    out);
      in = out;
    }
  }
}

static void interpolate(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent) {
  const int d = parent->info.dimension;
  resampling r = {.dimension = d,
                  .from = parent->info.order + 1,
                  .to = descent.order + 1,
                  .halvings = descent.is_halved ? d : 0,
                  .out = b->coordinates};
  double *in = hx_allocate(b->source->report, d * parent->info.elements * hx_power(r.from, d), sizeof *in);
  if (!in) return;
  parent->write_coordinates(parent, in);
  r.in = in;
  make_tables(&r, parent->spacing, descent);
  const hx_loop loop = {.items = d * b->mesh->info.elements,
                        .weight = largest_stage(&r),
                        .scratch_bytes = 2 * sizeof(double) * largest_stage(&r)};
  hx_host_run(parent->object.context, loop, resample, &r);
  hx_free(in);
}

// ---- Global numbers

// A node of a child is a node of its parent at twice the degree.
static int64_t name_in_box(const hx_mesh *mesh, int degree, int64_t element, const int index[3]) {
  const hx_lineage *lineage = &mesh->lineage;
  int at[3] = {index[0], index[1], index[2]};
  for (int level = lineage->levels;; level--, degree *= 2, element >>= mesh->info.dimension) {
    if (lineage->mirrors >> level & 1) at[0] = degree - at[0];
    if (level == 0) return lineage->box->name_node(lineage->box, degree, element, at);
    for (int a = 0; a < 3; a++) at[a] += a < mesh->info.dimension ? degree * (int)(element >> a & 1) : 0;
  }
}

static void inherit_numbers(hx_report *report, hx_mesh *mesh, const hx_mesh *parent, int halvings) {
  mesh->numbers = hx_allocate(report, mesh->info.elements, sizeof *mesh->numbers);
  for (int64_t e = 0; mesh->numbers && e < mesh->info.elements; e++)
    mesh->numbers[e] =
        hx_mesh_global_element(parent, e >> halvings) << halvings | (e & ((1 << halvings) - 1));
  if (!parent->name_node) return;
  mesh->name_node = name_in_box;
  mesh->lineage = parent->lineage.box ? parent->lineage : (hx_lineage){.box = (hx_mesh *)parent};
  mesh->lineage.levels += halvings > 0;
  hx_retain(mesh->lineage.box);
}

bool hx_derive_begin(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent) {
  hx_context *context = parent->object.context;
  const int d = parent->info.dimension, halvings = descent.is_halved ? d : 0;
  const hx_mesh_info info = {
      .elements = parent->info.elements << halvings, .dimension = d, .order = descent.order};
  if (!hx_build_begin(b, context, info, descent.spacing)) return false;
  hx_mesh *mesh = b->mesh;
  for (int64_t e = 0; parent->tags && e < info.elements; e++) mesh->tags[e] = parent->tags[e >> halvings];
  if (!parent->tags) {
    hx_free(mesh->tags);
    mesh->tags = NULL;
  }
  if (context->transport) inherit_numbers(&context->report, mesh, parent, halvings);
  interpolate(b, parent, descent);
  return hx_ok(&context->report);
}

void hx_derive_mirror(hx_mesh_builder *b) {
  hx_mesh *mesh = b->mesh;
  b->turned = hx_allocate(b->source->report, mesh->info.elements, sizeof *b->turned);
  for (int64_t e = 0; b->turned && e < mesh->info.elements; e++) hx_build_mirror(b, e);
  mesh->lineage.mirrors ^= UINT64_C(1) << mesh->lineage.levels;
}

// ---- Patches

hx_listed_run hx_list_run(const hx_mesh *mesh, int64_t run) {
  const hx_group_run *own = &mesh->groups[run];
  const int64_t first = own->count ? own->patches - mesh->group_patches : 0;
  return (hx_listed_run){own->dimension, own->number, own->name, {first, first + own->count}};
}

int64_t hx_mesh_count_group_patches(const hx_mesh *mesh) {
  int64_t count = 0;
  for (int64_t g = 0; g < mesh->group_count; g++)
    if (hx_list_run(mesh, g).patches.end > count) count = hx_list_run(mesh, g).patches.end;
  return count;
}

static int children_of(hx_patch patch, hx_descent descent) {
  return descent.is_halved ? 1 << hx_patch_dimension(patch) : 1;
}

// The part of a patch that is at its corner c. It keeps the frame.
static hx_patch child_of(const hx_mesh_builder *b, hx_descent descent, hx_patch patch, int c) {
  if (descent.is_halved) patch.element = patch.element << b->mesh->info.dimension | hx_patch_corner(patch, c);
  return b->turned ? hx_build_turn(b, patch) : patch;
}

// Runs that shared their patches still do.
static void carry_groups(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent) {
  hx_report *report = b->source->report;
  const int64_t count = hx_mesh_count_group_patches(parent);
  int64_t *starts = hx_allocate(report, count + 1, sizeof *starts);
  if (!starts) return;
  for (int64_t i = 0; i < count; starts[++i] = b->patches.count)
    for (int c = 0; c < children_of(parent->group_patches[i], descent); c++)
      HX_APPEND(report, b->patches, child_of(b, descent, parent->group_patches[i], c));
  for (int64_t g = 0; g < parent->group_count; g++) {
    hx_listed_run run = hx_list_run(parent, g);
    run.patches = (hx_range){starts[run.patches.first], starts[run.patches.end]};
    hx_build_group(b, run);
  }
  hx_free(starts);
}

static void carry_sides(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent) {
  hx_report *report = b->source->report;
  for (int64_t s = 0; s < parent->seam_count; s++) {
    const hx_patch *side = parent->seams[s].side;
    for (int c = 0; c < children_of(side[0], descent); c++)
      HX_APPEND(report, b->seams,
                (hx_seam){{child_of(b, descent, side[0], c), child_of(b, descent, side[1], c)}});
  }
  HX_LIST(hx_patch) boundary = {0};
  for (int64_t f = 0; f < parent->boundary_count; f++)
    for (int c = 0; c < children_of(parent->boundary[f], descent); c++)
      HX_APPEND(report, boundary, child_of(b, descent, parent->boundary[f], c));
  b->mesh->boundary = boundary.at;
  b->mesh->boundary_count = boundary.count;
}

// ---- The whole, over all ranks

static void take_children(hx_call *call, hx_mesh *mesh, const hx_mesh *parent, hx_descent descent) {
  const int halvings = descent.is_halved ? mesh->info.dimension : 0;
  int32_t *ranks = hx_allocate(call->report, mesh->info.elements, sizeof *ranks);
  for (int64_t e = 0; ranks && e < mesh->info.elements; e++)
    ranks[e] = hx_mesh_holds(parent, e >> halvings) ? hx_rank(call->context) : -1;
  if (ranks) hx_mesh_take_share(call, mesh, ranks);
  hx_free(ranks);
}

// The sums turn -0 into +0, which would otherwise depend on the partition.
static void measure_box(hx_call *call, hx_mesh *mesh) {
  const hx_geometry *geometry = &mesh->geometry;
  const int d = geometry->dimension, nodes = hx_power(geometry->order + 1, d);
  double own[2][3] = {{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};
  for (int a = 0; a < d; a++)
    for (int64_t e = 0; e < geometry->elements; e++) {
      const double *x = geometry->coordinates + (a * geometry->elements + e) * nodes;
      for (int l = 0; l < nodes && hx_mesh_holds(mesh, e); l++) {
        if (x[l] < own[0][a]) own[0][a] = x[l];
        if (x[l] > own[1][a]) own[1][a] = x[l];
      }
    }
  hx_division division = {0};
  int64_t ranks = 0;
  hx_divide(call, 1, &division, &ranks);
  double(*all)[2][3] = hx_call_allocate(call, ranks, sizeof *all);
  if (hx_collect(call, own, sizeof own, division, all) && all)
    for (int a = 0; a < d; a++)
      for (int64_t rank = 0; rank < ranks; rank++) {
        mesh->info.lower[a] = own[0][a] = fmin(own[0][a], all[rank][0][a]) + 0.0;
        mesh->info.upper[a] = own[1][a] = fmax(own[1][a], all[rank][1][a]) + 0.0;
      }
  hx_free(division.counts);
}

hx_mesh *hx_derive_end(hx_mesh_builder *b, const hx_mesh *parent, hx_descent descent) {
  hx_call *call = parent->object.context->call;
  if (hx_ok(call->report)) carry_groups(b, parent, descent);
  if (hx_ok(call->report)) carry_sides(b, parent, descent);
  hx_mesh *mesh = hx_build_end(b);
  if (mesh) {
    mesh->info.periodic = parent->info.periodic;
    mesh->info.pieces = parent->info.pieces;
    if (call->context->transport) take_children(call, mesh, parent, descent);
    measure_box(call, mesh);
    mesh->geometry.vertices_suffice = descent.is_halved || hx_vertices_suffice(&parent->geometry);
  }
  return hx_object_finish_together(call, mesh);
}
