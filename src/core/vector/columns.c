#include "core/vector/columns.h"

static int64_t columns_per_array(const hx_list_shape *shape) {
  return shape->column ? shape->length / shape->column : 1;
}

int64_t hx_columns(const hx_list_shape *shape) { return shape->count * columns_per_array(shape); }

void *hx_column(const hx_list_shape *shape, hx_list list, int64_t k) {
  const int64_t each = columns_per_array(shape);
  return list ? hx_at(list[k / each], shape->precision, shape->start + k % each * shape->column) : NULL;
}

int hx_group(const hx_list_shape *shape, int64_t k) {
  const int64_t left = hx_columns(shape) - k;
  return left < HX_MAX_COLUMNS ? (int)left : HX_MAX_COLUMNS;
}

static hx_list_shape shape_of_field(const hx_list_shape *shape, int f) {
  hx_list_shape part = *shape;
  part.start = shape->fields[f].start;
  part.length = shape->fields[f].length;
  part.column = shape->fields[f].column;
  part.ghosts = shape->fields[f].ghosts;
  return part;
}

void hx_run_product(const hx_list_shape *shape, hx_list a, hx_list b, void *out) {
  for (int64_t k = 0; k < hx_columns(shape); k += HX_MAX_COLUMNS) {
    hx_product_job job = {hx_group(shape, k), shape->column, .resume = k > 0, .out = out};
    for (int c = 0; c < job.count; c++) {
      job.a[c] = hx_column(shape, a, k + c);
      job.b[c] = hx_column(shape, b, k + c);
    }
    HX_RUN(shape->device, shape->precision, product, &job);
  }
}

static void dot_columns(const hx_list_shape *shape, hx_list a, hx_list b, const void *weights, hx_tally dot) {
  for (int64_t k = 0; k < hx_columns(shape); k += HX_MAX_COLUMNS, dot.resume = true) {
    hx_dot_job job = {hx_group(shape, k), shape->column - shape->ghosts, .weights = weights, .dot = dot};
    for (int c = 0; c < job.count; c++) {
      job.a[c] = hx_column(shape, a, k + c);
      job.b[c] = hx_column(shape, b, k + c);
    }
    HX_RUN(shape->device, shape->precision, dot, &job);
  }
}

void hx_run_dot(const hx_list_shape *shape, hx_list a, hx_list b, const void *weights, hx_tally dot) {
  if (!shape->field_count) dot_columns(shape, a, b, weights, dot);
  for (int f = 0; f < shape->field_count; f++, dot.resume = true) {
    const hx_list_shape field = shape_of_field(shape, f);
    dot_columns(&field, a, b, NULL, dot);
  }
}

void hx_run_direction(const hx_list_shape *shape, hx_scalar beta, hx_list p_old, hx_list z, hx_list scale,
                      hx_list p_new) {
  for (int64_t k = 0; k < hx_columns(shape); k += HX_MAX_COLUMNS) {
    hx_direction_job job = {hx_group(shape, k), shape->column, .beta = beta};
    for (int c = 0; c < job.count; c++) {
      job.p_old[c] = hx_column(shape, p_old, k + c);
      job.z[c] = hx_column(shape, z, k + c);
      job.scale[c] = hx_column(shape, scale, k + c);
      job.p_new[c] = hx_column(shape, p_new, k + c);
    }
    HX_RUN(shape->device, shape->precision, direction, &job);
  }
}

// Continues a job past the entries that count.
static void update_ghosts(const hx_list_shape *shape, hx_residual_job job) {
  for (int c = 0; c < job.count; c++) {
    job.ap[c] = hx_at(job.ap[c], shape->precision, job.length);
    job.r[c] = hx_at(job.r[c], shape->precision, job.length);
    job.scale[c] = hx_at(job.scale[c], shape->precision, job.length);
  }
  job.weights = hx_at(job.weights, shape->precision, job.length);
  job.length = shape->ghosts;
  job.rr = (hx_tally){.sum = shape->spare};
  job.rz = (hx_tally){.sum = shape->spare + 1};
  HX_RUN(shape->device, shape->precision, residual, &job);
}

static void update_columns(const hx_list_shape *shape, hx_scalar alpha, hx_list ap, hx_list r, hx_list scale,
                           const void *weights, hx_tally rr, hx_tally rz) {
  for (int64_t k = 0; k < hx_columns(shape); k += HX_MAX_COLUMNS, rr.resume = rz.resume = true) {
    hx_residual_job job = {
        hx_group(shape, k), shape->column - shape->ghosts, alpha, .weights = weights, .rr = rr, .rz = rz};
    for (int c = 0; c < job.count; c++) {
      job.ap[c] = hx_column(shape, ap, k + c);
      job.r[c] = hx_column(shape, r, k + c);
      job.scale[c] = hx_column(shape, scale, k + c);
    }
    HX_RUN(shape->device, shape->precision, residual, &job);
    if (shape->ghosts) update_ghosts(shape, job);
  }
}

void hx_run_residual(const hx_list_shape *shape, hx_scalar alpha, hx_list ap, hx_list r, hx_list scale,
                     const void *weights, hx_tally rr, hx_tally rz) {
  if (!shape->field_count) update_columns(shape, alpha, ap, r, scale, weights, rr, rz);
  for (int f = 0; f < shape->field_count; f++, rr.resume = rz.resume = true) {
    const hx_list_shape field = shape_of_field(shape, f);
    update_columns(&field, alpha, ap, r, scale, NULL, rr, rz);
  }
}

void hx_run_solution(const hx_list_shape *shape, int directions, const hx_scalar *alpha, hx_list p,
                     hx_list x) {
  for (int c = 0; c < shape->count; c++)
    for (int first = 0; first < directions; first += HX_MAX_DIRECTIONS) {
      const int left = directions - first;
      hx_solution_job job = {left < HX_MAX_DIRECTIONS ? left : HX_MAX_DIRECTIONS, shape->length, .x = x[c]};
      for (int j = 0; j < job.directions; j++) {
        job.alpha[j] = alpha[first + j];
        job.p[j] = p[(int64_t)(first + j) * shape->count + c];
      }
      HX_RUN(shape->device, shape->precision, solution, &job);
    }
}
