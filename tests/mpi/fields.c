// Usage: mpiexec -n N test_mpi_fields BACKEND
// A term with several fields, which no public call makes: a velocity of degree 2 and a pressure of degree 1,
// coupled as for Stokes. It is held to the public operators of its four blocks, and to the serial bits.
#include "core/operator/operator.h"
#include "twins.h"

#include <hexact/mpi.h>

enum { VELOCITY, PRESSURE, FIELDS, MODES = 3, COMPONENTS = 3, ROWS = COMPONENTS * MODES };
static const int components[FIELDS] = {2, 1}, first_row[FIELDS] = {0, 2 * MODES};

typedef struct {
  hx_context *on;
  hx_space *spaces[FIELDS];
  hx_operator *op, *blocks[FIELDS][FIELDS];
  int64_t starts[FIELDS + 1]; // of the fields in a vector
} stokes;

static hx_vector *borrowed(const stokes *s, double *values, int64_t length) {
  hx_vector *vector = NULL;
  ok(hx_vector_borrow(s->on, HX_F64, length, HX_HOST, values, &vector));
  return keep(vector);
}

static hx_vector *whole_of(const stokes *s, double *values) { return borrowed(s, values, s->starts[FIELDS]); }
static hx_vector *field_of(const stokes *s, double *values, int f) {
  return borrowed(s, values + s->starts[f], s->starts[f + 1] - s->starts[f]);
}

// D[row][column] is one of a few planes, or no entry; the pressure does not couple to itself.
static int plane_of(int row, int column) {
  return (row + 2 * column) % 4 == 1 || (row >= first_row[PRESSURE] && column >= first_row[PRESSURE])
             ? -1
             : (3 * row + column) % 5;
}

static hx_operator *make_block(const stokes *s, int out, int in, const hx_vector *factors) {
  int planes[ROWS * ROWS];
  const int rows = components[out] * MODES;
  for (int n = 0; n < rows * components[in] * MODES; n++) // [mode_in][comp_in][mode_out][comp_out]
    planes[n] = plane_of(first_row[out] + n % rows % components[out] * MODES + n % rows / components[out],
                         first_row[in] + n / rows % components[in] * MODES + n / rows / components[in]);
  hx_operator_options options = {.factors = factors, .planes = planes};
  options.in = (hx_side){hx_space_restriction(s->spaces[in]), hx_space_basis(s->spaces[in]),
                         .components = components[in]};
  options.out = (hx_side){hx_space_restriction(s->spaces[out]), hx_space_basis(s->spaces[out]),
                          .components = components[out]};
  hx_operator *op = NULL;
  ok(hx_operator_create(s->on, &options, &op));
  return keep(op);
}

static hx_operator *make_whole(const stokes *s, const hx_vector *factors, const bool *mask) {
  hx_term description = {.precision = HX_F64};
  for (int side = HX_IN; side <= HX_OUT; side++)
    for (int f = 0; f < FIELDS; f++)
      description.side[side].field[description.side[side].count++] =
          (hx_field){hx_space_restriction(s->spaces[f]), hx_space_basis(s->spaces[f]), components[f],
                     .modes = (1 << MODES) - 1};
  hx_call call;
  hx_operator *op = NULL;
  assert_true(hx_begin_together(&call, s->on, __func__));
  hx_term *term = hx_term_make(&description);
  for (int n = 0; n < ROWS * ROWS; n++) term->planes[n] = plane_of(n / ROWS, n % ROWS);
  hx_term_finish(term, 5);
  hx_device_copy(s->on->device, HX_TO_DEVICE, term->factors, hx_vector_data(factors),
                 hx_vector_length(factors) * sizeof(double));
  hx_operator_deliver(hx_operator_adopt(term), mask, &op);
  ok(hx_end(&call));
  return keep(op);
}

// It has several batches on each rank.
static stokes make_stokes(hx_context *on, bool masked) {
  stokes s = {.on = on};
  hx_mesh *mesh = NULL;
  ok(hx_mesh_box(on, &(hx_box_options){.cells = {40, 30}, .warp = 0.5}, &mesh));
  keep(mesh);
  for (int f = 0; f < FIELDS; f++) {
    ok(hx_space_create(mesh, &(hx_space_options){.degree = 2 - f, .points = 4}, &s.spaces[f]));
    s.starts[f + 1] = s.starts[f] + components[f] * hx_space_nodes(keep(s.spaces[f]));
  }
  const int64_t points = hx_space_points(s.spaces[0]);
  double *planes = zeroed(5 * points, sizeof *planes);
  ok(hx_space_geometry(s.spaces[0], HX_COFACTORS, borrowed(&s, planes, 4 * points)));
  ok(hx_space_geometry(s.spaces[0], HX_MEASURE, borrowed(&s, planes + 4 * points, points)));
  const hx_vector *factors = borrowed(&s, planes, 5 * points);
  bool *mask = masked ? zeroed(s.starts[FIELDS], sizeof *mask) : NULL;
  for (int f = 0; mask && f < FIELDS; f++)
    ok(hx_space_mark(s.spaces[f], f ? "xmax" : "ymin", mask + s.starts[f]));
  s.op = make_whole(&s, factors, mask);
  for (int n = 0; n < FIELDS * FIELDS; n++)
    s.blocks[n / FIELDS][n % FIELDS] = make_block(&s, n / FIELDS, n % FIELDS, factors);
  return s;
}

static double *random_fields(const stokes *s, uint64_t seed) {
  double *values = zeroed(s->starts[FIELDS], sizeof *values);
  for (int f = 0; seed && f < FIELDS; f++)
    ok(hx_restriction_randomize(hx_space_restriction(s->spaces[f]), seed + f, field_of(s, values, f)));
  return values;
}

static void assert_close(const stokes *s, const double *got, const double *expected) {
  for (int64_t i = 0; i < s->starts[FIELDS]; i++) assert_near(got[i], expected[i], 1e-15);
}

TEST(it_is_the_sum_of_its_blocks) {
  const stokes s = make_stokes(spread, false);
  double *x = random_fields(&s, 1), *y = random_fields(&s, 0);
  for (int transpose = 0; transpose < 2; transpose++) {
    double *expected = random_fields(&s, 0);
    ok(hx_operator_act(s.op, transpose ? HX_TRANSPOSE : HX_APPLY, whole_of(&s, x), whole_of(&s, y)));
    for (int to = 0; to < FIELDS; to++)
      for (int from = 0; from < FIELDS; from++)
        ok(hx_operator_act(transpose ? s.blocks[from][to] : s.blocks[to][from],
                           transpose ? HX_TRANSPOSE_ADD : HX_ADD, field_of(&s, x, from),
                           field_of(&s, expected, to)));
    assert_true(largest(whole_of(&s, expected)) > 1e-3);
    assert_close(&s, y, expected);
  }
  ok(hx_operator_diagonal(s.op, whole_of(&s, y)));
  for (int f = 0; f < FIELDS; f++) ok(hx_operator_diagonal(s.blocks[f][f], field_of(&s, x, f)));
  assert_close(&s, y, x);
}

// The owned entries of every rank, in the order of the global indices. The rest of `values` is left out.
static double *owned_entries(const stokes *s, const double *values, int64_t *first) {
  int64_t all = 0, next = 0;
  hx_share shares[FIELDS];
  for (int f = 0; f < FIELDS; f++) {
    ok(hx_restriction_get_share(hx_space_restriction(s->spaces[f]), &shares[f]));
    all += components[f] * shares[f].all_nodes;
    next += components[f] * shares[f].first_node;
  }
  double *entries = zeroed(all + 1, sizeof *entries);
  *first = next;
  for (int f = 0; f < FIELDS; f++)
    for (int64_t i = 0; i < components[f] * shares[f].nodes; i++)
      if (i % shares[f].nodes < shares[f].owned_nodes) entries[next++] = values[s->starts[f] + i];
  if (s->on == spread) MPI_Allreduce(MPI_IN_PLACE, entries, (int)all, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return entries;
}

TEST(its_csr_matrix_acts_as_it_does) {
  for (int serial = 0; serial < 2; serial++) {
    const stokes s = make_stokes(serial ? context : spread, true);
    double *x = random_fields(&s, 1), *y = random_fields(&s, 0);
    hx_csr *csr = NULL;
    ok(hx_operator_apply(s.op, whole_of(&s, x), whole_of(&s, y)));
    ok(hx_csr_create(s.op, &csr));
    const int64_t rows = hx_csr_rows(keep(csr)), entries = hx_csr_entries(csr);
    int64_t *starts = zeroed(rows + 1, sizeof *starts), *columns = zeroed(entries, sizeof *columns),
            first = 0;
    double *values = zeroed(entries, sizeof *values);
    ok(hx_csr_indices(csr, HX_INT64, HX_HOST, starts, columns));
    ok(hx_csr_values(csr, borrowed(&s, values, entries)));
    const double *all_x = owned_entries(&s, x, &first), *all_y = owned_entries(&s, y, &first);
    for (int64_t row = 0; row < rows; row++) {
      double sum = 0;
      for (int64_t k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * all_x[columns[k]];
      assert_near(sum, all_y[first + row], 1e-15);
    }
  }
}

TEST(its_element_matrices_act_as_it_does) {
  const stokes s = make_stokes(context, false);
  const int64_t elements = hx_operator_elements(s.op), entries = hx_coo_entries(s.op, 0, elements);
  double *x = random_fields(&s, 1), *y = random_fields(&s, 0), *sums = random_fields(&s, 0);
  double *values = zeroed(entries, sizeof *values);
  int64_t *rows = zeroed(entries, sizeof *rows), *columns = zeroed(entries, sizeof *columns);
  ok(hx_operator_apply(s.op, whole_of(&s, x), whole_of(&s, y)));
  ok(hx_coo_values(s.op, 0, elements, borrowed(&s, values, entries)));
  ok(hx_coo_indices(s.op, 0, elements, HX_INT64, HX_HOST, rows, columns));
  for (int64_t k = 0; k < entries; k++) sums[rows[k]] += values[k] * x[columns[k]];
  assert_close(&s, sums, y);
}

TEST(it_has_the_serial_bits) {
  const stokes twin[2] = {make_stokes(context, true), make_stokes(spread, true)};
  for (hx_action action = HX_APPLY; action <= HX_TRANSPOSE_ADD; action++) {
    uint64_t digests[2][FIELDS];
    for (int n = 0; n < 2; n++) {
      const stokes *s = &twin[n];
      double *y = random_fields(s, 7);
      ok(hx_operator_act(s->op, action, whole_of(s, random_fields(s, 1)), whole_of(s, y)));
      for (int f = 0; f < FIELDS; f++)
        ok(hx_restriction_digest(hx_space_restriction(s->spaces[f]), field_of(s, y, f), &digests[n][f]));
    }
    assert_memory_equal(digests[0], digests[1], sizeof *digests);
  }
}

// A few iterations are enough, since each depends on every dot.
TEST(its_solvers_have_the_serial_bits) {
  const stokes twin[2] = {make_stokes(context, true), make_stokes(spread, true)};
  for (hx_method method = HX_CG_OR_GMRES; method <= HX_GMRES; method++) {
    uint64_t digests[2][FIELDS];
    hx_solver_result results[2];
    for (int n = 0; n < 2; n++) {
      const stokes *s = &twin[n];
      double *x = random_fields(s, 7);
      hx_solver *solver = NULL;
      ok(hx_solver_create(s->op, &(hx_solver_options){method, .max_iterations = 7, .restart = 3}, &solver));
      assert_true(hx_solver_solve(keep(solver), whole_of(s, random_fields(s, 1)), whole_of(s, x),
                                  &results[n]) >= HX_NOT_CONVERGED);
      for (int f = 0; f < FIELDS; f++)
        ok(hx_restriction_digest(hx_space_restriction(s->spaces[f]), field_of(s, x, f), &digests[n][f]));
    }
    assert_true(results[0].iterations > 0);
    assert_memory_equal(&results[0], &results[1], sizeof *results);
    assert_memory_equal(digests[0], digests[1], sizeof *digests);
  }
}

int main(int argc, char **argv) {
  if (argc != 2) return 1;
  MPI_Init(NULL, NULL);
  on_ranks(hx_context_create_mpi(argv[1], MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {ENTRY(it_is_the_sum_of_its_blocks),
                                     ENTRY(its_csr_matrix_acts_as_it_does),
                                     ENTRY(its_element_matrices_act_as_it_does),
                                     ENTRY(it_has_the_serial_bits), ENTRY(its_solvers_have_the_serial_bits)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(spread);
  MPI_Finalize();
  return failures;
}
