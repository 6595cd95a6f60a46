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
  bool has_cg;    // whether it is an operator, whose iteration of CG is timed too
  bool diffusion; // or else mass, for such an operator
  hx_quadrature quadrature;
  bool has_few_points; // degree + 1 along an axis, whatever the quadrature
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
  hx_restriction *nodes; // of in and out, if they hold shared nodes
  hx_form *form;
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

// bench_data.c
enum { FIELD_SEED = 1, OTHER_SEED = 2 };
void *hold(bench_case *c, void *object); // hands it to the case
void release_case(bench_case *c);
hx_vector *owned_vector(bench_case *c, int64_t length);
hx_vector *random_field(bench_case *c, int components, int64_t element_nodes,
                        uint64_t seed); // [component][element][node]
double power(double base, int exponent);
int64_t nearest_count(double value);

// A nearly cubic box whose prod_d (cells_d per_cell + extra) is close to `target`.
hx_box_options box_near(double target, int dimension, int per_cell, int extra);

// Makes the space, and returns the count of its mesh's nodes. Sizes count shared nodes once if `shared`.
double make_space(bench_case *c, bool shared);

// Test data for `in`, and room for `out`, on shared nodes. The entries to move start with those two.
void make_shared_vectors(bench_case *c, hx_restriction *nodes);

// bench_solids.c
void set_up_elasticity(bench_case *c);
void set_up_neo_residual(bench_case *c);
void set_up_neo_jacobian(bench_case *c);

// bench_dense.c
hx_operator *dense_diffusion(const bench_case *c);
void set_up_tetrahedra(bench_case *c);

// bench_timing.c: medians of wall-clock time, with the device idle before and after.
double time_call(bench_case *c, bench_call *call); // seconds a call, once it is warm
double time_cg_iteration(bench_case *c, double apply_seconds);
double copy_bytes_per_second(hx_context *context); // read plus written

#endif
