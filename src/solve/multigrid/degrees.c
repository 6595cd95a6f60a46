// The levels of elements. Each has the same mesh as the one above, at about half its degree.
#include "solve/multigrid/model.h"

#include "core/element/tables.h"

// A coarse node borrows the identity of a fine one. The choice must look the same from both ends of an edge,
// so an even degree, which has a node in the middle, may only follow an even one.
static int coarser_degree(int degree) { return degree % 2 ? degree / 2 | 1 : degree / 2; }

int hx_representative(int dimension, int fine, int coarse, int l) {
  int node = 0;
  for (int axis = 0; axis < dimension; axis++, l /= coarse) {
    const int i = l % coarse, side = 2 * i - (coarse - 1);
    node += hx_power(fine, axis) * (side < 0 ? i : side > 0 ? i + fine - coarse : fine / 2);
  }
  return node;
}

int64_t hx_node_name(const hx_restriction *restriction, int32_t node) {
  const hx_sharing *sharing = restriction->sharing;
  if (!sharing) return node;
  const hx_home home = hx_home_of(sharing, hx_rank(restriction->object.context), node);
  return sharing->first_nodes[home.rank] + home.node;
}

// Only a joint can be another rank's too.
static int64_t *name_joints(hx_call *call, const hx_restriction *fine, const int32_t *kept, int64_t nodes) {
  int64_t *names = hx_call_allocate(call, nodes, sizeof *names);
  for (int64_t node = 0; names && node < nodes; node++) names[node] = -1;
  for (int64_t row = 0; names && row < fine->sharing->exchange.map.rows; row++) {
    const int32_t joint = fine->sharing->joints[row];
    if (kept[joint]) names[kept[joint] - 1] = hx_node_name(fine, joint);
  }
  return names;
}

// The restriction on the representatives, in their order. *mask becomes theirs.
static hx_restriction *coarsen(const hx_model *model, const hx_restriction *fine, int fine_nodes, int nodes,
                               const bool **mask) {
  hx_call *call = model->call;
  const int size = hx_power(nodes, model->dimension);
  const int64_t entries = fine->elements * size;
  int32_t *chosen = hx_call_allocate(call, entries, sizeof *chosen);
  int32_t *kept = hx_call_allocate(call, fine->span, sizeof *kept); // from 1
  hx_numbering n = {fine->elements, size, .offsets = hx_call_allocate(call, entries, sizeof(int32_t))};
  int *places = hx_call_allocate(call, size, sizeof *places);
  if (!chosen || !kept || !places || !n.offsets) return NULL;
  for (int l = 0; l < size; l++) places[l] = hx_representative(model->dimension, fine_nodes, nodes, l);
  for (int64_t e = 0; e < fine->elements; e++)
    for (int l = 0; l < size; l++)
      kept[chosen[e * size + l] = fine->offsets[e * fine->element_nodes + places[l]]] = 1;
  for (int64_t node = 0; node < fine->span; node++)
    if (kept[node]) kept[node] = (int32_t)++n.nodes;
  for (int64_t i = 0; i < entries; i++) n.offsets[i] = kept[chosen[i]] - 1;
  if (fine->sharing) {
    n.global_elements = fine->sharing->global_elements;
    n.global_nodes = name_joints(call, fine, kept, n.nodes);
  }
  if (!hx_ok(call->report)) return NULL;
  hx_restriction *coarse =
      fine->sharing ? hx_restriction_make_shared(call, &n, (hx_restriction_options){0})
                    : hx_restriction_make(call->context,
                                          &(hx_restriction_options){n.elements, size, .offsets = n.offsets});
  bool *coarse_mask = *mask ? hx_call_allocate(call, model->components * n.nodes, sizeof *coarse_mask) : NULL;
  for (int c = 0; coarse && coarse_mask && c < model->components; c++)
    for (int64_t i = 0; i < entries; i++)
      coarse_mask[c * n.nodes + coarse->offsets[i]] = (*mask)[c * fine->component_stride + chosen[i]];
  *mask = coarse_mask;
  return coarse;
}

static hx_basis *make_interpolation(hx_context *context, const hx_basis *fine, int nodes) {
  double positions[HX_MAX_NODES];
  hx_lobatto(nodes, positions, NULL);
  hx_basis *basis =
      hx_basis_make_interpolant(context, (hx_basis_tables){fine->dimension, nodes, fine->nodes,
                                                           .point_positions = fine->tables.node_positions,
                                                           .node_positions = positions});
  if (basis) hx_basis_tensor(basis, HX_F32);
  return basis;
}

static void weigh(hx_level *level, const bool *mask) {
  hx_device *device = level->shape.device;
  const int64_t entries = hx_restriction_entries(hx_operator_field(level->op)->restriction);
  hx_scratch scratch = hx_level_scratch(level);
  void *ones = hx_take(&scratch, entries);
  void *weights = level->weights = hx_level_array(level),
       *scaled = level->scaled_weights = hx_level_array(level);
  HX_RUN(device, HX_F32, map, &(hx_map_job){HX_MAP_COPY, entries, 1, .out = ones});
  hx_level_assemble(scratch, level, ones, weights);
  hx_level_map(level, HX_MAP_INVERT, weights, NULL, weights);
  if (mask)
    HX_RUN(device, HX_F32, map,
           &(hx_map_job){HX_MAP_SELECT, level->shape.length, 0, mask, NULL, weights, weights});
  hx_level_map(level, HX_MAP_INVERT, level->scale, NULL, scaled);
  hx_level_map(level, HX_MAP_MULTIPLY, weights, scaled, scaled);
}

// A level with all but its way to the next. NULL after a failure on any rank.
static hx_level *append(const hx_model *model, hx_restriction *restriction, hx_basis *basis, const bool *mask,
                        hx_level **list) {
  hx_context *context = model->call->context;
  hx_operator *op = hx_model_operator(model, restriction, basis, HX_F32);
  hx_level *level = op ? hx_level_append(context, list, op->rows) : NULL;
  if (!level) {
    hx_release(op);
    return NULL;
  }
  level->op = op;
  if (restriction->sharing) {
    level->shape.column = restriction->sharing->nodes;
    level->shape.ghosts = hx_restriction_ghosts(restriction);
  }
  bool *device_mask = mask ? hx_device_clone(context->device, mask, op->rows, sizeof *mask) : NULL;
  hx_schwarz_make(model, level, device_mask);
  if (hx_agree(model->call)) weigh(level, device_mask);
  hx_device_release(context->device, device_mask);
  return hx_agree(model->call) ? level : NULL;
}

void hx_append_degrees(const hx_model *model, const bool *mask, hx_restriction *corners, hx_level **list) {
  hx_context *context = model->call->context;
  hx_level *level = append(model, model->op->space->restriction, model->op->space->basis, mask, list);
  while (level) {
    const hx_field *fine = hx_operator_field(level->op);
    const int nodes = coarser_degree(fine->basis->nodes - 1) + 1;
    level->interpolation = make_interpolation(context, fine->basis, nodes);
    if (nodes == 2) {
      hx_retain(level->coarse = corners);
      return;
    }
    level->coarse = coarsen(model, fine->restriction, fine->basis->nodes, nodes, &mask);
    hx_basis *basis =
        hx_basis_make_lagrange(context, &(hx_lagrange_options){model->dimension, nodes, .points = nodes});
    level = append(model, level->coarse, basis, mask, list);
    hx_release(basis);
  }
}
