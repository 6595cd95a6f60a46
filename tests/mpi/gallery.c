// Seeded random forms, and the two of the gallery that need a program, have the serial bits on any ranks.
#include "conformance/random_form.h"
#include "twins.h"

#include <hexact/mpi.h>
#include <stdio.h>

enum { MOST_DIGESTS = 32 };

typedef struct {
  hx_context *on;
  hx_form *form;
  hx_share share;
  int64_t elements;
  uint64_t digests[MOST_DIGESTS];
  int count;
} run;

static hx_vector *blank(const run *r, hx_precision precision, int64_t length) {
  hx_vector *vector = NULL;
  ok(hx_vector_create(r->on, precision, length, &vector));
  return keep(vector);
}

static hx_vector *view_of(hx_vector *whole, const hx_form_item *item) {
  hx_vector *view = NULL;
  ok(hx_vector_view(whole, item->start, item->length, &view));
  return keep(view);
}

static hx_form_item item_of(const run *r, int index) {
  hx_form_item item;
  ok(hx_form_get_item(r->form, index, &item));
  return item;
}

// The place, in the whole mesh's array, of entry i of an item at points or per element.
static int64_t whole_index(const run *r, const hx_form_item *item, int64_t i) {
  const int64_t size = item->length / ((int64_t)item->extents[0] * item->extents[1] * r->elements);
  const int64_t e = i / size % r->elements, component = i / size / r->elements;
  const int64_t global = r->share.global_elements ? r->share.global_elements[e] : e;
  return (component * r->share.all_elements + global) * size + i % size;
}

static void randomize(const run *r, const hx_form_item *item, uint64_t seed, hx_vector *values) {
  if (item->kind == HX_FORM_UNKNOWN || item->kind == HX_FORM_NODAL_FIELD)
    ok(hx_restriction_randomize(hx_space_restriction(item->space), seed, values));
  else
    for (int64_t i = 0; i < item->length; i++) set(values, i, (double)(whole_index(r, item, i) % 29) / 1024);
}

static void note(run *r, const hx_form_item *item, const hx_vector *values) {
  assert_true(r->count < MOST_DIGESTS);
  uint64_t *digest = &r->digests[r->count++];
  if (item->kind == HX_FORM_GLOBAL_RESULT) {
    assert_true(isfinite(largest(values)));
    ok(hx_vector_digest(values, 1, item->length, digest));
  } else if (item->kind == HX_FORM_POINT_RESULT) {
    for (int64_t i = 0; i < item->length; i++) {
      uint64_t bits = 0;
      memcpy(&bits, &(double){at(values, i)}, sizeof bits);
      *digest += (bits ^ bits >> 32) * (2 * (uint64_t)whole_index(r, item, i) + 1);
    }
    if (r->on == spread) MPI_Allreduce(MPI_IN_PLACE, digest, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  } else {
    ok(hx_restriction_digest(hx_space_restriction(item->space), values, digest));
  }
}

// "left" is the first two of each row of four cells, and "cut" the inner faces where it ends.
static void add_groups(const run *r, hx_space *space) {
  int32_t *left = zeroed(r->elements, sizeof *left), *cut = zeroed(r->elements, sizeof *cut);
  int32_t *sides = zeroed(r->elements, sizeof *sides), cells = 0, faces = 0;
  for (int32_t e = 0; e < r->elements; e++) {
    const int64_t column = (r->share.global_elements ? r->share.global_elements[e] : e) % 4;
    if (column < 2) left[cells++] = e;
    if (column == 2) cut[faces++] = e; // by their side 0
  }
  ok(hx_space_add_group(space, "left", cells, left, NULL));
  ok(hx_space_add_group(space, "cut", faces, cut, sides));
}

// With `mixed`, p and q are of one degree less.
static run set_up(hx_context *on, const char *text, int dimension, bool mixed, hx_precision precision) {
  hx_mesh *mesh = NULL;
  hx_space *high = NULL, *low = NULL;
  const hx_box_options box = {{4, dimension > 1 ? 3 : 0, dimension > 2 ? 2 : 0}, .order = 2, .warp = 0.5};
  ok(hx_mesh_box(on, &box, &mesh));
  ok(hx_space_create(keep(mesh), &(hx_space_options){.degree = 2, .points = 3}, &high));
  ok(hx_space_create(mesh, &(hx_space_options){.degree = 1, .points = 3}, &low));
  const hx_form_options options = {precision, mixed ? 2 : 0, (const char *[]){"p", "q"},
                                   (hx_space *[]){low, low}};
  run r = {on, .elements = hx_restriction_elements(hx_space_restriction(keep(low)))};
  ok(hx_restriction_get_share(hx_space_restriction(keep(high)), &r.share));
  add_groups(&r, high);
  ok(hx_form_create(high, text, &options, &r.form));
  keep(r.form);
  return r;
}

static void exercise(run *r, hx_precision precision) {
  enum { U, DU, START, RESIDUAL, ACTION, TRANSPOSE, DIAGONAL, VECTORS };
  hx_vector *v[VECTORS];
  for (int k = 0; k < VECTORS; k++) v[k] = blank(r, precision, hx_form_length(r->form, NULL));
  for (int n = 0; n < hx_form_items(r->form); n++) {
    const hx_form_item item = item_of(r, n);
    for (int k = U; k <= DU && item.kind == HX_FORM_UNKNOWN; k++)
      randomize(r, &item, 2 * n + k, view_of(v[k], &item));
    if (item.kind < HX_FORM_NODAL_FIELD || item.kind > HX_FORM_ELEMENT_FIELD) continue;
    hx_vector *field = blank(r, precision, item.length);
    randomize(r, &item, 99, field);
    ok(hx_form_bind(r->form, item.name, field));
  }

  hx_operator *jacobian = NULL;
  ok(hx_form_start(r->form, v[START]));
  ok(hx_form_residual(r->form, v[U], v[RESIDUAL]));
  ok(hx_form_linearize(r->form, v[U], &jacobian));
  ok(hx_operator_apply(keep(jacobian), v[DU], v[ACTION]));
  ok(hx_operator_act(jacobian, HX_TRANSPOSE, v[DU], v[TRANSPOSE]));
  ok(hx_operator_diagonal(jacobian, v[DIAGONAL]));
  for (int n = 0; n < hx_form_items(r->form); n++) {
    const hx_form_item item = item_of(r, n);
    for (int k = START; k < VECTORS && item.kind == HX_FORM_UNKNOWN; k++)
      note(r, &item, view_of(v[k], &item));
    if (item.kind < HX_FORM_GLOBAL_RESULT) continue;
    hx_vector *result = blank(r, precision, item.length);
    ok(hx_form_evaluate(r->form, item.name, v[U], result));
    note(r, &item, result);
  }
}

static void assert_serial(const char *text, int dimension, bool mixed, hx_precision precision) {
  run twin[2];
  for (int n = 0; n < 2; n++) {
    twin[n] = set_up(n ? spread : context, text, dimension, mixed, precision);
    exercise(&twin[n], precision);
  }
  assert_true(twin[0].count > 0);
  assert_memory_equal(twin[0].digests, twin[1].digests, sizeof twin->digests);
}

TEST(random_forms) {
  for (int seed = 0; seed < 6; seed++)
    assert_serial(make_random_form(seed, true).text, 1 + seed % 3, seed >= 3, seed % 2 ? HX_F32 : HX_F64);
}

TEST(two_spaces_on_places_that_share_nodes) {
  for (int dimension = 2; dimension <= 3; dimension++)
    assert_serial("unknown u[dim]\n unknown p\n test v[dim]\n test q\n"
                  "residual on \"ymax\": sin(p) * dot(normal, v) + dot(grad(p), u) * q\n"
                  "residual on \"cut\" from \"left\": p * dot(grad(u) * normal, grad(q))\n"
                  "residual on \"cut\", \"xmin\": p^2 * (q + v[0])\n"
                  "residual on boundary: exp(p) * q + dot(u, v)\n"
                  "residual on \"left\": p * div(v) + q * div(u)\n"
                  "fix p on \"xmax\": y\n fix u[0] on \"ymin\": x\n start p: x * y\n"
                  "integral jump on \"cut\" from \"left\": grad(p)\n nodes slope: grad(p)\n nodes p: div(u)",
                  dimension, true, dimension == 2 ? HX_F64 : HX_F32);
}

TEST(elementary_functions) {
  EACH_PRECISION(precision)
  assert_serial("unknown u\n test v\n a = 1 + u\n"
                "f = [[exp(a), expm1(a), log(a), log1p(a), pow(a, x)],\n"
                "     [sin(a), cos(a), tan(a), tanh(a), atan2(a, y)]]\n"
                "residual: inner(f, f) * v\n points f: f\n integral total: f",
                2, false, precision);
}

static const char *read_form(const char *path) {
  enum { LONGEST = 4096 };
  char *text = zeroed(LONGEST, 1);
  FILE *file = fopen(path, "r");
  if (file) {
    assert_in_range(fread(text, 1, LONGEST, file), 1, LONGEST - 1);
    fclose(file);
  }
  assert_true(*text);
  return text;
}

TEST(the_gallery) {
  assert_serial(read_form(GALLERY "/stokes.form"), 2, true, HX_F64);
  assert_serial(read_form(GALLERY "/plasticity.form"), 2, false, HX_F64);
}

int main(void) {
  MPI_Init(NULL, NULL);
  on_ranks(hx_context_create_mpi("cpu", MPI_COMM_WORLD, &spread));
  const struct CMUnitTest tests[] = {ENTRY(random_forms), ENTRY(two_spaces_on_places_that_share_nodes),
                                     ENTRY(elementary_functions), ENTRY(the_gallery)};
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(spread);
  MPI_Finalize();
  return failures;
}
