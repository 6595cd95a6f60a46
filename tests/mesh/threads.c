// Set-up gives the same numbers and bits however its loops are cut. Run it with several threads.
#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t entries;
  int32_t *offsets;
  uint64_t digests[3]; // of a seeded b, of A b, and of a few iterations on A x = b
  double removed_source;
} findings;

// Diffusion is zero in runs of elements, which leaves loose pieces and nodes that nothing joins.
static hx_operator *make_operator(hx_context *on, hx_space *space, int64_t elements) {
  const int64_t points = hx_space_points(space);
  hx_vector *k = NULL;
  hx_operator *op = NULL;
  SUCCEEDS(hx_vector_create(on, HX_F64, points, &k));
  for (int64_t i = 0; i < points; i++) ((double *)hx_vector_data(k))[i] = i / (points / elements) % 30 < 20;
  SUCCEEDS(
      hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion_at_points = k, .components = 2}, &op));
  hx_release(k);
  return op;
}

// With no box it is the example's pipe, which is unstructured.
static findings set_up(const char *grain, const hx_box_options *box, int degree) {
  hx_context *on = NULL;
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_vector *vectors[3] = {NULL};
  hx_cg_result result = {0};
  setenv("HEXACT_CPU_GRAIN", grain, 1);
  SUCCEEDS(hx_context_create("cpu", &on));
  SUCCEEDS(box ? hx_mesh_box(on, box, &mesh) : hx_mesh_read(on, EXAMPLE_MESHES "/lagged_pipe.msh", &mesh));
  SUCCEEDS(hx_space_create(mesh, &(hx_space_options){.degree = degree}, &space));
  hx_restriction *r = hx_space_restriction(space);
  findings found = {.entries = hx_restriction_elements(r) * hx_restriction_element_nodes(r)};
  found.offsets = calloc(found.entries, sizeof *found.offsets);
  assert_non_null(found.offsets);
  if (found.offsets) memcpy(found.offsets, hx_restriction_offsets(r), found.entries * sizeof *found.offsets);

  hx_operator *op = make_operator(on, space, hx_restriction_elements(r));
  for (int n = 0; n < 3; n++) SUCCEEDS(hx_vector_create(on, HX_F64, hx_operator_rows(op), &vectors[n]));
  SUCCEEDS(hx_restriction_randomize(r, 1, vectors[0]));
  SUCCEEDS(hx_operator_apply(op, vectors[0], vectors[1]));
  assert_int_equal(hx_cg_solve(&(hx_cg_options){op, .rtol = 1e-12, .max_iterations = 2}, 1, &vectors[0],
                               &vectors[2], &result),
                   HX_NOT_CONVERGED);
  found.removed_source = result.removed_source;
  for (int n = 0; n < 3; n++) SUCCEEDS(hx_restriction_digest(r, vectors[n], &found.digests[n]));
  void *const objects[] = {vectors[0], vectors[1], vectors[2], op, space, mesh, on};
  for (size_t n = 0; n < sizeof objects / sizeof *objects; n++) hx_release(objects[n]);
  return found;
}

static void no_cut_changes_a_number_or_a_bit(void **state) {
  (void)state;
  const hx_box_options boxes[] = {{.cells = {100}},
                                  {{9, 31}, 2, {true, false}, .warp = 0.5},
                                  {{5, 1, 17}, .periodic = {true, true, true}},
                                  {.cells = {4, 5, 6}}};
  for (int n = 0; n <= 4; n++)
    for (int degree = 1; degree <= 3; degree++) {
      const findings whole = set_up("1000000000", n < 4 ? &boxes[n] : NULL, degree),
                     cut = set_up("1", n < 4 ? &boxes[n] : NULL, degree);
      assert_memory_equal(cut.offsets, whole.offsets, whole.entries * sizeof *whole.offsets);
      assert_memory_equal(cut.digests, whole.digests, sizeof whole.digests);
      assert_true(cut.removed_source == whole.removed_source && whole.removed_source != 0);
      free(whole.offsets);
      free(cut.offsets);
    }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_cut_changes_a_number_or_a_bit)};
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
