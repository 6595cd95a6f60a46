#include "core/vector/columns.h"

static int64_t columns_per_array(const hx_fields *fields) {
  return fields->column ? fields->length / fields->column : 1;
}

int64_t hx_columns(const hx_fields *fields) { return fields->count * columns_per_array(fields); }

void *hx_column(const hx_fields *fields, hx_list list, int64_t k) {
  const int64_t each = columns_per_array(fields);
  return list ? hx_at(list[k / each], fields->precision, k % each * fields->column) : NULL;
}

int hx_group(const hx_fields *fields, int64_t k) {
  const int64_t left = hx_columns(fields) - k;
  return left < HX_MAX_COLUMNS ? (int)left : HX_MAX_COLUMNS;
}

void hx_run_product(const hx_fields *fields, hx_list a, hx_list b, void *out) {
  for (int64_t k = 0; k < hx_columns(fields); k += HX_MAX_COLUMNS) {
    hx_product_job job = {hx_group(fields, k), fields->column, .resume = k > 0, .out = out};
    for (int c = 0; c < job.count; c++) {
      job.a[c] = hx_column(fields, a, k + c);
      job.b[c] = hx_column(fields, b, k + c);
    }
    HX_RUN(fields->device, fields->precision, product, &job);
  }
}

void hx_run_dot(const hx_fields *fields, hx_list a, hx_list b, const void *weights, hx_tally dot) {
  for (int64_t k = 0; k < hx_columns(fields); k += HX_MAX_COLUMNS, dot.resume = true) {
    hx_dot_job job = {hx_group(fields, k), fields->column - fields->ghosts, .weights = weights, .dot = dot};
    for (int c = 0; c < job.count; c++) {
      job.a[c] = hx_column(fields, a, k + c);
      job.b[c] = hx_column(fields, b, k + c);
    }
    HX_RUN(fields->device, fields->precision, dot, &job);
  }
}

void hx_run_direction(const hx_fields *fields, hx_scalar beta, hx_list p_old, hx_list z, hx_list scale,
                      hx_list p_new) {
  for (int64_t k = 0; k < hx_columns(fields); k += HX_MAX_COLUMNS) {
    hx_direction_job job = {hx_group(fields, k), fields->column, .beta = beta};
    for (int c = 0; c < job.count; c++) {
      job.p_old[c] = hx_column(fields, p_old, k + c);
      job.z[c] = hx_column(fields, z, k + c);
      job.scale[c] = hx_column(fields, scale, k + c);
      job.p_new[c] = hx_column(fields, p_new, k + c);
    }
    HX_RUN(fields->device, fields->precision, direction, &job);
  }
}

// Continues a job past the entries that count.
static void update_ghosts(const hx_fields *fields, hx_residual_job job) {
  for (int c = 0; c < job.count; c++) {
    job.ap[c] = hx_at(job.ap[c], fields->precision, job.length);
    job.r[c] = hx_at(job.r[c], fields->precision, job.length);
    job.scale[c] = hx_at(job.scale[c], fields->precision, job.length);
  }
  job.weights = hx_at(job.weights, fields->precision, job.length);
  job.length = fields->ghosts;
  job.rr = (hx_tally){.sum = fields->spare};
  job.rz = (hx_tally){.sum = fields->spare + 1};
  HX_RUN(fields->device, fields->precision, residual, &job);
}

void hx_run_residual(const hx_fields *fields, hx_scalar alpha, hx_list ap, hx_list r, hx_list scale,
                     const void *weights, hx_tally rr, hx_tally rz) {
  for (int64_t k = 0; k < hx_columns(fields); k += HX_MAX_COLUMNS, rr.resume = rz.resume = true) {
    hx_residual_job job = {
        hx_group(fields, k), fields->column - fields->ghosts, alpha, .weights = weights, .rr = rr, .rz = rz};
    for (int c = 0; c < job.count; c++) {
      job.ap[c] = hx_column(fields, ap, k + c);
      job.r[c] = hx_column(fields, r, k + c);
      job.scale[c] = hx_column(fields, scale, k + c);
    }
    HX_RUN(fields->device, fields->precision, residual, &job);
    if (fields->ghosts) update_ghosts(fields, job);
  }
}

void hx_run_solution(const hx_fields *fields, int directions, const hx_scalar *alpha, hx_list p, hx_list x) {
  for (int c = 0; c < fields->count; c++)
    for (int first = 0; first < directions; first += HX_MAX_DIRECTIONS) {
      const int left = directions - first;
      hx_solution_job job = {left < HX_MAX_DIRECTIONS ? left : HX_MAX_DIRECTIONS, fields->length, .x = x[c]};
      for (int j = 0; j < job.directions; j++) {
        job.alpha[j] = alpha[first + j];
        job.p[j] = p[(int64_t)(first + j) * fields->count + c];
      }
      HX_RUN(fields->device, fields->precision, solution, &job);
    }
}
