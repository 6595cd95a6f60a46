// Usage: mpiexec -n 3 test_mpi_refusals
// What would give each count of ranks its own answer is refused, and a refusal harms no other rank.
#include "twins.h"

#include <hexact/mpi.h>

enum { P = 4, FACE_NODES = P * P };

// The mass of the side t = 1 of each element, on plain offsets.
static hx_operator *local_face_term(const twins *t, int64_t faces) {
  const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(t->part));
  int32_t *on_faces = zeroed(faces * FACE_NODES, sizeof *on_faces);
  for (int64_t i = 0; i < faces * FACE_NODES; i++)
    on_faces[i] = offsets[(i / FACE_NODES + 1) * t->element_nodes - FACE_NODES + i % FACE_NODES];
  const hx_restriction_options numbering = {faces, FACE_NODES, on_faces, .length = t->share.nodes};
  hx_operator_options options = {
      .factors = local_share_of(t, random_vector(HX_F64, t->share.all_elements * t->element_nodes))};
  hx_operator *op = NULL;
  on_ranks(hx_restriction_create(spread, &numbering, &options.in.restriction));
  keep(options.in.restriction);
  on_ranks(hx_operator_create(spread, &options, &op));
  return keep(op);
}

static void compare_solutions(const twins *t, twin_operators op) {
  hx_vector *b = random_vector(HX_F64, t->share.all_nodes), *own_b = share_of(t, b);
  hx_vector *x = random_vector(HX_F64, t->share.all_nodes), *own_x = share_of(t, x);
  ok(hx_cg_solve(&(hx_cg_options){op.whole, .rtol = 1e-3}, 1, &b, &x, NULL));
  on_ranks(hx_cg_solve(&(hx_cg_options){op.part, .rtol = 1e-3}, 1, &own_b, &own_x, NULL));
  assert_same(own_x, share_of(t, x));
}

static twin_operators unmasked(const twins *t) {
  return twin_helmholtz(t, (hx_helmholtz_options){.diffusion = 1, .mass = 1});
}

TEST(a_local_term_on_shared_nodes_is_refused) {
  const twins t = make_twins(IN_RUNS);
  hx_operator *volume = unmasked(&t).part, *faces = local_face_term(&t, t.elements), *sum = NULL;
  ends_as(hx_operator_sum(spread, 2, (hx_operator *[]){volume, faces}, &sum), HX_ERROR_ARGUMENT,
          "term 1 has plain offsets");
  ends_as(hx_operator_sum(spread, 2, (hx_operator *[]){faces, volume}, &sum), HX_ERROR_ARGUMENT,
          "Build it on the other terms' restriction");
  assert_null(sum);
}

TEST(a_local_term_that_reaches_no_shared_node_is_solved_but_not_assembled) {
  const twins t = make_twins(IN_RUNS);
  twin_operators op = unmasked(&t);
  on_ranks(hx_operator_sum(spread, 2, (hx_operator *[]){local_face_term(&t, 0), op.part}, &op.part));
  keep(op.part);
  compare_solutions(&t, op);
  hx_csr *csr = NULL;
  int64_t none[2];
  ends_as(hx_csr_create(op.part, &csr), HX_ERROR_ARGUMENT, "no global indices");
  ends_as(hx_coo_indices(op.part, 0, 0, HX_INT64, HX_HOST, none, none + 1), HX_ERROR_ARGUMENT,
          "no global indices");
}

TEST(a_face_term_on_the_space_s_restriction_has_the_serial_bits) {
  const twins t = make_twins(AT_RANDOM);
  hx_vector *weights = vector_of(HX_F64, t.share.all_elements * t.element_nodes, NULL);
  for (int64_t i = 0; i < hx_vector_length(weights); i++)
    set(weights, i, i % t.element_nodes >= t.element_nodes - FACE_NODES);
  twin_operators faces = {0};
  ok(hx_operator_create(
      context, &(hx_operator_options){.in.restriction = hx_space_restriction(t.whole), .factors = weights},
      &faces.whole));
  on_ranks(hx_operator_create(spread,
                              &(hx_operator_options){.in.restriction = hx_space_restriction(t.part),
                                                     .factors = local_share_of(&t, weights)},
                              &faces.part));
  compare_solutions(&t, twin_sum(unmasked(&t), (twin_operators){keep(faces.whole), keep(faces.part)}));
}

TEST(masks_that_disagree_are_refused) {
  const twins t = make_twins(AT_RANDOM);
  const int64_t nodes = t.share.nodes;
  bool *mask = zeroed(2 * nodes, sizeof *mask);
  mask[2 * nodes - 1] = rank == ranks - 1; // a copy, in the second component
  assert_true(rank < ranks - 1 || t.share.owned_nodes < nodes);
  const bool *given[] = {mask, rank == ranks - 1 ? mask : NULL};
  const hx_vector *velocity = share_of(&t, random_vector(HX_F64, 3 * t.share.all_nodes));
  const hx_vector *factors =
      local_share_of(&t, random_vector(HX_F64, t.share.all_elements * t.element_nodes));
  const char *const cause = "another rank masks its copy";
  hx_operator *op = NULL;
  for (int n = 0; n < COUNT(given); n++) {
    ends_as(hx_operator_helmholtz(t.part, &(hx_helmholtz_options){1, .components = 2, .mask = given[n]}, &op),
            HX_ERROR_ARGUMENT, cause);
    ends_as(hx_operator_convection(t.part, &(hx_convection_options){velocity, NULL, 2, given[n]}, &op),
            HX_ERROR_ARGUMENT, cause);
    const hx_operator_options own = {{hx_space_restriction(t.part), .components = 2},
                                     .factors = factors,
                                     .shared = true,
                                     .mask = given[n]};
    ends_as(hx_operator_create(spread, &own, &op), HX_ERROR_ARGUMENT, cause);
  }
  assert_null(op);
}

TEST(a_rank_with_nothing_to_mask_need_give_no_mask) {
  const twins t = make_twins(IN_RUNS);
  enum { INNER_NODE = 1 + P + P * P }; // of the first element, which rank 0 holds
  bool *whole = zeroed(t.share.all_nodes, sizeof *whole), *part = zeroed(t.share.nodes, sizeof *part);
  whole[hx_restriction_offsets(hx_space_restriction(t.whole))[INNER_NODE]] = true;
  for (int64_t i = 0; i < t.share.nodes; i++) part[i] = whole[t.node_of[i]];
  twin_operators op = {.whole = helmholtz(t.whole, (hx_helmholtz_options){1, 1, .mask = whole})};
  on_ranks(
      hx_operator_helmholtz(t.part, &(hx_helmholtz_options){1, 1, .mask = rank ? NULL : part}, &op.part));
  keep(op.part);
  compare_solutions(&t, op);
}

// The faces between the ranks are far longer than a message that MPI would send at once.
TEST(a_refusal_leaves_no_long_message_unreceived) {
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_operator *op = NULL;
  hx_vector *u = NULL, *v = NULL, *local = NULL;
  on_ranks(hx_mesh_box(spread, &(hx_box_options){.cells = {9, 9, 9}}, &mesh));
  on_ranks(hx_space_create(keep(mesh), &(hx_space_options){.degree = 7, .quadrature = HX_LOBATTO}, &space));
  on_ranks(hx_operator_helmholtz(keep(space), &(hx_helmholtz_options){.mass = 1, .components = 2}, &op));
  on_ranks(hx_vector_create(spread, HX_F64, hx_operator_rows(keep(op)), &u));
  on_ranks(hx_vector_create(spread, HX_F64, hx_operator_rows(op), &v));
  on_ranks(hx_vector_create(spread, HX_F64, 2 * hx_space_points(space), &local));
  on_ranks(hx_vector_fill(keep(u), 1));
  keep(v), keep(local);
  hx_restriction *restriction = hx_space_restriction(space);
  const bool culprit = rank == 1; // the others' neighbour
  const hx_status expected = culprit ? HX_ERROR_ARGUMENT : HX_ERROR_COMMUNICATION;
  assert_int_equal(hx_operator_apply(op, u, culprit ? NULL : v), expected);
  assert_int_equal(hx_restriction_scatter(restriction, culprit ? NULL : local, v), expected);
  assert_int_equal(hx_restriction_gather_scatter(restriction, culprit ? NULL : local), expected);
  double volumes = 0;
  on_ranks(hx_operator_apply(op, u, v));
  on_ranks(hx_restriction_dot(restriction, u, v, &volumes));
  assert_near(volumes, 2, 1e-13);
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  on_ranks(hx_context_create_mpi("cpu", MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {
      ENTRY(a_local_term_on_shared_nodes_is_refused),
      ENTRY(a_local_term_that_reaches_no_shared_node_is_solved_but_not_assembled),
      ENTRY(a_face_term_on_the_space_s_restriction_has_the_serial_bits),
      ENTRY(masks_that_disagree_are_refused),
      ENTRY(a_rank_with_nothing_to_mask_need_give_no_mask),
      ENTRY(a_refusal_leaves_no_long_message_unreceived)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(spread);
  MPI_Finalize();
  return failures;
}
