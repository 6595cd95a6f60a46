// The tensor basis.
#include "cases.h"

#include <inttypes.h>

typedef struct {
  hx_precision precision;
  hx_lagrange_options basis;
  hx_action action;
  int components;
  bool random_tables;
} basis_shape;

static const basis_shape first_interpolations[] = {
    {HX_F64, {3, 4, 5, HX_GAUSS, HX_GRADIENT_DEFAULT}, HX_APPLY, 1, false},
    {HX_F32, {2, 6, 3, HX_GAUSS, HX_GRADIENT_DEFAULT}, HX_TRANSPOSE_ADD, 3, true}};

static const basis_shape first_gradients[] = {
    {HX_F64, {3, 6, 7, HX_GAUSS, HX_GRADIENT_COLLOCATED}, HX_TRANSPOSE, 2, false},
    {HX_F32, {2, 5, 5, HX_GAUSS, HX_GRADIENT_DIRECT}, HX_ADD, 1, true}};

void describe_basis(trial *t, const hx_lagrange_options *basis) {
  describe(t, "%dD, P = %d, Q = %d, %s%s", basis->dimension, basis->nodes, basis->points,
           basis->quadrature == HX_LOBATTO ? "Lobatto" : "Gauss",
           (const char *[]){"", ", direct", ", collocated"}[basis->gradient]);
}

// Q is P + 1, P (the identity, for Lobatto), or anything. One shape in four ranges up to the limits.
static basis_shape draw_shape(const trial *t) {
  const bool any_size = of_shape(t, "any size", 0, 3) == 0;
  const int P = of_shape(t, "P", 1, any_size ? HX_MAX_NODES : 10), relation = of_shape(t, "relation", 0, 4);
  const int Q = relation < 2 ? P + 1 : relation == 2 ? P : of_shape(t, "Q", 1, any_size ? HX_MAX_POINTS : 12);
  const bool random_tables = of_shape(t, "tables", 0, 2) == 0;
  const bool lobatto = Q > 1 && !random_tables && of_shape(t, "quadrature", 0, 3) < (Q == P ? 3 : 1);
  const int form =
      of_shape(t, "form", 0, Q >= P || random_tables ? HX_GRADIENT_COLLOCATED : HX_GRADIENT_DIRECT);
  return (basis_shape){
      (hx_precision)of_shape(t, "precision", 0, 1),
      {(int[]){3, 2, 3, 1, 2}[t->shape % 5], P, Q, (hx_quadrature)lobatto, (hx_gradient_form)form},
      (hx_action)(t->shape % 4),
      (int[]){1, 1, 2, 3, 5}[of_shape(t, "components", 0, 4)],
      random_tables};
}

static hx_basis *make_basis(trial *t, const basis_shape *shape) {
  const int P = shape->basis.nodes, Q = shape->basis.points;
  t->precision = shape->precision;
  describe_basis(t, &shape->basis);
  describe(t, "%s, %s, %d components", shape->random_tables ? ", random tables" : "",
           action_name(shape->action), shape->components);
  hx_basis *basis = NULL;
  if (shape->random_tables) {
    const data_kind kind = t->variant.data == DATA_TINY && of_case(t, "tiny", 0, 1) ? DATA_TINY : DATA_PLAIN;
    const hx_basis_tables tables = {shape->basis.dimension,
                                    P,
                                    Q,
                                    shape->basis.gradient,
                                    .interpolation = draw_values(t, "B", (int64_t)Q * P, kind),
                                    .derivative = draw_values(t, "G", (int64_t)Q * P, kind),
                                    .collocated_derivative = draw_values(t, "D", (int64_t)Q * Q, kind),
                                    .weights = draw_values(t, "w", Q, kind)};
    must(t, hx_basis_from_tables(t->context, &tables, &basis));
  } else {
    must(t, hx_basis_lagrange(t->context, &shape->basis, &basis));
  }
  return own(t, basis);
}

// One side of an evaluation.
typedef struct {
  hx_strides strides;
  int64_t length;
  bool *used; // [length]
} side;

// The default strides; or elements, components and directions nested in any order, with gaps between them.
static side draw_side(trial *t, const char *name, int size, const int64_t count[3]) {
  const bool packed = t->variant.packed || of_entry(t, name, 0, 0, 3) == 0;
  const int first = packed ? 0 : of_entry(t, name, 1, 0, 2), turn = packed ? 1 : of_entry(t, name, 2, 1, 2);
  int64_t stride[3], length = size;
  for (int n = 0; n < 3; n++) {
    const int level = (first + n * turn) % 3;
    stride[level] = length + (packed ? 0 : of_entry(t, name, 3 + n, length == 0, 3));
    length = stride[level] * count[level];
  }
  bool *used = scratch(t, length, sizeof *used);
  for (int64_t r = 0; r < count[2]; r++)
    for (int64_t c = 0; c < count[1]; c++)
      for (int64_t e = 0; e < count[0]; e++)
        for (int i = 0; i < size; i++) used[e * stride[0] + c * stride[1] + r * stride[2] + i] = true;
  if (packed) return (side){{0}, length, used};
  describe(t, ", %s (%" PRId64 ", %" PRId64 ", %" PRId64 ")", name, stride[0], stride[1], stride[2]);
  return (side){{stride[0], stride[1], stride[2]}, length, used};
}

static void evaluate(trial *t, basis_shape shape, bool gradient) {
  hx_basis *basis = make_basis(t, &shape);
  const int d = shape.basis.dimension, P = shape.basis.nodes, Q = shape.basis.points;
  const int64_t elements = draw_elements(t, (int64_t)shape.components * power(P > Q ? P : Q, d));
  const side nodes = draw_side(t, "node_strides", power(P, d), (int64_t[]){elements, shape.components, 1});
  const side points =
      draw_side(t, "point_strides", power(Q, d), (int64_t[]){elements, shape.components, gradient ? d : 1});
  const hx_basis_apply_options options = {elements, shape.components, shape.action, nodes.strides,
                                          points.strides};
  const side *from = shape.action >= HX_TRANSPOSE ? &points : &nodes, *to = from == &nodes ? &points : &nodes;
  hx_vector *in = input(t, "in", from->length), *out = sparse_output(t, "out", to->length, to->used);
  pin_strategy(t);
  must(t, (gradient ? hx_basis_gradient : hx_basis_interpolate)(basis, &options, in, out));
  note_strategy(t);
}

void interpolate_case(trial *t) {
  evaluate(t, t->shape < COUNT(first_interpolations) ? first_interpolations[t->shape] : draw_shape(t), false);
}

void gradient_case(trial *t) {
  t->shape_seed = ~t->shape_seed; // other shapes than interpolation's
  evaluate(t, t->shape < COUNT(first_gradients) ? first_gradients[t->shape] : draw_shape(t), true);
}

// Nodes and modes times points both reach past one chain.
void dense_case(trial *t) {
  const int modes = of_shape(t, "modes", 1, 6), Q = of_shape(t, "points", 1, 90),
            P = of_shape(t, "nodes", 1, 280);
  const int components = of_shape(t, "components", 1, 3);
  const hx_action action = (hx_action)((t->shape + t->shape / 4) % 4);
  describe(t, "%d modes, %d points, %d nodes, %s, %d components", modes, Q, P, action_name(action),
           components);
  const hx_dense_tables tables = {modes, Q, P, draw_values(t, "B", (int64_t)modes * Q * P, DATA_PLAIN)};
  hx_basis *basis = NULL;
  must(t, hx_basis_dense(t->context, &tables, &basis));
  own(t, basis);
  const int64_t elements = draw_elements(t, (int64_t)components * (P + modes * Q) * 4);
  const side nodes = draw_side(t, "node_strides", P, (int64_t[]){elements, components, 1});
  const side points = draw_side(t, "point_strides", Q, (int64_t[]){elements, components, modes});
  const hx_basis_apply_options options = {elements, components, action, nodes.strides, points.strides};
  const side *from = action >= HX_TRANSPOSE ? &points : &nodes, *to = from == &nodes ? &points : &nodes;
  hx_vector *in = input(t, "in", from->length), *out = sparse_output(t, "out", to->length, to->used);
  must(t, hx_basis_interpolate(basis, &options, in, out));
}

void weights_case(trial *t) {
  basis_shape shape = draw_shape(t);
  shape.action = t->shape / 2 % 2 ? HX_ADD : HX_APPLY;
  shape.precision = t->precision;
  hx_basis *basis = make_basis(t, &shape);
  const int size = power(shape.basis.points, shape.basis.dimension);
  const int64_t elements = draw_elements(t, (int64_t)shape.components * size);
  const side points = draw_side(t, "point_strides", size, (int64_t[]){elements, shape.components, 1});
  const hx_basis_apply_options options = {elements, shape.components, shape.action,
                                          .point_strides = points.strides};
  must(t, hx_basis_weights(basis, &options, sparse_output(t, "out", points.length, points.used)));
}
