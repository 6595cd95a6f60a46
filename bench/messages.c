// Usage: mpiexec -n RANKS bench_messages NX NY NZ DEGREE [multigrid]
//
// What the busiest rank sends in one iteration of CG on a box, under Jacobi or multigrid, as MPI's profiling
// interface sees it, beside what partial sums would send in one apply, and the largest peak memory of any
// rank. It prints one JSON object.
#include <hexact.h>
#include <hexact/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
  MESSAGES,
  BYTES,
  ROUNDS,
  REDUCTIONS,
  REDUCED_BYTES,
  GATHERS,
  GATHERED_BYTES,
  PARTIAL_SUM_BYTES,
  PEAK_MIB,
  FIGURES
};
static const char *const names[FIGURES] = {"messages",      "bytes",   "rounds",         "reductions",
                                           "reduced_bytes", "gathers", "gathered_bytes", "partial_sum_bytes",
                                           "peak_mib"};
static double figures[FIGURES], share_of_a_call; // what each call counts for
static bool is_sending;                          // a round is the messages that are sent before one wait

static void count(int calls, int bytes, int items, MPI_Datatype type) {
  int size = 0;
  MPI_Type_size(type, &size);
  figures[calls] += share_of_a_call;
  figures[bytes] += share_of_a_call * items * size;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own
int MPI_Isend(const void *buffer, int items, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
  count(MESSAGES, BYTES, items, type);
  if (!is_sending) figures[ROUNDS] += share_of_a_call;
  is_sending = true;
  return PMPI_Isend(buffer, items, type, to, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  is_sending = false;
  return PMPI_Wait(request, status);
}

int MPI_Allgatherv(const void *in, int items, MPI_Datatype in_type, void *out, const int counts[],
                   const int starts[], MPI_Datatype type, MPI_Comm comm) {
  int ranks = 0;
  MPI_Comm_size(comm, &ranks);
  count(GATHERS, GATHERED_BYTES, starts[ranks - 1] + counts[ranks - 1], type);
  return PMPI_Allgatherv(in, items, in_type, out, counts, starts, type, comm);
}

int MPI_Allreduce(const void *in, void *out, int items, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  count(REDUCTIONS, REDUCED_BYTES, items, type);
  return PMPI_Allreduce(in, out, items, type, op, comm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static hx_context *context;

static void check(hx_status status) {
  if (status == HX_SUCCESS || status == HX_NOT_CONVERGED) return;
  fprintf(stderr, "%s\n", hx_context_message(context));
  MPI_Abort(MPI_COMM_WORLD, 2);
}

// The difference between a solve of two iterations and a solve of one. A solve before them does all that is
// done only once.
static void count_an_iteration(hx_space *space, hx_preconditioner preconditioner) {
  hx_operator *op = NULL;
  hx_vector *b = NULL, *x = NULL;
  check(hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mass = 1}, &op));
  check(hx_vector_create(context, HX_F64, hx_space_nodes(space), &b));
  check(hx_vector_create(context, HX_F64, hx_space_nodes(space), &x));
  check(hx_restriction_randomize(hx_space_restriction(space), 1, b));
  for (int solve = 0; solve < 3; solve++) {
    share_of_a_call = solve == 0 ? 0 : solve == 1 ? -1 : 1;
    check(hx_vector_fill(x, 0));
    check(hx_cg_solve(
        &(hx_cg_options){op, .preconditioner = preconditioner, .max_iterations = solve == 2 ? 2 : 1}, 1, &b,
        &x, NULL));
  }
  share_of_a_call = 0;
  hx_release(x);
  hx_release(b);
  hx_release(op);
}

// Partial sums send each node once to each other rank that holds it. A scatter of one 1 a node counts the
// holders.
static void count_partial_sums(hx_restriction *restriction) {
  const int64_t nodes = hx_restriction_length(restriction);
  const int64_t entries = hx_restriction_elements(restriction) * hx_restriction_element_nodes(restriction);
  float *holders = calloc(nodes + entries + 1, sizeof *holders), *firsts = holders + nodes;
  if (!holders) abort();
  for (int64_t i = 0; i < entries; i++) firsts[i] = holders[hx_restriction_offsets(restriction)[i]]++ == 0;
  hx_vector *local = NULL, *shared = NULL;
  check(hx_vector_borrow(context, HX_F32, entries, HX_HOST, firsts, &local));
  check(hx_vector_borrow(context, HX_F32, nodes, HX_HOST, holders, &shared));
  check(hx_restriction_scatter(restriction, local, shared));
  for (int64_t i = 0; i < nodes; i++) figures[PARTIAL_SUM_BYTES] += (double)(holders[i] - 1) * sizeof(double);
  hx_release(shared);
  hx_release(local);
  free(holders);
}

int main(int argc, char **argv) {
  const bool is_multigrid = argc == 6 && strcmp(argv[5], "multigrid") == 0;
  if (argc != 5 && !is_multigrid)
    return fputs("Usage: mpiexec -n RANKS bench_messages NX NY NZ DEGREE [multigrid]\n", stderr), 2;
  MPI_Init(NULL, NULL);
  hx_box_options box = {0};
  for (int d = 0; d < 3; d++) box.cells[d] = strtol(argv[1 + d], NULL, 10);
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  check(hx_context_create_mpi(NULL, MPI_COMM_WORLD, &context));
  check(hx_mesh_box(context, &box, &mesh));
  check(hx_space_create(mesh, &(hx_space_options){(int)strtol(argv[4], NULL, 10), .quadrature = HX_LOBATTO},
                        &space));
  count_an_iteration(space, is_multigrid ? HX_PRECONDITIONER_MULTIGRID : HX_PRECONDITIONER_JACOBI);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  figures[PEAK_MIB] = (double)usage.ru_maxrss / 1024;
  count_partial_sums(hx_space_restriction(space));

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(MPI_IN_PLACE, figures, FIGURES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  for (int n = 0; rank == 0 && n < FIGURES; n++)
    printf("%s\"%s\": %.0f%s", n ? ", " : "{", names[n], figures[n], n + 1 < FIGURES ? "" : "}\n");
  hx_release(space);
  hx_release(mesh);
  hx_release(context);
  return MPI_Finalize();
}
