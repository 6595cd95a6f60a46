// Forms: seeded random ones, the gallery of examples/forms, single programs under every strategy, and the
// elementary functions. A native back end compiles each program of a form, so the early shapes ask for few.
#include "cases.h"
#include "random_form.h"

#include <math.h>
#include <string.h>

// The sides of draw_space's grid and two halves of its cells, under the names that the gallery uses.
static void add_groups(trial *t, hx_space *space) {
  enum { XMIN, XMAX, YMIN, YMAX, EVEN, ODD };
  static const struct {
    const char *name;
    int part;
  } groups[] = {{"xmin", XMIN}, {"xmax", XMAX}, {"ymin", YMIN},  {"ymax", YMAX},
                {"bore", XMIN}, {"skin", YMAX}, {"steel", EVEN}, {"wool", ODD}};
  const int32_t all = (int32_t)hx_restriction_elements(hx_space_restriction(space));
  int32_t *elements = scratch(t, all, sizeof *elements), *sides = scratch(t, all, sizeof *sides);
  for (int g = 0; g < COUNT(groups); g++) {
    const int part = groups[g].part;
    int64_t count = 0;
    for (int32_t e = 0; e < all; e++) {
      const bool is_in[] = {[XMIN] = e % 3 == 0, [XMAX] = e % 3 == 2 || e == all - 1,
                            [YMIN] = e < 3,      [YMAX] = e + 3 >= all,
                            [EVEN] = e % 2 == 0, [ODD] = e % 2 == 1};
      if (!is_in[part]) continue;
      elements[count] = e;
      sides[count++] = part;
    }
    must(t, hx_space_add_group(space, groups[g].name, count, elements, part < EVEN ? sides : NULL));
  }
}

static hx_form *make_form(trial *t, hx_space *space, const char *text) {
  hx_form *form = NULL;
  must(t, hx_form_create(space, text, &(hx_form_options){.precision = t->precision}, &form));
  return own(t, form);
}

// The variant's data, small enough for a strain.
static hx_vector *small_input(trial *t, const char *name, int64_t length) {
  double *values = draw_values(t, name, length, t->variant.data);
  for (int64_t i = 0; i < length; i++) values[i] /= 64;
  return place(t, name, length, values, (placement){t->precision, .staged = t->variant.staged});
}

// The residual and the Jacobian's action; and with `everything`, its transpose and diagonal, and the results.
static void run_form(trial *t, hx_form *form, bool everything) {
  hx_form_item *items = scratch(t, hx_form_items(form), sizeof *items), *end = items + hx_form_items(form);
  for (hx_form_item *item = items; item < end; item++) {
    must(t, hx_form_get_item(form, (int)(item - items), item));
    if (item->kind >= HX_FORM_NODAL_FIELD && item->kind <= HX_FORM_ELEMENT_FIELD)
      must(t, hx_form_bind(form, item->name, small_input(t, item->name, item->length)));
  }
  const int64_t length = hx_form_length(form, NULL);
  hx_vector *u = small_input(t, "u", length), *du = input(t, "du", length);
  must(t, hx_form_residual(form, u, output(t, "residual", length)));
  hx_operator *jacobian = NULL;
  must(t, hx_form_linearize(form, u, &jacobian));
  must(t, hx_operator_apply(own(t, jacobian), du, output(t, "J du", length)));
  if (!everything) return;

  must(t, hx_operator_set_state(jacobian, small_input(t, "next u", length)));
  must(t, hx_operator_act(jacobian, HX_TRANSPOSE_ADD, du, output(t, "J' du", length)));
  must(t, hx_operator_diagonal(jacobian, output(t, "diagonal", length)));
  must(t, hx_form_start(form, output(t, "start", length)));
  for (const hx_form_item *item = items; item < end; item++)
    if (item->kind >= HX_FORM_GLOBAL_RESULT)
      must(t, hx_form_evaluate(form, item->name, u, output(t, item->name, item->length)));
}

// Shapes 0 and 1 take the first degree in 3D and the second in 2D.
void random_form_case(trial *t) {
  const int d = 3 - t->shape % 3, P = 2 + t->shape % 5;
  const space_shape shape = {
      {d, P, .points = P + of_shape(t, "more points", 0, 1)}, .order = 1 + t->shape / 2 % 2, .components = 1};
  hx_space *space = draw_space(t, &shape, 8);
  describe(t, ", form %llu", (unsigned long long)t->shape_seed);
  run_form(t, make_form(t, space, make_random_form(t->shape_seed, true).text), t->shape != 1);
}

// The list has an odd length, so its second round takes each form in the other precision.
void gallery_case(trial *t) {
  static const struct {
    const char *name, *text;
  } gallery[] = {
#include "gallery.inc"
  };
  if (t->variant.elements == 0) return; // an empty group is an error
  const int index = t->shape % COUNT(gallery), round = t->shape / COUNT(gallery);
  const int d = strcmp(gallery[index].name, "neo_hookean") == 0 ? 3 : 2, P = 3 + round / 2;
  hx_space *space = draw_space(t, &(space_shape){{d, P, .points = P + 1}, .order = 2, .components = 1}, 8);
  describe(t, ", %s", gallery[index].name);
  add_groups(t, space);
  run_form(t, make_form(t, space, gallery[index].text), round > 0);
}

#define SOLID "unknown u[dim]\n test v[dim]\n F = I + grad(u)\n"
#define MIXED "unknown u[dim]\n unknown p\n test v[dim]\n test q\n"

// Each has one program: its result r, or else its residual. With fewer points than nodes, the gradient is
// direct.
static const struct {
  hx_lagrange_options basis;
  int order;
  const char *text;
} programs[] = {
    {{3, 3, .points = 4}, 1, SOLID "residual: inner(F - transpose(inv(F)), grad(v)) + dot(u, v)"},
    {{2, 4, .points = 5}, 1, "unknown u[2]\n integral r: u * x"},
    {{3, 4, .points = 3}, 2, MIXED "residual: inner(grad(u), grad(v)) - p * div(v) + q * u[0]"},
    {{3, 3, .points = 3, .quadrature = HX_LOBATTO},
     1,
     SOLID "residual on \"xmax\": dot(F * normal, v) + dot(grad(v) * normal, u)"},
    {{3, 4, .points = 4, .quadrature = HX_LOBATTO}, 1, "unknown u[5]\n energy: inner(grad(u), grad(u))"},
    {{3, 2, .points = 3}, 2, SOLID "maximum r on \"ymin\": F * normal"},
    {{2, 5, .points = 3}, 1, MIXED "residual on boundary: dot(grad(p), v) + dot(u, grad(q))"},
    {{3, 2, .points = 9}, 2, "unknown u\n integral r: 1"},
    {{1, 6, .points = 8}, 1, MIXED "residual: p * div(v) + div(u) * q * x"},
    {{3, 5, .points = 5}, 1, SOLID "minimum r: F"},
    {{2, 3, .points = 4}, 2, SOLID "points r: F * position"},
    {{1, 3, .points = 3}, 1, MIXED "residual on boundary: p * div(v) + div(u) * q"},
    {{3, 7, .points = 7}, 2, SOLID "residual: log(det(F)) * inner(inv(F), grad(v))"}};

// The list has an odd length, so its second round takes each program in the other precision.
void program_case(trial *t) {
  if (t->variant.elements == 0) return; // an empty group is an error
  const int index = t->shape % COUNT(programs);
  hx_space *space =
      draw_space(t, &(space_shape){programs[index].basis, programs[index].order, .components = 1}, 4);
  describe(t, ", program %d", index);
  if (programs[index].basis.dimension > 1) add_groups(t, space);
  hx_form *form = make_form(t, space, programs[index].text);
  hx_vector *u = small_input(t, "u", hx_form_length(form, NULL));
  pin_strategy(t);
  if (hx_form_length(form, "r") > 0)
    must(t, hx_form_evaluate(form, "r", u, output(t, "r", hx_form_length(form, "r"))));
  else must(t, hx_form_residual(form, u, output(t, "residual", hx_vector_length(u))));
  note_strategy(t);
}

// Half of the arguments are the variant's data, and half lie in many binades.
static hx_vector *arguments(trial *t, const char *name, int64_t length) {
  double *values = draw_values(t, name, length, t->variant.data);
  const double *wide = draw_values(t, name, length, DATA_WIDE);
  for (int64_t i = 0; i < length; i++)
    if (i / 4 % 2 && isfinite(values[i])) values[i] = wide[i];
  return place(t, name, length, values, (placement){t->precision, .staged = t->variant.staged});
}

void elementary_case(trial *t) {
  hx_space *space =
      draw_space(t, &(space_shape){{1, 2, .points = HX_MAX_POINTS}, .order = 1, .components = 1}, 1);
  hx_form *form = make_form(t, space,
                            "field a at points\n field b at points\n"
                            "points f: [[exp(a), expm1(a), log(a), log1p(a)],\n"
                            "           [sin(a), cos(a), tan(a), tanh(a)],\n"
                            "           [pow(abs(a), b), atan2(a, b), sqrt(a), a / b],\n"
                            "           [min(a, b), max(a, b), -fma(a, b, a), where(a < b, a, -b)]]");
  must(t, hx_form_bind(form, "a", arguments(t, "a", hx_space_points(space))));
  must(t, hx_form_bind(form, "b", arguments(t, "b", hx_space_points(space))));
  must(t, hx_form_evaluate(form, "f", NULL, output(t, "f", hx_form_length(form, "f"))));
}
