// Operators as dense matrices, for the tests of assembly.
#ifndef HEXACT_TESTS_CORE_MATRICES_H
#define HEXACT_TESTS_CORE_MATRICES_H

#include "support.h"

typedef struct {
  int64_t rows, columns;
  wide *entries; // [row][column]
} matrix;

matrix zero_matrix(int64_t rows, int64_t columns);
static inline wide *entry(matrix a, int64_t row, int64_t column) {
  return &a.entries[row * a.columns + column];
}

hx_restriction *restriction_of(hx_restriction_options options);
hx_basis *dense_basis(hx_dense_tables tables);
hx_operator *operator_of(hx_operator_options options);
hx_csr *csr_of(hx_operator *op);

hx_vector *coo_values(hx_operator *op, hx_precision precision);
matrix from_coo(hx_operator *op, hx_precision precision);
matrix from_csr(hx_operator *op, hx_csr *csr, hx_precision precision); // and checks that the columns ascend

// Every action, the CSR matrix and any diagonal of the operator are those of `expected`, to rounding.
void assert_is_matrix(hx_operator *op, hx_precision precision, matrix expected);
void assert_matrices_near(matrix got, matrix expected, hx_precision precision);

#endif
