// Usage: mpiexec -n N test_mpi BACKEND...
// Each result on the ranks has the bits of serial ref, and no failure leaves a rank waiting.
#include "twins.h"

#include <hexact/mpi.h>
#include <stdio.h>

#define EACH_PARTITION(name) for (partition name = IN_RUNS; (name) < PARTITIONS; (name)++)

enum { COMPONENTS = 2 };

static bool *random_mask(int64_t length) {
  bool *mask = zeroed(length, sizeof *mask);
  for (int64_t i = 0; i < length; i++) mask[i] = random_real() > 0.7;
  return mask;
}

static twin_operators masked_helmholtz(const twins *t, hx_precision precision) {
  return twin_helmholtz(t, (hx_helmholtz_options){.diffusion = 1,
                                                  .mass = 2,
                                                  .components = COMPONENTS,
                                                  .mask = random_mask(COMPONENTS * t->share.all_nodes),
                                                  .precision = precision});
}

TEST(every_node_has_one_owner) {
  EACH_PARTITION(kind) {
    const twins t = make_twins(kind);
    assert_int_equal(t.share.all_nodes, hx_space_nodes(t.whole));
    int *owners = zeroed(t.share.all_nodes, sizeof *owners);
    for (int64_t i = 0; i < t.share.owned_nodes; i++) owners[t.node_of[i]]++;
    MPI_Allreduce(MPI_IN_PLACE, owners, (int)t.share.all_nodes, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t i = 0; i < t.share.all_nodes; i++) assert_int_equal(owners[i], 1);
    int64_t end = 0;
    MPI_Scan(&t.share.owned_nodes, &end, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    assert_int_equal(t.share.first_node + t.share.owned_nodes, end);
  }
}

TEST(restrictions_sum_in_the_global_order) {
  EACH_PARTITION(kind) EACH_PRECISION(precision) {
    const twins t = make_twins(kind);
    hx_restriction *whole = hx_space_restriction(t.whole), *part = hx_space_restriction(t.part);
    hx_vector *local = random_vector(precision, COMPONENTS * t.share.all_elements * t.element_nodes);
    hx_vector *shared = random_vector(precision, COMPONENTS * t.share.all_nodes);
    hx_vector *own_local = local_share_of(&t, local), *own_shared = share_of(&t, shared);
    ok(hx_restriction_scatter_add(whole, local, shared));
    on_ranks(hx_restriction_scatter_add(part, own_local, own_shared));
    assert_same(own_shared, share_of(&t, shared));
    ok(hx_restriction_gather_scatter(whole, local));
    on_ranks(hx_restriction_gather_scatter(part, own_local));
    assert_same(own_local, local_share_of(&t, local));

    uint64_t digest = 0, own_digest = 1;
    ok(hx_restriction_randomize(whole, 5, shared));
    on_ranks(hx_restriction_randomize(part, 5, own_shared));
    assert_same(own_shared, share_of(&t, shared));
    ok(hx_restriction_digest(whole, shared, &digest));
    on_ranks(hx_restriction_digest(part, own_shared, &own_digest));
    assert_int_equal(own_digest, digest);

    double dot = 0, own_dot = 1;
    hx_vector *other = random_vector(precision, hx_vector_length(shared));
    ok(hx_step_dot(1, &shared, &other, NULL, (hx_total){.value = &dot}));
    on_ranks(hx_restriction_dot(part, own_shared, share_of(&t, other), &own_dot));
    assert_bits(own_dot, dot);

    const hx_vector *x = geometry_of(t.whole, precision, HX_NODE_COORDINATES);
    hx_vector *own_x = share_of(&t, random_vector(precision, hx_vector_length(x)));
    on_ranks(hx_space_geometry(t.part, HX_NODE_COORDINATES, own_x));
    assert_same(own_x, share_of(&t, x));
  }
}

static void compare_actions(const twins *t, twin_operators op, hx_precision precision) {
  const hx_vector *in = random_vector(precision, hx_operator_rows(op.whole));
  hx_vector *out = random_vector(precision, hx_operator_rows(op.whole)), *own_out = share_of(t, out);
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
    ok(hx_operator_act(op.whole, action, in, out));
    on_ranks(hx_operator_act(op.part, action, share_of(t, in), own_out));
    assert_same(own_out, share_of(t, out));
  }
  ok(hx_operator_diagonal(op.whole, out));
  on_ranks(hx_operator_diagonal(op.part, own_out));
  assert_same(own_out, share_of(t, out));
}

TEST(operators_and_their_sums) {
  EACH_PARTITION(kind) {
    const hx_precision precision = kind == IN_RUNS ? HX_F32 : HX_F64;
    const twins t = make_twins(kind);
    const twin_operators masked = masked_helmholtz(&t, precision);
    const twin_operators flow =
        twin_convection(&t, random_vector(precision, 3 * t.share.all_nodes), COMPONENTS);
    compare_actions(&t, masked, precision);
    compare_actions(&t, flow, precision);
    compare_actions(&t, twin_sum(flow, masked), precision);
  }
}

typedef struct {
  int64_t rows, *starts, *columns;
  double *values;
} matrix;

static matrix assemble(hx_context *on, hx_operator *op) {
  hx_csr *csr = NULL;
  hx_vector *values = NULL;
  on_ranks(hx_csr_create(op, &csr));
  const int64_t rows = hx_csr_rows(keep(csr)), entries = hx_csr_entries(csr);
  const matrix m = {rows, zeroed(rows + 1, sizeof(int64_t)), zeroed(entries, sizeof(int64_t)),
                    zeroed(entries, sizeof(double))};
  on_ranks(hx_vector_borrow(on, HX_F64, entries, HX_HOST, m.values, &values));
  on_ranks(hx_csr_indices(csr, HX_INT64, HX_HOST, m.starts, m.columns));
  on_ranks(hx_csr_values(csr, keep(values)));
  return m;
}

TEST(each_rank_assembles_whole_rows) {
  EACH_PARTITION(kind) {
    const twins t = make_twins(kind);
    const twin_operators op = masked_helmholtz(&t, HX_F64);
    const matrix whole = assemble(context, op.whole), part = assemble(spread, op.part);
    const int64_t owned = t.share.owned_nodes, first = COMPONENTS * t.share.first_node;
    assert_int_equal(part.rows, COMPONENTS * owned);
    int64_t *serial = zeroed(whole.rows, sizeof *serial); // by global index
    for (int64_t r = 0; r < part.rows; r++)
      serial[first + r] = r / owned * t.share.all_nodes + t.node_of[r % owned];
    MPI_Allreduce(MPI_IN_PLACE, serial, (int)whole.rows, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t r = 0; r < part.rows; r++) {
      const int64_t *row = &whole.starts[serial[first + r]];
      assert_int_equal(part.starts[r + 1] - part.starts[r], row[1] - row[0]);
      for (int64_t k = part.starts[r]; k < part.starts[r + 1]; k++) {
        assert_true(k == part.starts[r] || part.columns[k - 1] < part.columns[k]);
        int64_t match = row[0];
        while (match < row[1] && whole.columns[match] != serial[part.columns[k]]) match++;
        assert_true(match < row[1]);
        assert_bits(part.values[k], whole.values[match]);
      }
    }
  }
}

static hx_status apply_back(void *op, int count, hx_vector *const in[], hx_vector *const out[],
                            void *stream) {
  (void)count, (void)stream;
  return hx_operator_apply(op, in[0], out[0]);
}

static void compare_solves(const twins *t, hx_cg_options whole, hx_cg_options part) {
  hx_vector *b = random_vector(HX_F64, COMPONENTS * t->share.all_nodes), *own_b = share_of(t, b);
  hx_vector *x = random_vector(HX_F64, hx_vector_length(b)), *own_x = share_of(t, x);
  hx_cg_result result = {0}, own_result = {0};
  whole.max_iterations = part.max_iterations = 6;
  whole.true_residual = part.true_residual = true;
  fails(hx_cg_solve(&whole, 1, &b, &x, &result), HX_NOT_CONVERGED, "after 6 iterations");
  ends_as(hx_cg_solve(&part, 1, &own_b, &own_x, &own_result), HX_NOT_CONVERGED, "after 6 iterations");
  assert_same(own_x, share_of(t, x));
  assert_memory_equal(&own_result, &result, sizeof result);
}

TEST(solves_with_operators_and_callbacks) {
  EACH_PARTITION(kind) {
    const twins t = make_twins(kind);
    const twin_operators op = masked_helmholtz(&t, HX_F64);
    for (hx_preconditioner m = HX_PRECONDITIONER_NONE; m <= HX_PRECONDITIONER_MULTIGRID; m++)
      compare_solves(&t, (hx_cg_options){op.whole, .preconditioner = m},
                     (hx_cg_options){op.part, .preconditioner = m});
    const twin_operators singular =
        twin_helmholtz(&t, (hx_helmholtz_options){.diffusion = 1, .components = COMPONENTS});
    compare_solves(&t, (hx_cg_options){singular.whole, .preconditioner = HX_PRECONDITIONER_MULTIGRID},
                   (hx_cg_options){singular.part, .preconditioner = HX_PRECONDITIONER_MULTIGRID});
    hx_vector *owned = share_of(&t, vector_of(HX_F64, t.share.all_nodes, NULL));
    for (int64_t i = 0; i < t.share.owned_nodes; i++) set(owned, i, 1);
    compare_solves(&t, (hx_cg_options){.apply = apply_back, .user = op.whole},
                   (hx_cg_options){.apply = apply_back, .user = op.part, .weights = owned});
  }
}

// Diffusion that is zero in the middle layer of elements, which so parts the mesh.
static twin_operators parted_diffusion(const twins *t, bool holds_a_node) {
  const int64_t points = hx_space_points(t->whole);
  hx_vector *k = vector_of(HX_F64, points, NULL);
  for (int64_t i = 0; i < points; i++) set(k, i, 5 * i / points != 2);
  bool *mask = zeroed(COMPONENTS * t->share.all_nodes, sizeof *mask);
  mask[hx_restriction_offsets(hx_space_restriction(t->whole))[0]] = holds_a_node;
  return twin_helmholtz(
      t, (hx_helmholtz_options){.diffusion_at_points = k, .components = COMPONENTS, .mask = mask});
}

TEST(pieces_are_those_of_the_whole_mesh) {
  EACH_PARTITION(kind) {
    const twins t = make_twins(kind);
    twin_operators op = parted_diffusion(&t, false);
    compare_solves(&t, (hx_cg_options){op.whole, .rtol = 1e-9}, (hx_cg_options){op.part, .rtol = 1e-9});
    op = twin_helmholtz(&t, (hx_helmholtz_options){.diffusion = 1, .components = COMPONENTS});
    op = twin_sum(op, op);
    compare_solves(&t, (hx_cg_options){op.whole, .rtol = 1e-9}, (hx_cg_options){op.part, .rtol = 1e-9});

    op = parted_diffusion(&t, true);
    hx_vector *b = vector_of(HX_F64, hx_operator_rows(op.whole), NULL), *x = copy_of(b);
    set(b, hx_restriction_offsets(hx_space_restriction(t.whole))[20 * t.element_nodes - 1], 1);
    hx_vector *own_b = share_of(&t, b), *own_x = share_of(&t, x);
    refused(hx_cg_solve(&(hx_cg_options){op.whole, .rtol = 1e-9}, 1, &b, &x, NULL), "with element 8 ");
    ends_as(hx_cg_solve(&(hx_cg_options){op.part, .rtol = 1e-9}, 1, &own_b, &own_x, NULL), HX_ERROR_ARGUMENT,
            hx_context_message(context));
  }
}

// One changes its units, and the other stalls.
TEST(hard_solves_end_as_on_one_rank) {
  const twins t = make_twins(AT_RANDOM);
  hx_vector *velocity = vector_of(HX_F64, 3 * t.share.all_nodes, NULL);
  ok(hx_vector_fill(velocity, 100));
  const twin_operators ops[] = {
      twin_helmholtz(&t, (hx_helmholtz_options){.mass = 1e-300}),
      twin_sum(twin_helmholtz(&t, (hx_helmholtz_options){1, .mass = 100}), twin_convection(&t, velocity, 1))};
  for (int n = 0; n < COUNT(ops); n++) {
    hx_vector *b = random_vector(HX_F64, t.share.all_nodes), *x = vector_of(HX_F64, t.share.all_nodes, NULL);
    for (int64_t i = 0; n == 0 && i < hx_vector_length(b); i++) set(b, i, 1e-200 * at(b, i));
    hx_vector *own_b = share_of(&t, b), *own_x = share_of(&t, x);
    hx_cg_options options = {ops[n].whole, .rtol = 1e-3, .max_iterations = 1000};
    const hx_status status = n ? HX_NOT_CONVERGED : HX_SUCCESS;
    fails(hx_cg_solve(&options, 1, &b, &x, NULL), status, n ? "stalled" : "");
    options.op = ops[n].part;
    ends_as(hx_cg_solve(&options, 1, &own_b, &own_x, NULL), status, n ? hx_context_message(context) : "");
    assert_true(largest(x) > 0);
    assert_same(own_x, share_of(&t, x));
  }
}

static hx_status give_up_on_the_last(void *user, int64_t iteration, double residual) {
  (void)user, (void)residual;
  return rank == ranks - 1 && iteration == 2 ? HX_ERROR_CALLBACK : HX_SUCCESS;
}

TEST(one_rank_s_failure_ends_the_call_on_all) {
  const twins t = make_twins(AT_RANDOM);
  const bool culprit = rank == ranks - 1;
  char where[32] = "";
  if (ranks > 1) snprintf(where, sizeof where, "on rank %d: ", ranks - 1);
  hx_operator *refused_op = NULL;
  ends_as(hx_operator_helmholtz(t.part, &(hx_helmholtz_options){.mass = !culprit}, &refused_op),
          HX_ERROR_ARGUMENT, "diffusion and mass are both zero");
  assert_non_null(strstr(hx_context_message(spread), where));
  assert_null(refused_op);

  hx_restriction *restriction = NULL;
  const int64_t node = culprit ? -3 : 0, element = rank;
  ends_as(hx_restriction_create(
              spread, &(hx_restriction_options){1, 1, .global_nodes = &node, .global_elements = &element},
              &restriction),
          HX_ERROR_ARGUMENT, "global_nodes[0][0] is -3");

  const twin_operators op = masked_helmholtz(&t, HX_F64);
  hx_vector *b = share_of(&t, random_vector(HX_F64, hx_operator_rows(op.whole)));
  hx_vector *x = share_of(&t, random_vector(HX_F64, hx_operator_rows(op.whole)));
  ends_as(hx_cg_solve(&(hx_cg_options){op.part, .rtol = culprit ? -1 : 1e-9}, 1, &b, &x, NULL),
          HX_ERROR_ARGUMENT, "rtol is -1");
  ends_as(
      hx_cg_solve(&(hx_cg_options){op.part, .monitor = give_up_on_the_last, .rtol = 1e-9}, 1, &b, &x, NULL),
      HX_ERROR_CALLBACK, "the monitor callback returned");

  // A lone apply tells only the neighbours, and leaves no message behind for the next one.
  const hx_status status = hx_operator_apply(op.part, b, culprit ? NULL : x);
  assert_true(culprit ? status == HX_ERROR_ARGUMENT
                      : status == HX_ERROR_COMMUNICATION || status == HX_SUCCESS);
  compare_actions(&t, op, HX_F64);
}

TEST(a_back_end_that_one_rank_lacks_fails_on_all) {
  hx_context *failed = NULL;
  assert_int_equal(hx_context_create_mpi(rank == ranks - 1 ? "absent" : "ref", MPI_COMM_WORLD, &failed),
                   HX_ERROR_BACKEND);
  assert_non_null(strstr(hx_context_message(keep(failed)), "absent"));
}

int main(int argc, char **argv) {
  if (argc < 2 || hx_context_create_mpi("ref", MPI_COMM_WORLD, &spread) != HX_ERROR_ARGUMENT ||
      !strstr(hx_context_message(spread), "call MPI_Init first"))
    return 1;
  hx_release(spread);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  on_ranks(hx_context_create_mpi(argv[1 + rank % (argc - 1)], MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {ENTRY(every_node_has_one_owner),
                                     ENTRY(restrictions_sum_in_the_global_order),
                                     ENTRY(operators_and_their_sums),
                                     ENTRY(each_rank_assembles_whole_rows),
                                     ENTRY(solves_with_operators_and_callbacks),
                                     ENTRY(pieces_are_those_of_the_whole_mesh),
                                     ENTRY(hard_solves_end_as_on_one_rank),
                                     ENTRY(one_rank_s_failure_ends_the_call_on_all),
                                     ENTRY(a_back_end_that_one_rank_lacks_fails_on_all)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  MPI_Finalize();
  hx_release(spread); // a context may outlive MPI
  return failures;
}
