// The operators. This is where a product and a sum become an fma.
#include "form/built_in.h"

#include <math.h>

enum { MAX_LITERAL_POWER = 1024 };

hx_tensor hx_refuse_shapes(hx_unroller *u, const hx_tensor *a, const char *wanted) {
  const int count = u->step->count;
  const hx_phrase none = {""}, first = hx_shape_phrase(a[0].shape);
  const hx_phrase middle = count > 2 ? hx_shape_phrase(a[1].shape) : none;
  const hx_phrase last = count > 1 ? hx_shape_phrase(a[count - 1].shape) : none;
  return HX_REFUSAL(u, "`%s` takes %s, not %s%s%s%s%s", hx_rule_name(u), wanted, first.text,
                    count > 2 ? ", " : "", middle.text, count > 1 ? " and " : "", last.text);
}

static bool are_scalars(const hx_unroller *u, const hx_tensor *a) {
  for (int n = 0; n < u->step->count; n++)
    if (a[n].shape.rank) return false;
  return true;
}

hx_tensor hx_on_entries(hx_unroller *u, const hx_tensor *a) {
  const int count = u->step->count;
  for (int n = 1; n < count; n++)
    if (!hx_same_shape(a[n].shape, a[0].shape)) return hx_refuse_shapes(u, a, "equal shapes");
  hx_wire *at = hx_new_entries(u, hx_entries(a->shape));
  for (int n = 0; n < hx_entries(a->shape); n++)
    at[n] = hx_ternary(u->builder, u->step->built_in->operation, a[0].at[n], count > 1 ? a[1].at[n] : HX_ZERO,
                       count > 2 ? a[2].at[n] : HX_ZERO);
  return (hx_tensor){.shape = a->shape, .at = at};
}

hx_tensor hx_on_scalars(hx_unroller *u, const hx_tensor *a) {
  return are_scalars(u, a) ? hx_on_entries(u, a)
                           : hx_refuse_shapes(u, a, u->step->count > 1 ? "scalars" : "a scalar");
}

// ---- Arithmetic

static hx_tensor negation(hx_unroller *u, const hx_tensor *a) {
  hx_tensor value =
      a->is_literal && *a->at == HX_ZERO ? hx_scalar(u, hx_constant(u->builder, -0.0)) : hx_on_entries(u, a);
  value.is_literal = a->is_literal;
  return value;
}

// A product on the right is fused, or else one on the left.
static hx_tensor sum(hx_unroller *u, const hx_tensor *a) {
  if (!hx_same_shape(a[0].shape, a[1].shape) || !(a[0].scaled || a[1].scaled)) return hx_on_entries(u, a);
  hx_builder *b = u->builder;
  const bool subtracts = u->step->built_in->operation == HX_OP_SUBTRACT;
  hx_wire *at = hx_new_entries(u, hx_entries(a->shape));
  for (int n = 0; n < hx_entries(a->shape); n++) {
    const hx_wire right = a[1].scaled ? a[1].scale : a[1].at[n],
                  signed_right = subtracts ? hx_negate(b, right) : right;
    at[n] = a[1].scaled ? hx_multiply_add(b, signed_right, a[1].scaled[n], a[0].at[n])
                        : hx_multiply_add(b, a[0].scale, a[0].scaled[n], signed_right);
  }
  return (hx_tensor){.shape = a->shape, .at = at};
}

static hx_tensor scaled(hx_unroller *u, hx_wire scale, hx_tensor value) {
  hx_wire *at = hx_new_entries(u, hx_entries(value.shape));
  for (int n = 0; n < hx_entries(value.shape); n++) at[n] = hx_multiply(u->builder, scale, value.at[n]);
  return (hx_tensor){.shape = value.shape, .at = at, .scale = scale, .scaled = value.at};
}

static hx_tensor product(hx_unroller *u, const hx_tensor *a) {
  const hx_extents left = a[0].shape, right = a[1].shape;
  if (!left.rank) return scaled(u, *a[0].at, a[1]);
  if (!right.rank) return scaled(u, *a[1].at, a[0]);
  if (left.rank == 1)
    return HX_REFUSAL(u, "`*` cannot multiply %s by %s: write %s", hx_shape_phrase(left).text,
                      hx_shape_phrase(right).text,
                      right.rank == 1 ? "`dot(a, b)` or `outer(a, b)`" : "`transpose(A) * a`");
  const int rows = left.extents[0], terms = left.extents[1], columns = right.extents[1];
  if (terms != right.extents[0])
    return hx_refuse_shapes(u, a, "as many columns on its left as rows on its right");
  if (!hx_fits(u, (int64_t)rows * columns)) return a[0];
  hx_wire *at = hx_new_entries(u, rows * columns);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      at[i * columns + j] = hx_inner_product(u->builder, terms, &a[0].at[i * terms], 1, &a[1].at[j], columns);
  return (hx_tensor){.shape = {right.rank, {rows, columns}}, .at = at};
}

static hx_tensor quotient(hx_unroller *u, const hx_tensor *a) {
  if (a[1].shape.rank) return hx_refuse_shapes(u, a, "a scalar on its right");
  hx_builder *b = u->builder;
  const hx_wire divisor = *a[1].at;
  hx_wire *at = hx_new_entries(u, hx_entries(a->shape));
  for (int n = 0; n < hx_entries(a->shape); n++)
    at[n] = a->at[n] == HX_ZERO && divisor == HX_ZERO ? hx_constant(b, (double)NAN)
                                                      : hx_quotient(b, a->at[n], divisor);
  return (hx_tensor){.shape = a->shape, .at = at};
}

static hx_tensor power(hx_unroller *u, const hx_tensor *a) {
  double exponent = 0;
  if (!are_scalars(u, a) || !a[1].is_literal || !hx_is_constant(u->builder, *a[1].at, &exponent) ||
      exponent != trunc(exponent))
    return hx_on_scalars(u, a);
  if (fabs(exponent) > (double)MAX_LITERAL_POWER)
    return HX_REFUSAL(u, "a literal whole power is a product, of at most %d factors: write `pow`",
                      MAX_LITERAL_POWER);
  const int factors = (int)fabs(exponent);
  hx_wire last_but_one = HX_ONE;
  for (int n = 1; n < factors; n++) last_but_one = hx_multiply(u->builder, last_but_one, *a->at);
  const hx_tensor value = factors ? scaled(u, last_but_one, a[0]) : hx_scalar(u, HX_ONE);
  return exponent < 0 ? hx_scalar(u, hx_quotient(u->builder, HX_ONE, *value.at)) : value;
}

// ---- Conditions, which are 1 or 0

static hx_tensor reversed(hx_unroller *u, const hx_tensor *a) {
  return hx_on_scalars(u, are_scalars(u, a) ? (hx_tensor[]){a[1], a[0]} : a);
}

static hx_tensor logic(hx_unroller *u, const hx_tensor *a) {
  if (!are_scalars(u, a)) return hx_on_scalars(u, a);
  hx_builder *b = u->builder;
  if (u->step->count == 1) return hx_scalar(u, hx_binary(b, HX_OP_EQUAL, *a->at, HX_ZERO));
  const hx_wire second = hx_binary(b, HX_OP_NOT_EQUAL, *a[1].at, HX_ZERO);
  const bool is_and = *hx_rule_name(u) == 'a';
  return hx_scalar(u, is_and ? hx_select(b, *a->at, second, HX_ZERO) : hx_select(b, *a->at, HX_ONE, second));
}

// ---- An entry of a vector, or a row of a matrix

static hx_tensor subscript(hx_unroller *u, const hx_tensor *a) {
  const hx_extents whole = a->shape;
  if (!whole.rank) return HX_REFUSAL(u, "a scalar takes no index");
  const int i = hx_whole_number(u, a[1], hx_index_phrase(whole).text, 0, whole.extents[0] - 1);
  return (hx_tensor){.shape = {whole.rank - 1, {whole.extents[1], 1}}, .at = &a->at[i * whole.extents[1]]};
}

const hx_built_in hx_operators[] = {
    {.name = "-", .count = 1, .apply = negation, .operation = HX_OP_NEGATE},
    {.name = "+", .count = 2, .apply = sum, .operation = HX_OP_ADD},
    {.name = "-", .count = 2, .apply = sum, .operation = HX_OP_SUBTRACT},
    {.name = "*", .count = 2, .apply = product},
    {.name = "/", .count = 2, .apply = quotient},
    {.name = "^", .count = 2, .apply = power, .operation = HX_OP_POW},
    {.name = "<", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_LESS},
    {.name = "<=", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_LESS_EQUAL},
    {.name = ">", .count = 2, .apply = reversed, .operation = HX_OP_LESS},
    {.name = ">=", .count = 2, .apply = reversed, .operation = HX_OP_LESS_EQUAL},
    {.name = "==", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_EQUAL},
    {.name = "!=", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_NOT_EQUAL},
    {.name = "not", .count = 1, .apply = logic},
    {.name = "and", .count = 2, .apply = logic},
    {.name = "or", .count = 2, .apply = logic},
    {.name = "[", .count = 2, .apply = subscript},
    {0},
};
