// The functions of scalars, and the constants.
#include "form/built_in.h"

static hx_tensor dim(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  return hx_scalar(u, hx_constant(u->builder, u->dimension));
}

static hx_tensor degree(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  return hx_scalar(u, hx_constant(u->builder, u->script->options.degree));
}

static hx_tensor pi(hx_unroller *u, const hx_tensor *a) {
  (void)a;
  return hx_scalar(u, hx_constant(u->builder, 0x1.921fb54442d18p+1));
}

static hx_tensor where(hx_unroller *u, const hx_tensor *a) {
  if (a[0].shape.rank || !hx_same_shape(a[1].shape, a[2].shape))
    return hx_refuse_shapes(u, a, "a scalar and two values of one shape");
  hx_wire *at = hx_new_entries(u, hx_entries(a[1].shape));
  for (int n = 0; n < hx_entries(a[1].shape); n++)
    at[n] = hx_select(u->builder, *a[0].at, a[1].at[n], a[2].at[n]);
  return (hx_tensor){.shape = a[1].shape, .at = at};
}

const hx_built_in hx_functions[] = {
    {.name = "dim", .apply = dim},
    {.name = "degree", .apply = degree},
    {.name = "pi", .apply = pi},
    {.name = "where", .count = 3, .apply = where},
    {.name = "min", .count = 2, .apply = hx_on_entries, .operation = HX_OP_MIN},
    {.name = "max", .count = 2, .apply = hx_on_entries, .operation = HX_OP_MAX},
    {.name = "abs", .count = 1, .apply = hx_on_entries, .operation = HX_OP_ABS},
    {.name = "fma", .count = 3, .apply = hx_on_scalars, .operation = HX_OP_FMA},
    {.name = "sqrt", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_SQRT},
    {.name = "exp", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_EXP},
    {.name = "expm1", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_EXPM1},
    {.name = "log", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_LOG},
    {.name = "log1p", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_LOG1P},
    {.name = "pow", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_POW},
    {.name = "sin", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_SIN},
    {.name = "cos", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_COS},
    {.name = "tan", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_TAN},
    {.name = "tanh", .count = 1, .apply = hx_on_scalars, .operation = HX_OP_TANH},
    {.name = "atan2", .count = 2, .apply = hx_on_scalars, .operation = HX_OP_ATAN2},
    {0},
};
