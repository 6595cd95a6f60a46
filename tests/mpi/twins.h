// Twins are one problem built twice: whole, on the serial `context`, and in shares, on `spread`. The shares
// are a caller's own partition, with scrambled 64-bit node numbers and elements in no order.
#ifndef HEXACT_TESTS_MPI_TWINS_H
#define HEXACT_TESTS_MPI_TWINS_H

#include "core/support.h"

extern hx_context *spread;
extern int rank, ranks;

#define on_ranks(call) ends_as(call, HX_SUCCESS, "")
#define ends_as(call, status, words) spread_at(call, status, words, __FILE__, __LINE__)
void spread_at(hx_status got, hx_status expected, const char *words, const char *file, int line);

typedef enum { IN_RUNS, AT_RANDOM, ALL_ON_THE_LAST, PARTITIONS } partition;

typedef struct {
  hx_space *whole, *part;
  hx_share share;
  int element_nodes;
  int64_t elements; // of the part
  int64_t *node_of; // [node of the part]: in the whole
} twins;

// A warped box of degree 3, periodic in x and one element across it, so that an element holds a node twice.
twins make_twins(partition kind);

// This rank's entries of a vector of the whole, in host memory that `at` can read.
hx_vector *share_of(const twins *t, const hx_vector *whole);
hx_vector *local_share_of(const twins *t, const hx_vector *whole); // [component][element][node]
hx_vector *point_share_of(const twins *t, const hx_vector *whole); // [component][element][point]
hx_vector *on_host(hx_precision precision, int64_t length);        // of `spread`, and +0

typedef struct {
  hx_operator *whole, *part;
} twin_operators;

// The mask and diffusion_at_points are of the whole.
twin_operators twin_helmholtz(const twins *t, hx_helmholtz_options options);
twin_operators twin_convection(const twins *t, const hx_vector *velocity, int components);
twin_operators twin_sum(twin_operators a, twin_operators b);

#endif
