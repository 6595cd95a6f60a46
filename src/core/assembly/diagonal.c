// The diagonal of a form: each element's share, local[component][element][node], then the ordered sum.
#include "core/element/node_map.h"
#include "core/operator/term.h"

static bool has_one_restriction(const hx_form *form) {
  return form->side[HX_IN].restriction == form->side[HX_OUT].restriction;
}

// Whether the diagonals of B' D B are all that is needed, and have pair tables. Signs cancel there.
static bool factorises(const hx_form *form) {
  const hx_form_side *in = &form->side[HX_IN];
  return form->job ||
         (has_one_restriction(form) && hx_side_is_tensor(in) && in->basis == form->side[HX_OUT].basis &&
          !in->restriction->tridiagonal && !in->restriction->repeats);
}

static void sweep(hx_workspace *workspace, hx_form *form, int64_t block, void *local) {
  hx_basis *basis = form->side->basis;
  const hx_restriction *r = form->side->restriction;
  const hx_tensor *tensor = hx_basis_tensor(basis, form->precision);
  if (!tensor) return;
  const hx_apply_job stored = {*tensor, .elements = r->elements,
                               .factor_stride = r->elements * hx_side_points(form->side),
                               .factors = form->factors};
  const hx_mode_planes planes = hx_form_mode_planes(form, block);
  hx_compose_diagonal(workspace, form->precision, form->job ? form->job : &stored, &planes,
                      basis->tables.derivative, r->repeats ? r->offsets : NULL, local);
}

// For each row of a batch's matrices, the entries whose column is the same entry of a vector. Returns how
// many there are; slots may be NULL, to count them.
static int32_t find_matches(const hx_form *form, const int component[2], hx_batch batch, int32_t *starts,
                            int32_t *slots) {
  const hx_form_side *in = &form->side[HX_IN], *out = &form->side[HX_OUT];
  const int rows = hx_side_nodes(out), columns = hx_side_nodes(in);
  const bool alone = has_one_restriction(form) && !in->restriction->repeats;
  int32_t found = 0;
  for (int64_t row = 0; row < batch.count * rows; row++) {
    const int64_t entry = hx_side_entry(out, component[HX_OUT], batch.first * rows + row);
    const int64_t first = (batch.first + row / rows) * columns;
    const int i = (int)(row % rows);
    for (int j = alone ? i : 0; j < (alone ? i + 1 : columns); j++) {
      if (hx_side_entry(in, component[HX_IN], first + j) != entry) continue;
      if (slots) slots[found] = (int32_t)(row * columns + j);
      found++;
    }
    starts[row + 1] = found;
  }
  return found;
}

// local += those entries of the oriented matrices, by ascending column.
static void pick(hx_workspace *workspace, hx_form *form, const int component[2], int64_t block,
                 hx_batch batch, void *local) {
  hx_device *device = workspace->device;
  const int nodes = hx_side_nodes(&form->side[HX_OUT]), size = hx_form_block_size(form);
  int32_t *starts = hx_allocate(device->report, batch.count * nodes + 1, sizeof *starts);
  const int32_t found = starts ? find_matches(form, component, batch, starts, NULL) : 0;
  int32_t *slots = found ? hx_allocate(device->report, found, sizeof *slots) : NULL;
  if (slots) {
    find_matches(form, component, batch, starts, slots);
    hx_node_map map = {batch.count * nodes, NULL,
                       hx_device_clone(device, starts, batch.count * nodes + 1, sizeof *starts),
                       hx_device_clone(device, slots, found, sizeof *slots)};
    void *matrices =
        hx_scratch(workspace, HX_SCRATCH_MATRICES, batch.count * size, hx_real_size(form->precision));
    hx_form_matrices(workspace, form, block, batch, matrices, size);
    HX_RUN(device, form->precision, scatter,
           &(hx_scatter_job){map, .components = 1, .add = true, .local = matrices,
                             .out = hx_at(local, form->precision, batch.first * nodes)});
    hx_node_map_release(device, &map);
  }
  hx_free(slots);
  hx_free(starts);
}

static void component_diagonal(hx_workspace *workspace, hx_form *form, int component_out, void *local) {
  const hx_batch all = {0, hx_form_elements(form)};
  HX_RUN(workspace->device, form->precision, map,
         &(hx_map_job){HX_MAP_COPY, hx_restriction_entries(form->side[HX_OUT].restriction), .out = local});
  for (int component_in = 0; component_in < form->side[HX_IN].components; component_in++) {
    const int64_t block = hx_form_block(form, component_out, component_in);
    if (block < 0 || (has_one_restriction(form) && component_in != component_out)) continue;
    if (factorises(form)) sweep(workspace, form, block, local);
    else
      for (hx_batch b = {0};
           (b = hx_form_batch(form, all, hx_form_block_size(form), b.first + b.count)).count;)
        pick(workspace, form, (int[2]){component_in, component_out}, block, b, local);
  }
}

void hx_form_diagonal(hx_form *form, bool add, void *out) {
  const hx_form_side *side = &form->side[HX_OUT];
  hx_workspace workspace = {.device = hx_form_device(form)}; // its own, so that none of it stays
  const bool alike = form->shared && has_one_restriction(form);
  const int distinct = alike ? 1 : side->components;
  const int64_t entries = hx_restriction_entries(side->restriction);
  void *local = hx_scratch(&workspace, HX_SCRATCH_LOCAL, distinct * entries, hx_real_size(form->precision));
  for (int c = 0; c < distinct; c++)
    component_diagonal(&workspace, form, c, hx_at(local, form->precision, c * entries));

  hx_scatter_job scatter = hx_restriction_scatter_job(side->restriction, side->components);
  scatter.local_stride = alike ? 0 : entries;
  scatter.add = add;
  scatter.local = local;
  scatter.out = out;
  hx_restriction_run_scatter(side->restriction, &workspace, form->precision, &scatter);
  hx_restriction_fill_gaps(side->restriction, form->precision, scatter);
  hx_workspace_clear(&workspace);
}
