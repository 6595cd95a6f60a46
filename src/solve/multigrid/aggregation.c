// Smoothed aggregation, down to a matrix that is small enough to factor.
//
// A row's magnitude is what its diagonal would be with no cancellation. A diagonal or a pivot that is
// rounding error beside it belongs to a null vector, and that unknown is left out.
#include "solve/multigrid/model.h"

#include <math.h>

enum { FACTORED_ROWS = 256, NONE = -1 };

static bool is_null(double diagonal, double magnitude) { return !(diagonal > 0x1p-40 * magnitude); }

static double diagonal_of(hx_matrix a, int32_t row) {
  HX_EACH_ENTRY (k, a, row)
    if (a.columns[k] == row) return a.values[k];
  return 0;
}

// ---- Interpolation

// The negative couplings that come near a row's strongest, as positive weights. Their sum is at most 1, and
// is 1 where the row's sum is 0, so they keep constants.
static hx_matrix strong_couplings(hx_report *report, hx_matrix a, const float *scale) {
  const double threshold = 0.45;
  const hx_matrix strong = hx_matrix_make(report, a.rows, a.rows, hx_matrix_entries(a));
  for (int32_t row = 0; row < strong.rows; row++) {
    hx_matrix_begin_row(strong, row);
    double strongest = 0, row_sum = 0, total = 0;
    HX_EACH_ENTRY (k, a, row) {
      row_sum += a.values[k];
      if (scale[row] != 0 && scale[a.columns[k]] != 0) strongest = fmax(strongest, -a.values[k]);
    }
    HX_EACH_ENTRY (k, a, row) {
      if (strongest == 0 || scale[a.columns[k]] == 0 || -a.values[k] < threshold * strongest) continue;
      hx_matrix_put(strong, row, a.columns[k], -a.values[k]);
      total -= a.values[k];
    }
    HX_EACH_ENTRY (k, strong, row) strong.values[k] /= total + fmax(row_sum, 0);
  }
  return strong;
}

// A node founds an aggregate with its strong neighbours if all are free. The rest join the founded one that
// they are most strongly coupled to, or none if they have no strong neighbour. Returns the count.
static int32_t aggregate(hx_matrix strong, int32_t *founded, int32_t *joined) {
  int32_t count = 0;
  for (int32_t row = 0; row < strong.rows; row++) founded[row] = NONE;
  for (int32_t row = 0; row < strong.rows; row++) {
    bool founds = founded[row] == NONE && strong.starts[row] < strong.starts[row + 1];
    HX_EACH_ENTRY (k, strong, row) founds &= founded[strong.columns[k]] == NONE;
    if (!founds) continue;
    HX_EACH_ENTRY (k, strong, row) founded[strong.columns[k]] = count;
    founded[row] = count++;
  }
  for (int32_t row = 0; row < strong.rows; row++) {
    joined[row] = founded[row];
    double strongest = 0;
    HX_EACH_ENTRY (k, strong, row) {
      if (founded[row] != NONE || founded[strong.columns[k]] == NONE || strong.values[k] <= strongest)
        continue;
      strongest = strong.values[k];
      joined[row] = founded[strong.columns[k]];
    }
  }
  return count;
}

// The aggregates' indicators, after one damped Jacobi step on the strong couplings.
static hx_matrix interpolation(hx_call *call, hx_matrix a, const float *scale) {
  const double damping = 0.75;
  hx_report *report = call->report;
  int32_t *founded = hx_call_allocate(call, a.rows, sizeof *founded),
          *joined = hx_call_allocate(call, a.rows, sizeof *joined);
  const hx_matrix strong = strong_couplings(report, a, scale);
  const int32_t count = aggregate(strong, founded, joined);
  const hx_matrix indicators = hx_matrix_make(report, a.rows, count, a.rows);
  const hx_matrix step = hx_matrix_make(report, a.rows, a.rows, (int64_t)a.rows + hx_matrix_entries(strong));
  for (int32_t row = 0; row < step.rows; row++) {
    hx_matrix_begin_row(indicators, row);
    if (joined[row] != NONE) hx_matrix_put(indicators, row, joined[row], 1);
    hx_matrix_begin_row(step, row);
    hx_matrix_put(step, row, row, strong.starts[row] < strong.starts[row + 1] ? 1 - damping : 1);
    HX_EACH_ENTRY (k, strong, row) hx_matrix_put(step, row, strong.columns[k], damping * strong.values[k]);
  }
  const hx_matrix p = hx_matrix_product(report, step, indicators);
  hx_matrix_free(step);
  hx_matrix_free(indicators);
  hx_matrix_free(strong);
  return p;
}

// ---- Levels

// Gives a level its smoother, and returns its scale on the host.
static const float *set_smoother(hx_call *call, hx_level *level, hx_matrix a, const double *magnitudes) {
  float *scale = hx_call_allocate(call, a.rows, sizeof *scale),
        *noise = hx_call_allocate(call, a.rows, sizeof *noise);
  if (!scale || !noise) return NULL;
  for (int32_t row = 0; row < a.rows; row++) {
    const double diagonal = diagonal_of(a, row);
    scale[row] = is_null(diagonal, magnitudes[row]) ? 0 : (float)(1 / sqrt(diagonal));
    noise[row] = hx_level_noise(row);
  }
  level->matrix = hx_matrix_upload(level->shape.device, a);
  hx_device_copy(level->shape.device, HX_TO_DEVICE, level->scale, scale, a.rows * sizeof *scale);
  hx_device_copy(level->shape.device, HX_TO_DEVICE, level->residual, noise, a.rows * sizeof *noise);
  hx_level_lanczos(level);
  return scale;
}

// Gives a level its transfers, and returns P' A P, whose magnitudes replace a's.
static hx_matrix coarsen(hx_call *call, hx_level *level, hx_matrix a, const float *scale,
                         const double **magnitudes) {
  hx_report *report = call->report;
  const hx_matrix up = interpolation(call, a, scale), down = hx_matrix_transpose(report, up);
  const hx_matrix half = hx_matrix_product(report, a, up), coarse = hx_matrix_product(report, down, half);
  double *sums = hx_call_allocate(call, down.rows, sizeof *sums);
  for (int32_t row = 0; sums && row < down.rows; row++)
    HX_EACH_ENTRY (k, down, row) {
      sums[row] += down.values[k] * down.values[k] * (*magnitudes)[down.columns[k]];
      down.values[k] /= (double)scale[down.columns[k]];
    }
  *magnitudes = sums;
  level->up = hx_matrix_upload(level->shape.device, up);
  level->down = hx_matrix_upload(level->shape.device, down);
  hx_matrix_free(half);
  hx_matrix_free(down);
  hx_matrix_free(up);
  return coarse;
}

// Elimination turns the rows of [A | I] into those of [D L' | L^-1]. Then A^-1 = G' G with G = D^(-1/2) L^-1,
// a form that stays semidefinite when it is rounded.
static void factor(hx_call *call, hx_level *level, hx_matrix a, const double *magnitudes) {
  const int64_t n = a.rows, width = 2 * n + 1; // the last column holds the magnitudes
  double *rows = hx_call_allocate(call, n * width, sizeof *rows);
  const hx_matrix g = hx_matrix_make(call->report, n, n, n * (n + 1) / 2);
  for (int32_t i = 0; i < g.rows; i++) {
    HX_EACH_ENTRY (k, a, i) rows[i * width + a.columns[k]] = a.values[k];
    rows[i * width + n + i] = 1;
    rows[i * width + 2 * n] = magnitudes[i];
  }
  for (int32_t i = 0; i < g.rows; i++) {
    const double *pivot = rows + i * width;
    hx_matrix_begin_row(g, i);
    if (is_null(pivot[i], pivot[2 * n])) continue;
    for (int32_t j = 0; j <= i; j++)
      if (pivot[n + j] != 0) hx_matrix_put(g, i, j, pivot[n + j] / sqrt(pivot[i]));
    for (double *row = rows + (i + 1) * width; row < rows + n * width; row += width) {
      const double multiple = row[i] / pivot[i];
      for (int64_t j = i + 1; multiple != 0 && j <= n + i; j++) row[j] -= multiple * pivot[j];
      row[2 * n] += fabs(multiple) * pivot[2 * n];
    }
  }
  const hx_matrix transposed = hx_matrix_transpose(call->report, g);
  level->down = hx_matrix_upload(level->shape.device, g);
  level->up = hx_matrix_upload(level->shape.device, transposed);
  hx_matrix_free(transposed);
  hx_matrix_free(g);
}

void hx_append_aggregates(hx_call *call, hx_matrix matrix, hx_level **list) {
  double *diagonal = hx_call_allocate(call, matrix.rows, sizeof *diagonal);
  for (int32_t row = 0; diagonal && row < matrix.rows; row++) diagonal[row] = diagonal_of(matrix, row);
  const double *magnitudes = diagonal;
  while (matrix.rows && magnitudes && hx_ok(call->report)) {
    hx_level *level = hx_level_append(call->context, list, matrix.rows);
    if (level && matrix.rows <= FACTORED_ROWS) factor(call, level, matrix, magnitudes);
    const float *scale =
        level && matrix.rows > FACTORED_ROWS ? set_smoother(call, level, matrix, magnitudes) : NULL;
    if (!scale) break;
    const hx_matrix coarse = coarsen(call, level, matrix, scale, &magnitudes);
    hx_matrix_free(matrix);
    matrix = coarse;
  }
  hx_matrix_free(matrix);
}
