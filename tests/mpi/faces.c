// Usage: mpiexec -n N test_mpi_faces BACKEND
// A form on the caller's own groups has the serial bits on any partition, also where a rank holds a node of a
// face but not the face, or the two sides of an inner face are on different ranks.
#include "twins.h"

#include <hexact/mpi.h>

static const char text[] = "unknown u\n test v\n"
                           "residual on \"upper\": u * u * v\n"
                           "residual on boundary: u * dot(grad(v), normal) + y * v\n"
                           "residual on \"middle\": u * v\n"
                           "residual on \"middle\", \"patch\" from \"upper\": dot(grad(u), normal) * u * v\n"
                           "fix u on \"patch\": y\n"
                           "integral area on \"middle\": 1\n"
                           "integral flux on \"middle\" from \"upper\": dot(grad(u), normal)";

// The twins have 5 layers of 4 elements. Each face of "middle" is listed from one side, which alternates.
static hx_form *make_form(hx_space *space) {
  hx_share share;
  on_ranks(hx_restriction_get_share(hx_space_restriction(space), &share));
  const char *const names[] = {"upper", "middle", "patch"};
  for (int group = 0; group < COUNT(names); group++) {
    int32_t elements[20], sides[20], count = 0;
    for (int32_t e = 0; e < hx_restriction_elements(hx_space_restriction(space)); e++) {
      const int64_t global = share.global_elements ? share.global_elements[e] : e, layer = global / 4;
      elements[count] = e;
      sides[count] = layer == 2 ? 4 : 5;
      count += group == 0 ? layer >= 2 : group == 1 ? layer == 1 + global % 2 : global == 17;
    }
    on_ranks(hx_space_add_group(space, names[group], count, elements, group && count ? sides : NULL));
  }
  hx_form *form = NULL;
  on_ranks(hx_form_create(space, text, NULL, &form));
  return keep(form);
}

static void assert_share(const twins *t, const hx_vector *part, const hx_vector *whole) {
  assert_true(largest(whole) > 0);
  for (int64_t node = 0; node < t->share.nodes; node++)
    assert_bits(at(part, node), at(whole, t->node_of[node]));
}

static hx_vector *borrowed(hx_context *on, int64_t length) {
  hx_vector *vector = NULL;
  on_ranks(hx_vector_borrow(on, HX_F64, length, HX_HOST, zeroed(length, sizeof(double)), &vector));
  return keep(vector);
}

// The columns have other numbers on ranks, so this compares a checksum of all values' bits.
static uint64_t checksum_of_matrix(hx_context *on, hx_operator *op) {
  hx_csr *csr = NULL;
  on_ranks(hx_csr_create(op, &csr));
  hx_vector *values = borrowed(on, hx_csr_entries(keep(csr)));
  on_ranks(hx_csr_values(csr, values));
  uint64_t sum = 0, bits = 0;
  for (int64_t k = 0; k < hx_csr_entries(csr); k++, sum += bits)
    memcpy(&bits, &(double){at(values, k)}, sizeof bits);
  if (on == spread) MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

TEST(groups_have_the_serial_bits) {
  for (partition kind = IN_RUNS; kind < PARTITIONS; kind++) {
    const twins t = make_twins(kind);
    hx_form *const forms[2] = {make_form(t.whole), make_form(t.part)};
    hx_vector *u[2] = {random_vector(HX_F64, t.share.all_nodes)}, *out[2] = {copy_of(u[0])};
    hx_operator *jacobians[2] = {NULL};
    u[1] = share_of(&t, u[0]);
    out[1] = share_of(&t, out[0]);

    for (int n = 0; n < 2; n++) on_ranks(hx_form_residual(forms[n], u[n], out[n]));
    assert_share(&t, out[1], out[0]);
    for (int n = 0; n < 2; n++) on_ranks(hx_form_linearize(forms[n], u[n], &jacobians[n]));
    for (int n = 0; n < 2; n++) on_ranks(hx_operator_diagonal(keep(jacobians[n]), out[n]));
    assert_share(&t, out[1], out[0]);
    for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
      for (int n = 0; n < 2; n++) on_ranks(hx_operator_act(jacobians[n], action, u[n], out[n]));
      assert_share(&t, out[1], out[0]);
    }
    assert_int_equal(checksum_of_matrix(spread, jacobians[1]), checksum_of_matrix(context, jacobians[0]));

    hx_vector *const results[2] = {borrowed(context, 1), borrowed(spread, 1)};
    for (int is_area = 0; is_area < 2; is_area++) {
      for (int n = 0; n < 2; n++)
        on_ranks(hx_form_evaluate(forms[n], is_area ? "area" : "flux", u[n], results[n]));
      assert_bits(at(results[1], 0), at(results[0], 0));
    }
    assert_near(at(results[1], 0), 1, 0.01);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) return 1;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  on_ranks(hx_context_create_mpi(argv[1], MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {ENTRY(groups_have_the_serial_bits)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(spread);
  MPI_Finalize();
  return failures;
}
