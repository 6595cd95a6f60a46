// The plain kernels that give each output a thread. HX_DIMENSION is the job's, if it has one.
#include "native/kernels/arguments.h"

template <typename Output> HX_INLINE void for_each(int64_t length, Output output) {
  HX_ROLLED
  for (int64_t i = hx_grid_thread(); i < length; i += hx_grid_threads()) output(i);
}

typedef hx_gather_job gather_arguments;
HX_INLINE void gather(const gather_arguments &job) {
  for_each(job.entries, [&](int64_t i) { hx_gather_at(&job, i); });
}

typedef hx_orient_job orient_arguments;
HX_INLINE void orient(const orient_arguments &job) {
  for_each(hx_orient_length(&job), [&](int64_t i) { hx_orient_at(&job, i); });
}

typedef hx_reorder_job reorder_arguments;
HX_INLINE void reorder(const reorder_arguments &job) {
  for_each(hx_reorder_length(&job), [&](int64_t i) { hx_reorder_at(&job, i); });
}

typedef hx_contract_job contract_arguments;
HX_INLINE void contract(const contract_arguments &job) {
  for_each(hx_contract_length(&job), [&](int64_t i) { hx_contract_at(&job, i); });
}

typedef hx_map_job map_arguments;
HX_INLINE void map(const map_arguments &job) {
  for_each(job.length, [&](int64_t i) { hx_map_at(&job, i); });
}

typedef hx_convert_job convert_arguments;
HX_INLINE void convert(const convert_arguments &job) {
  for_each(job.length, [&](int64_t i) { hx_convert_at(&job, i); });
}

typedef hx_sparse_job sparse_arguments;
HX_INLINE void sparse(const sparse_arguments &job) {
  for_each(job.rows, [&](int64_t row) { hx_sparse_at(&job, row); });
}

typedef hx_geometry_job geometry_arguments;
HX_INLINE void geometry(const geometry_arguments &job) {
  for_each(hx_geometry_length(&job), [&](int64_t i) { hx_geometry_at(&job, HX_DIMENSION, i); });
}

typedef hx_couple_job couple_arguments;
HX_INLINE void couple(const couple_arguments &job) {
  for_each(hx_couple_length(&job), [&](int64_t i) { hx_couple_at(&job, i); });
}

typedef hx_convect_job convect_arguments;
HX_INLINE void convect(const convect_arguments &job) {
  for_each(job.length, [&](int64_t i) { hx_convect_at(&job, i); });
}

typedef hx_diagonal_job diagonal_arguments;
HX_INLINE void diagonal(const diagonal_arguments &job) {
  for_each(hx_diagonal_length(&job), [&](int64_t i) { hx_diagonal_at(&job, i); });
}

typedef hx_product_job product_arguments;
HX_INLINE void product(const product_arguments &job) {
  for_each(job.length, [&](int64_t i) { hx_product_at(&job, i); });
}

typedef hx_compare_arguments compare_arguments;
HX_INLINE void compare(const compare_arguments &job) {
  for_each(job.length, [&](int64_t i) {
    const double a = (double)hx_load(job.a, i), b = (double)hx_load(job.b, i);
    if (hx_bits_of(a) != hx_bits_of(b) && (a == a || b == b)) *job.differ = 1;
  });
}
