// Builds a form, and looks up its D.
#include "core/operator/term.h"

static int64_t block_entries(const hx_form *form) {
  return (int64_t)hx_side_modes(&form->side[HX_OUT]) * hx_side_modes(&form->side[HX_IN]);
}

int64_t hx_form_entries(const hx_form *form) {
  return block_entries(form) * hx_form_blocks(form, HX_OUT) * hx_form_blocks(form, HX_IN);
}

unsigned hx_modes_to_evaluate(const hx_basis *basis, unsigned needed) {
  if (!basis || basis->dense || needed <= 1) return needed;
  return needed | ((2U << basis->dimension) - 2);
}

void hx_form_open(hx_form *form) {
  for (int s = HX_IN; s <= HX_OUT; s++) {
    hx_retain(form->side[s].restriction);
    hx_retain(form->side[s].basis);
  }
  const int64_t entries = hx_form_entries(form);
  form->planes = hx_allocate(hx_form_device(form)->report, entries, sizeof *form->planes);
  for (int64_t i = 0; form->planes && i < entries; i++) form->planes[i] = -1;
}

int32_t *hx_form_entry(const hx_form *form, int block_out, int block_in, int mode_out, int mode_in) {
  const hx_form_side *in = &form->side[HX_IN], *out = &form->side[HX_OUT];
  const int64_t block = (int64_t)block_out * hx_form_blocks(form, HX_IN) + block_in;
  return form->planes + block * block_entries(form) + hx_side_number(out, mode_out) * hx_side_modes(in) +
         hx_side_number(in, mode_in);
}

void hx_form_declare_terms(const hx_form *form, int terms) {
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int plane = hx_plane(terms, form->side->basis->dimension, m, n);
      if (plane >= 0) *hx_form_entry(form, 0, 0, m, n) = plane;
    }
}

void hx_form_finish(hx_form *form) {
  hx_device *device = hx_form_device(form);
  const int A = hx_form_blocks(form, HX_OUT), M = hx_side_modes(&form->side[HX_OUT]);
  const int B = hx_form_blocks(form, HX_IN), N = hx_side_modes(&form->side[HX_IN]);
  const int64_t entries = hx_form_entries(form);
  int32_t *transposed = hx_allocate(device->report, entries, sizeof *transposed);
  for (int64_t i = 0; transposed && i < entries; i++) {
    const int64_t n = i % N, m = i / N % M, b = i / N / M % B, a = i / N / M / B;
    transposed[((b * A + a) * N + n) * M + m] = form->planes[i];
  }
  form->device_planes[0] = hx_device_clone(device, form->planes, entries, sizeof *transposed);
  form->device_planes[1] = hx_device_clone(device, transposed, entries, sizeof *transposed);
  hx_free(transposed);
}

void hx_form_release(hx_form *form) {
  if (!form->side->restriction) return;
  hx_device *device = hx_form_device(form);
  hx_device_release(device, form->pairs);
  hx_free(form->planes);
  for (int s = HX_IN; s <= HX_OUT; s++) {
    hx_device_release(device, form->device_planes[s]);
    for (int n = 0; n < 2; n++) hx_device_release(device, form->side[s].tables[n]);
    hx_free(form->side[s].direct);
    hx_release(form->side[s].basis);
    hx_release(form->side[s].restriction);
  }
}

int64_t hx_form_block(const hx_form *form, int component_out, int component_in) {
  if (form->shared && component_out != component_in) return -1;
  const int64_t block =
      form->shared ? 0 : (int64_t)component_out * form->side[HX_IN].components + component_in;
  const int64_t entries = block_entries(form);
  for (int64_t i = 0; i < entries; i++)
    if (form->planes[block * entries + i] >= 0) return block * entries;
  return -1;
}

hx_mode_planes hx_form_mode_planes(const hx_form *form, int64_t block) {
  const hx_form_side *in = &form->side[HX_IN], *out = &form->side[HX_OUT];
  hx_mode_planes planes;
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int row = hx_side_number(out, m), column = hx_side_number(in, n);
      planes.of[m][n] = row < 0 || column < 0 ? -1 : form->planes[block + row * hx_side_modes(in) + column];
    }
  return planes;
}

const void *hx_form_tables(hx_form *form, int side, bool by_node) {
  hx_form_side *s = &form->side[side];
  if (!s->tables[by_node])
    s->tables[by_node] = hx_mode_tables(hx_form_device(form), form->precision, s->basis, s->evaluated,
                                        hx_side_nodes(s), by_node);
  return s->tables[by_node];
}

hx_batch hx_form_batch(const hx_form *form, hx_batch range, int64_t size, int64_t done) {
  const int width = size < INT32_MAX ? (int)size : INT32_MAX;
  return (hx_batch){range.first + done, hx_batch_at(hx_form_device(form), range.count, 1, width, done).count};
}
