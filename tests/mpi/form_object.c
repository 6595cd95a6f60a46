// Usage: mpiexec -n N test_mpi_form_object BACKEND
// A form on any partition has the serial bits in its residual, Jacobian, values and results.
#include "core/form_support.h"
#include "twins.h"

#include <hexact/mpi.h>

static const char text[] =
    "unknown u[2]\nunknown p\ntest v[2]\ntest q\nfield c\nparam a = 9\n"
    "residual: inner(grad(u), grad(v)) + c * p * dot(u, v) + u[0] * q + sqrt(a - z) * q\n"
    "residual on \"top\": p^2 * dot(grad(u) * normal, v)\n"
    "residual on \"few\": exp(p) * q\n"
    "start p: y\nfix u[1] on boundary: c * z\n"
    "integral flux on \"top\": grad(u) * normal\nminimum least on \"few\": u\n"
    "nodes first: x * p\nnodes mean: grad(p) * where(inside(\"few\"), 2, 1)\n";

// "few" is two cells, and "top" the upper sides of the last two, so some ranks hold neither.
static hx_form *make_form(hx_space *space, int64_t elements, const int64_t *numbers, hx_vector *c) {
  int32_t cells[2][2], count[2] = {0};
  for (int32_t e = 0; e < elements; e++) {
    const int64_t number = numbers ? numbers[e] : e;
    if (number == 5 || number == 10) cells[0][count[0]++] = e;
    if (number >= 18) cells[1][count[1]++] = e;
  }
  hx_form *form = NULL;
  on_ranks(hx_space_add_group(space, "few", count[0], cells[0], NULL));
  on_ranks(hx_space_add_group(space, "top", count[1], cells[1], (int32_t[]){5, 5}));
  if (numbers && ranks > 1)
    ends_as(hx_form_create(space, rank ? text : "", NULL, &form), HX_ERROR_ARGUMENT,
            "not the same on every rank");
  on_ranks(hx_form_create(space, text, NULL, &form));
  on_ranks(hx_form_bind(keep(form), "c", c));
  return form;
}

static hx_vector *room_for(int64_t length) {
  hx_vector *vector = NULL;
  on_ranks(hx_vector_borrow(spread, HX_F64, length, HX_HOST, zeroed(length, sizeof(double)), &vector));
  return keep(vector);
}

// The entries, and the sum of the values, which no numbering changes.
static void assert_same_csr(hx_operator *whole, hx_operator *part) {
  hx_csr *csr[2] = {NULL};
  ok(hx_csr_create(whole, &csr[0]));
  on_ranks(hx_csr_create(part, &csr[1]));
  hx_vector *values[] = {vector_of(HX_F64, hx_csr_entries(keep(csr[0])), NULL),
                         room_for(hx_csr_entries(keep(csr[1])))};
  hx_sum sums[2] = {0}, total = {0}, *all = zeroed(ranks, sizeof *all);
  for (int n = 0; n < 2; n++) {
    on_ranks(hx_csr_values(csr[n], values[n]));
    ok(hx_sum_add(&sums[n], hx_vector_length(values[n]), hx_vector_data(values[n])));
  }
  int64_t entries = hx_csr_entries(csr[1]);
  MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allgather(&sums[1], sizeof *all, MPI_BYTE, all, sizeof *all, MPI_BYTE, MPI_COMM_WORLD);
  for (int r = 0; r < ranks; r++) ok(hx_sum_merge(&total, &all[r]));
  assert_int_equal(entries, hx_csr_entries(csr[0]));
  assert_memory_equal(&total, &sums[0], sizeof total);
}

static void assert_same_jacobian(const twins *t, hx_form *whole, hx_form *part, const hx_vector *u) {
  hx_operator *serial = jacobian_of(whole, u), *shared = NULL;
  hx_vector *x = random_vector(HX_F64, hx_vector_length(u)), *out = share_of(t, u);
  on_ranks(hx_form_linearize(part, share_of(t, u), &shared));
  keep(shared);
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE; action += HX_TRANSPOSE) {
    on_ranks(hx_operator_act(shared, action, share_of(t, x), out));
    assert_same(out, share_of(t, act(serial, action, x)));
  }
  ok(hx_operator_diagonal(serial, x));
  on_ranks(hx_operator_diagonal(shared, out));
  assert_same(out, share_of(t, x));
  assert_same_csr(serial, shared);
}

static void assert_serial_bits(partition kind) {
  const twins t = make_twins(kind);
  hx_vector *c = random_vector(HX_F64, t.share.all_nodes), *u = random_vector(HX_F64, 3 * t.share.all_nodes);
  hx_form *whole = make_form(t.whole, t.share.all_elements, NULL, c);
  hx_form *part = make_form(t.part, t.elements, t.share.global_elements, share_of(&t, c));
  hx_vector *own = share_of(&t, u), *out = share_of(&t, u), *start = copy_of(u);
  ends_as(hx_form_residual(part, rank == 0 ? NULL : own, out), HX_ERROR_ARGUMENT, "u is NULL");
  on_ranks(hx_form_residual(part, own, out));
  assert_same(out, share_of(&t, residual_of(whole, u)));
  ok(hx_form_start(whole, start));
  on_ranks(hx_form_start(part, out));
  assert_same(out, share_of(&t, start));
  const char *const names[] = {"flux", "least", "first", "mean"};
  for (int n = 0; n < COUNT(names); n++) {
    hx_vector *got = room_for(hx_form_length(part, names[n])), *expected = result_of(whole, names[n], u);
    on_ranks(hx_form_evaluate(part, names[n], own, got));
    assert_same(got, n < 2 ? expected : share_of(&t, expected));
  }
  assert_same_jacobian(&t, whole, part, u);
  ok(hx_form_set(whole, "a", 1, &(double){0.7}));
  on_ranks(hx_form_set(part, "a", 1, &(double){0.7}));
  fails(hx_form_check_finite(whole, NULL, u), HX_NOT_FINITE, "sqrt(a - z)");
  ends_as(hx_form_check_finite(part, NULL, own), HX_NOT_FINITE, hx_context_message(context));
}

TEST(every_partition_gives_the_serial_bits) {
  for (partition kind = IN_RUNS; kind < PARTITIONS; kind++) assert_serial_bits(kind);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct CMUnitTest tests[] = {ENTRY(every_partition_gives_the_serial_bits)};
  if (argc != 2 || hx_context_create_mpi(argv[1], MPI_COMM_WORLD, &spread) != HX_SUCCESS ||
      cmocka_run_group_tests(tests, NULL, NULL))
    MPI_Abort(MPI_COMM_WORLD, 1);
  hx_release(spread);
  return MPI_Finalize();
}
