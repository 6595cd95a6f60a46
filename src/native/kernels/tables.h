// The tables of a kernel that has one tensor basis.
#ifndef HX_KERNELS_TABLES_H
#define HX_KERNELS_TABLES_H

#include "native/kernels/contraction.h"

constexpr int P = HX_NODES;

// A kernel's arguments, with its tables if they fit.
template <typename Job> struct with_tables {
  Job job;
  real copies[HX_TABLES_BY_VALUE ? Q * P + Q * (HX_COLLOCATED ? Q : P) : 1];
};

typedef table<P, HX_MIRRORED> interpolation_table;
typedef table<HX_COLLOCATED ? Q : P, HX_COLLOCATED ? -HX_MIRRORED : 0> derivative_table;

template <typename Job> HX_INLINE interpolation_table interpolation_of(const with_tables<Job> &arguments) {
  const hx_table_pointers &tables = arguments.job.tables;
  return {HX_TABLES_BY_VALUE ? arguments.copies : (const real *)tables.interpolation};
}

template <typename Job> HX_INLINE derivative_table derivative_of(const with_tables<Job> &arguments) {
  const hx_table_pointers &tables = arguments.job.tables;
  return {HX_TABLES_BY_VALUE ? arguments.copies + Q * P : (const real *)tables.derivative};
}

#endif
