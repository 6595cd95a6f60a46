// The parts of hexact bench.
#ifndef HEXACT_CLI_BENCH_H
#define HEXACT_CLI_BENCH_H

#include "cli.h"

typedef struct bench_case bench_case;
typedef hx_status bench_call(bench_case *c);

// What can be timed.
typedef struct {
  const char *name;
  void (*set_up)(bench_case *c);
  bench_call *forward;    // in to out
  bench_call *transposed; // out to spare; may be NULL
  int components;         // 0 if the user chooses
  int dimension;          // likewise
  int arrays;             // the least that it holds, each of a value for every unknown
  bool has_elements, has_mesh;
  bool diffusion; // or else mass, for an operator
  hx_quadrature quadrature;
} bench_work;

// One work at one size, and its data.
struct bench_case {
  hx_context *context;
  const bench_work *work;
  int degree, dimension, components;
  hx_precision precision;
  bool curved, dense;
  int64_t requested_dofs;

  // From set_up.
  int64_t elements, dofs;
  double entries; // that one call must read or write
  hx_vector *in, *out, *spare;
  hx_basis *basis;
  hx_space *space;
  hx_operator *op;
  hx_operator *assembled; // its matrices pass through out, the first few through spare
  hx_convect_arrays arrays;
  hx_vector *velocity[3];
  hx_vector *factors[2][MAX_COMPONENTS]; // of a dot

  void *owned[2 * MAX_COMPONENTS + 32]; // every object above
  int owned_count;
};

typedef struct {
  bench_case shape; // all that the cases share
  int *degrees, degree_count;
  text_list strategies;
  bool all_strategies, json;
  double copy_rate; // bytes a second
} bench_run;

// bench_arguments.c
extern const char *const mesh_names[], *const basis_names[];
bench_run parse_bench_run(int argc, char **argv);

// bench_works.c
const bench_work *find_work(const char *name);
uint64_t digest_of(const bench_case *c, const hx_vector *result);
void release_case(bench_case *c);

// bench_dense.c
hx_operator *dense_diffusion(const bench_case *c);

// bench_timing.c: medians of wall-clock time, with the device idle before and after.
double time_call(bench_case *c, bench_call *call); // seconds a call, once it is warm
double time_cg_iteration(bench_case *c, double apply_seconds);
double copy_bytes_per_second(hx_context *context); // read plus written

#endif
