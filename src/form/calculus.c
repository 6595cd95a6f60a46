// The geometry, and derivatives in space. With J[r][i] = dx_i/dr and its cofactors C[r][i] = det dr/dx_i,
//
//     du/dx_i = sum_r (C[r][i] / det) du/dr        area normal_i = sum_r n_r C[r][i]
//
// for a face whose reference normal is n. The derivative of an expression is its tangent with those seeds.
#include "form/built_in.h"

typedef struct {
  hx_wire det, cofactors[9];
} geometry;

static geometry geometry_of(hx_unroller *u) {
  hx_wire jacobian[9] = {HX_ZERO};
  for (int k = 0; k < u->dimension * u->dimension; k++)
    jacobian[k] = hx_read_input(u, (hx_reading){.kind = HX_READ_JACOBIAN, .component = k});
  geometry g = {0};
  g.det = hx_cofactor_matrix(u->builder, u->dimension, jacobian, g.cofactors);
  return g;
}

// Returns the element of area, and fills that times the normal.
static hx_wire area_of(hx_unroller *u, hx_wire area_normal[3]) {
  const int d = u->dimension;
  const geometry g = geometry_of(u);
  hx_wire n[3] = {HX_ZERO};
  for (int r = 0; r < d; r++)
    n[r] = hx_read_input(u, (hx_reading){.kind = HX_READ_REFERENCE_NORMAL, .component = r});
  for (int i = 0; i < d; i++) area_normal[i] = hx_inner_product(u->builder, d, n, 1, &g.cofactors[i], d);
  return hx_unary(u->builder, HX_OP_SQRT, hx_inner_product(u->builder, d, area_normal, 1, area_normal, 1));
}

hx_wire hx_measure(hx_unroller *u, bool is_on_faces) {
  hx_wire area_normal[3] = {HX_ZERO};
  const hx_wire size = is_on_faces ? area_of(u, area_normal) : geometry_of(u).det;
  return hx_multiply(u->builder, hx_read_input(u, (hx_reading){.kind = HX_READ_WEIGHT}), size);
}

// ---- Known names

static hx_wire position_along(hx_unroller *u, int i) {
  return i < u->dimension ? hx_read_input(u, (hx_reading){.kind = HX_READ_POSITION, .component = i})
                          : HX_ZERO;
}

static hx_tensor coordinate(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  return hx_scalar(u, position_along(u, *hx_rule_name(u) - 'x'));
}

static hx_tensor position(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  hx_wire *at = hx_new_entries(u, u->dimension);
  for (int i = 0; i < u->dimension; i++) at[i] = position_along(u, i);
  return (hx_tensor){.shape = hx_vector_of(u->dimension), .at = at};
}

static hx_tensor normal(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  hx_wire *at = hx_new_entries(u, u->dimension);
  const hx_wire area = area_of(u, at);
  for (int i = 0; i < u->dimension; i++) at[i] = hx_quotient(u->builder, at[i], area);
  return (hx_tensor){.shape = hx_vector_of(u->dimension), .at = at};
}

static hx_tensor jacobian(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  const int d = u->dimension;
  hx_wire *at = hx_new_entries(u, d * d);
  for (int k = 0; k < d * d; k++)
    at[k % d * d + k / d] = hx_read_input(u, (hx_reading){.kind = HX_READ_ELEMENT_JACOBIAN, .component = k});
  return (hx_tensor){.shape = hx_matrix_of(d, d), .at = at};
}

// ---- Derivatives

typedef struct {
  hx_unroller *u;
  int i;
  hx_wire dr_dx[3]; // [r], by x_i
} direction;

static hx_wire derivative_of_input(void *user, int64_t key) {
  const direction *along = user;
  hx_unroller *u = along->u;
  hx_reading input = hx_reading_of(key);
  if (input.kind == HX_READ_POSITION) return input.component == along->i ? HX_ONE : HX_ZERO;
  if ((input.kind != HX_READ_NODAL && input.kind != HX_READ_TEST) || input.mode) return HX_ZERO;
  hx_wire modes[3] = {HX_ZERO};
  for (int r = 0; r < u->dimension; r++) {
    input.mode = 1 + r;
    modes[r] = hx_read_input(u, input);
  }
  return hx_inner_product(u->builder, u->dimension, along->dr_dx, 1, modes, 1);
}

// by[i][n] = d value_n / dx_i. False after a refusal.
static bool differentiate(hx_unroller *u, hx_tensor value, const hx_wire *by[3]) {
  const unsigned uses = hx_uses_of(u, value);
  const char *name = hx_rule_name(u);
  if (!HX_REQUIRE(
          u->report, !(uses & HX_USES_GRADIENT),
          "`%s` would need second derivatives of a field, which forms do not have: integrate by parts",
          name) ||
      !HX_REQUIRE(u->report, !(uses & (HX_USES_NORMAL | HX_USES_JACOBIAN)),
                  "`%s` of `normal` or `jacobian` would need second derivatives of the geometry", name) ||
      !HX_REQUIRE(u->report, !(uses & HX_USES_POINT_FIELD),
                  "`%s` needs nodal values, and a field at points has none", name))
    return false;
  const int d = u->dimension, count = hx_entries(value.shape);
  const geometry g = geometry_of(u);
  const hx_wire reciprocal = hx_quotient(u->builder, HX_ONE, g.det);
  for (int i = 0; i < d; i++) {
    direction along = {.u = u, .i = i};
    for (int r = 0; r < d; r++) along.dr_dx[r] = hx_multiply(u->builder, reciprocal, g.cofactors[r * d + i]);
    hx_wire *tangents = hx_new_entries(u, count);
    hx_tangent(u->builder, count, value.at, derivative_of_input, &along, tangents);
    by[i] = tangents;
  }
  return hx_ok(u->report);
}

static hx_tensor grad(hx_unroller *u, const hx_tensor *a) {
  const int d = u->dimension, count = hx_entries(a->shape);
  const hx_wire *by[3] = {u->spare, u->spare, u->spare};
  if (!differentiate(u, *a, by) || !hx_fits(u, (int64_t)count * d)) return *a;
  if (a->shape.rank == 2) return hx_refuse_shapes(u, a, "a scalar or a vector");
  hx_wire *at = hx_new_entries(u, count * d);
  for (int k = 0; k < count * d; k++) at[k] = by[k % d][k / d];
  return (hx_tensor){.shape = a->shape.rank ? hx_matrix_of(count, d) : hx_vector_of(d), .at = at};
}

static hx_tensor divergence(hx_unroller *u, const hx_tensor *a) {
  const int d = u->dimension, rank = a->shape.rank;
  if (!rank || a->shape.extents[rank - 1] != d)
    return hx_refuse_shapes(u, a, "a vector of `dim`, or a matrix with such rows");
  const hx_wire *by[3] = {u->spare, u->spare, u->spare};
  if (!differentiate(u, *a, by)) return *a;
  const int rows = hx_entries(a->shape) / d;
  hx_wire *at = hx_new_entries(u, rows);
  for (int k = 0; k < rows * d; k++) at[k / d] = hx_add(u->builder, at[k / d], by[k % d][k]);
  return (hx_tensor){.shape = {rank - 1, {rows, 1}}, .at = at};
}

static hx_tensor curl(hx_unroller *u, const hx_tensor *a) {
  const int d = u->dimension;
  if (d == 1) return HX_REFUSAL(u, "there is no `curl` in one dimension");
  if (!hx_same_shape(a->shape, hx_vector_of(d)) && (d == 3 || a->shape.rank))
    return hx_refuse_shapes(u, a, d == 3 ? "a vector of 3" : "a scalar or a vector of 2");
  const hx_wire *by[3] = {u->spare, u->spare, u->spare};
  if (!differentiate(u, *a, by)) return *a;
  if (d == 2 && a->shape.rank) return hx_scalar(u, hx_subtract(u->builder, by[0][1], by[1][0]));
  hx_wire *at = hx_new_entries(u, d);
  if (d == 2) {
    at[0] = *by[1];
    at[1] = hx_negate(u->builder, *by[0]);
  }
  for (int i = 0; d == 3 && i < 3; i++) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    at[i] = hx_subtract(u->builder, by[j][k], by[k][j]);
  }
  return (hx_tensor){.shape = hx_vector_of(d), .at = at};
}

const hx_built_in hx_geometric_names[] = {
    {.name = "x", .apply = coordinate, .uses = HX_USES_POSITION},
    {.name = "y", .apply = coordinate, .uses = HX_USES_POSITION},
    {.name = "z", .apply = coordinate, .uses = HX_USES_POSITION},
    {.name = "position", .apply = position, .uses = HX_USES_POSITION},
    {.name = "normal", .apply = normal, .uses = HX_USES_NORMAL},
    {.name = "jacobian", .apply = jacobian, .uses = HX_USES_JACOBIAN},
    {.name = "grad", .count = 1, .apply = grad, .uses = HX_USES_GRADIENT},
    {.name = "div", .count = 1, .apply = divergence, .uses = HX_USES_GRADIENT},
    {.name = "curl", .count = 1, .apply = curl, .uses = HX_USES_GRADIENT},
    {0},
};
