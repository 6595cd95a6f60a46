#include "solve/history.h"

#include <math.h>

void hx_history_make(hx_history *history, const hx_operator *op, int room) {
  history->room = room;
  for (int i = 0; i < room; i++) {
    history->solutions[i] = hx_vector_make(op->object.context, op->precision, op->rows);
    history->images[i] = hx_vector_make(op->object.context, op->precision, op->rows);
  }
}

void hx_history_release(hx_history *history) {
  for (int i = 0; i < history->room; i++) {
    hx_release(history->solutions[i]);
    hx_release(history->images[i]);
  }
}

void hx_history_add(hx_history *h, const hx_system *system, hx_list x) {
  if (h->count < h->room) h->count++;
  if (h->stale < h->count) h->stale++;
  hx_vector *solution = h->solutions[h->count - 1], *image = h->images[h->count - 1];
  for (int i = h->count - 1; i > 0; i--) {
    h->solutions[i] = h->solutions[i - 1];
    h->images[i] = h->images[i - 1];
    for (int j = i; j < h->count; j++) h->gram[i][j] = h->gram[i - 1][j - 1];
  }
  h->solutions[0] = solution;
  h->images[0] = image;
  hx_system_interior(system, x, &solution->data);
}

void hx_history_restore(hx_history *h, const hx_operator *op, int count, void *const *solutions) {
  h->count = h->stale = count;
  for (int i = 0; i < count; i++) {
    void *x = h->solutions[i]->data;
    hx_vector_put(h->solutions[i], solutions[i]);
    if (op->mask) // which need not be that of the operator that they came from
      HX_RUN(op->arena.device, op->precision, map,
             &(hx_map_job){HX_MAP_SELECT, op->rows, .mask = op->mask, .b = x, .out = x});
  }
}

static void find_images(hx_history *h, hx_system *system, hx_list images) {
  for (int i = h->stale - 1; i >= 0; i--) {
    hx_system_apply(system, true, (hx_work){&h->solutions[i], &h->solutions[i]->data},
                    (hx_work){&h->images[i], &h->images[i]->data});
    hx_system_dots(system, h->count - i, images + i, images + i, &h->gram[i][i]);
  }
  if (hx_ok(system->call->report)) h->stale = 0;
}

// Turns B'r into c, by B'B = U'U. A solution is left out, with c = 0, if what its image adds to those of
// newer ones has a square below `least` times its own; or if that is out of range. Returns whether any is
// left in.
static bool solve_normal_equations(const hx_history *h, double least, double *c) {
  double upper[HX_MOST_SOLUTIONS][HX_MOST_SOLUTIONS] = {0};
  bool has_any = false;
  for (int i = 0; i < h->count; i++) {
    double row[HX_MOST_SOLUTIONS] = {0};
    for (int j = i; j < h->count; j++) {
      row[j] = h->gram[i][j];
      for (int k = 0; k < i; k++) row[j] = fma(-upper[k][i], upper[k][j], row[j]);
    }
    for (int k = 0; k < i; k++) c[i] = fma(-upper[k][i], c[k], c[i]);
    const bool is_kept = row[i] > least * h->gram[i][i] && isnormal(row[i]) && isfinite(c[i]);
    for (int j = i; is_kept && j < h->count; j++) upper[i][j] = row[j] / sqrt(row[i]);
    c[i] = is_kept ? c[i] / upper[i][i] : 0;
    has_any |= is_kept;
  }
  for (int i = h->count - 1; i >= 0; i--) {
    if (upper[i][i] == 0) continue;
    for (int j = i + 1; j < h->count; j++)
      if (c[j] != 0) c[i] = fma(-upper[i][j], c[j], c[i]);
    c[i] /= upper[i][i];
  }
  return has_any;
}

bool hx_history_project(hx_history *h, hx_system *system, hx_list r) {
  void *arrays[HX_MOST_SOLUTIONS] = {NULL};
  double c[HX_MOST_SOLUTIONS] = {0};
  for (int i = 0; i < h->count; i++) arrays[i] = h->images[i]->data;
  find_images(h, system, arrays);
  hx_system_dots(system, h->count, arrays, r, c);
  if (!solve_normal_equations(h, system->shape.precision == HX_F64 ? 0x1p-48 : 0x1p-38, c)) return false;
  hx_scalar factors[HX_MOST_SOLUTIONS];
  int used = 0;
  for (int i = 0; i < h->count; i++) {
    if (c[i] == 0) continue;
    arrays[used] = h->solutions[i]->data;
    factors[used++] = (hx_scalar){.constant = c[i]};
  }
  hx_run_solution(&system->shape, used, factors, arrays, system->x);
  return true;
}
