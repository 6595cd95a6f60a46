// Operators from the caller's own D.
#include "core/operator/operator.h"
#include "core/vector/vector.h"

#include <inttypes.h>

enum { MAX_IDENTITY_NODES = HX_MAX_POINTS * HX_MAX_POINTS * HX_MAX_POINTS, MAX_D_ENTRIES = 1 << 24 };

static int modes_offered(const hx_basis *basis) {
  return !basis ? 1 : basis->dense ? basis->dense : basis->tables.derivative ? 1 + basis->dimension : 1;
}

static int listed_mode(const hx_side *side, int n) { return side->mode_list ? side->mode_list[n] : n; }

// ---- Checks. They settle the defaults, too.

static bool read_modes(hx_report *report, const char *name, hx_side *side, unsigned *needed) {
  const int offered = modes_offered(side->basis);
  if (!HX_REQUIRE(report, side->modes || !side->mode_list, "%s.mode_list is given, but %s.modes is 0", name,
                  name))
    return false;
  if (side->modes == 0) side->modes = offered;
  if (!HX_REQUIRE(report, side->modes > 0 && side->modes <= offered, "%s.modes is %d, but its basis has %d",
                  name, side->modes, offered))
    return false;
  for (int n = 0; n < side->modes; n++) {
    const int mode = listed_mode(side, n);
    if (!HX_REQUIRE(report, mode >= 0 && mode < offered,
                    "%s.mode_list[%d] is %d, but its basis has modes 0 to %d", name, n, mode, offered - 1) ||
        !HX_REQUIRE(report, !(*needed >> mode & 1), "%s.mode_list holds %d twice", name, mode))
      return false;
    *needed |= 1U << mode;
  }
  return true;
}

static bool read_side(hx_context *context, const char *name, hx_side *side, hx_field_list *result) {
  hx_report *report = &context->report;
  const hx_restriction *r = side->restriction;
  if (!HX_REQUIRE(report, r, "%s.restriction is NULL", name) ||
      !HX_REQUIRE(report,
                  r->object.context == context && (!side->basis || side->basis->object.context == context),
                  "the restriction or the basis of %s belongs to another context", name))
    return false;
  if (side->components == 0) side->components = r->components;
  unsigned needed = 0;
  if (!HX_REQUIRE(report, side->components > 0 && (r->components == 1 || side->components == r->components),
                  "%s.components is %d, but its restriction has %d", name, side->components, r->components) ||
      !HX_REQUIRE(report, !side->basis || r->element_nodes == hx_basis_element_nodes(side->basis),
                  "%s.restriction has %" PRId64 " nodes an element, but its basis has %d", name,
                  r->element_nodes, hx_basis_element_nodes(side->basis)) ||
      !HX_REQUIRE(report, r->element_nodes <= MAX_IDENTITY_NODES,
                  "%s.restriction has %" PRId64 " nodes an element, past the limit of %d", name,
                  r->element_nodes, MAX_IDENTITY_NODES) ||
      !read_modes(report, name, side, &needed))
    return false;
  *result =
      (hx_field_list){1, .field = {{side->restriction, side->basis, side->components, .modes = needed}}};
  return true;
}

// The rows or the columns of D.
static int64_t width_of(const hx_operator_options *o, const hx_side *side) {
  return (int64_t)side->modes * (o->shared ? 1 : side->components);
}

static bool read_sides(hx_context *context, hx_operator_options *o, hx_term *description) {
  hx_report *report = &context->report;
  const hx_field *in = description->side[HX_IN].field, *out = description->side[HX_OUT].field;
  if (!o->out.restriction && !o->out.basis && !o->out.components && !o->out.modes && !o->out.mode_list)
    o->out = o->in;
  return read_side(context, "in", &o->in, &description->side[HX_IN]) &&
         read_side(context, "out", &o->out, &description->side[HX_OUT]) &&
         HX_REQUIRE(report, !in->restriction->sharing == !out->restriction->sharing,
                    "only one of the restrictions has global numbers") &&
         HX_REQUIRE(report, in->restriction->elements == out->restriction->elements,
                    "in has %" PRId64 " elements, but out has %" PRId64, in->restriction->elements,
                    out->restriction->elements) &&
         HX_REQUIRE(report, hx_field_points(in) == hx_field_points(out),
                    "in has %d points an element, but out has %d", hx_field_points(in),
                    hx_field_points(out)) &&
         HX_REQUIRE(report, !o->mask || hx_field_length(in) == hx_field_length(out),
                    "a mask needs a square operator, but this one is %" PRId64 " x %" PRId64,
                    hx_field_length(out), hx_field_length(in));
}

static bool check_shape_of_d(hx_report *report, const hx_operator_options *o) {
  return HX_REQUIRE(report, !o->shared || o->in.components == o->out.components,
                    "D is shared, but in has %d components and out has %d", o->in.components,
                    o->out.components) &&
         HX_REQUIRE(report, width_of(o, &o->in) <= MAX_D_ENTRIES / width_of(o, &o->out),
                    "D is %" PRId64 " x %" PRId64 ", past the limit of 2^24 entries", width_of(o, &o->out),
                    width_of(o, &o->in)) &&
         HX_REQUIRE(report, !o->symmetric || !o->planes, "give either symmetric or planes") &&
         HX_REQUIRE(report, !o->symmetric || width_of(o, &o->in) == width_of(o, &o->out),
                    "D is symmetric, but it is %" PRId64 " x %" PRId64, width_of(o, &o->out),
                    width_of(o, &o->in));
}

// The caller's plane for an entry of D, or -1.
static int64_t plane_of(const hx_operator_options *o, int64_t column, int64_t row) {
  const int64_t rows = width_of(o, &o->out), low = row < column ? row : column, high = row + column - low;
  if (o->symmetric) return low * rows - low * (low + 1) / 2 + high;
  return o->planes ? o->planes[column * rows + row] : column * rows + row;
}

static bool read_layout(hx_report *report, const hx_operator_options *o, const hx_field *field,
                        hx_factor_layout *layout) {
  const int64_t rows = width_of(o, &o->out);
  for (int64_t n = 0; n < rows * width_of(o, &o->in); n++) {
    const int64_t plane = plane_of(o, n / rows, n % rows);
    if (!HX_REQUIRE(report, plane >= -1 && plane < MAX_D_ENTRIES,
                    "planes[%" PRId64 "][%" PRId64 "] is %" PRId64 ", not -1 to 2^24 - 1", n / rows, n % rows,
                    plane))
      return false;
    if (plane >= layout->planes) layout->planes = (int)plane + 1;
  }
  static const char *const names[] = {"point_stride", "element_stride", "plane_stride"};
  const int64_t given[] = {o->point_stride, o->element_stride, o->plane_stride};
  const int64_t count[] = {hx_field_points(field), field->restriction->elements, layout->planes};
  int64_t packed = 1, last = 0;
  for (int level = 0; level < 3; level++) {
    const int64_t stride = layout->stride[level] = given[level] ? given[level] : packed;
    if (!HX_REQUIRE(report,
                    stride >= 0 && !__builtin_mul_overflow(stride, count[level], &packed) &&
                        packed < INT64_MAX / 16,
                    "%s is %" PRId64, names[level], stride))
      return false;
    last += packed - stride;
  }
  layout->reach = count[1] && count[2] ? last + 1 : 0;
  return true;
}

static bool check_factors(hx_context *context, const hx_vector *factors, hx_precision precision,
                          const hx_factor_layout *layout) {
  return hx_check_vector(context, factors, "factors", precision, -1) &&
         HX_REQUIRE(&context->report, factors->length >= layout->reach,
                    "factors has length %" PRId64 ", but its %d planes reach %" PRId64, factors->length,
                    layout->planes, layout->reach);
}

// ---- D, copied or read in place

static void declare(const hx_operator_options *o, hx_term *term) {
  const hx_field *in = term->side[HX_IN].field, *out = term->side[HX_OUT].field;
  const int ins = hx_distinct_components(term, in), outs = hx_distinct_components(term, out);
  for (int column = 0; column < width_of(o, &o->in); column++)
    for (int row = 0; row < width_of(o, &o->out); row++) {
      const int m = hx_mode_number(out, listed_mode(&o->out, row / outs));
      const int n = hx_mode_number(in, listed_mode(&o->in, column / ins));
      term->planes[hx_block_entry(hx_block_of(term, row % outs, column % ins), m, n)] =
          (int32_t)plane_of(o, column, row);
    }
}

// Whether the planes are those of the pattern, renumbered. source[p] is then the caller's for plane p.
static bool has_pattern(hx_block block, int pattern, int32_t source[HX_MAX_PLANES]) {
  for (int p = 0; p < HX_MAX_PLANES; p++) source[p] = -1;
  for (int m = 0; m < HX_MAX_MODES; m++)
    for (int n = 0; n < HX_MAX_MODES; n++) {
      const int given = hx_block_plane(block, m, n),
                p = hx_plane(pattern, block.of->field->basis->dimension, m, n);
      if ((given < 0) != (p < 0) || (p >= 0 && source[p] >= 0 && source[p] != given)) return false;
      if (p >= 0) source[p] = given;
    }
  return true;
}

// Gives D the planes of a built-in pattern, if it has one.
static bool take_pattern(hx_term *term, hx_factor_layout *layout) {
  static const int patterns[] = {HX_MASS, HX_DIFFUSION, HX_MASS | HX_DIFFUSION, HX_CONVECTION,
                                 HX_CONVECTION_TRANSPOSED};
  const hx_field *in = term->side[HX_IN].field, *out = term->side[HX_OUT].field;
  if (in->restriction != out->restriction || hx_restriction_is_oriented(in->restriction) ||
      in->basis != out->basis || !hx_field_is_tensor(in) || hx_distinct_components(term, in) > 1 ||
      hx_distinct_components(term, out) > 1)
    return false;
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
    if (!has_pattern(hx_block_of(term, 0, 0), patterns[i], layout->source)) continue;
    layout->kept = hx_planes(patterns[i], in->basis->dimension);
    hx_term_declare_pattern(term, patterns[i]);
    return true;
  }
  return false;
}

// Keeps the planes that D names, and no others.
static void keep_planes(hx_term *term, hx_factor_layout *layout) {
  int32_t *kept_as = hx_call_allocate(term->object.context->call, layout->planes, sizeof *kept_as); // from 1
  const int32_t *end = term->planes + (int64_t)term->side[HX_OUT].rows * term->side[HX_IN].rows;
  for (int32_t *plane = term->planes; kept_as && plane < end; plane++) {
    if (*plane < 0) continue;
    if (!kept_as[*plane]) {
      layout->source[layout->kept++] = *plane;
      kept_as[*plane] = layout->kept;
    }
    *plane = kept_as[*plane] - 1;
  }
}

// From the planes that would have been kept, back to the caller's.
static void use_callers_planes(hx_term *term, const hx_factor_layout *layout) {
  const int64_t entries = (int64_t)term->side[HX_OUT].rows * term->side[HX_IN].rows;
  hx_loan *loan = &term->loan;
  *loan = (hx_loan){.planes = layout->planes,
                    .stride = {layout->stride[0], layout->stride[1], layout->stride[2]},
                    .is_plain = layout->stride[0] == 1 && layout->stride[1] == term->points};
  for (int p = 0; p < layout->kept; p++) loan->is_plain &= layout->source[p] == p;
  for (int64_t n = 0; n < entries; n++)
    if (term->planes[n] >= 0) term->planes[n] = layout->source[term->planes[n]];
}

static bool is_at_hand(const hx_vector *vector) {
  return vector->memory == vector->object.context->device->backend->memory;
}

static void borrow_factors(hx_term *term, const hx_vector *factors) {
  hx_retain((hx_vector *)factors);
  hx_release(term->loan.vector);
  term->loan.vector = (hx_vector *)factors;
  term->factors = factors->data;
  term->version++;
}

static void copy_factors(hx_operator *op, const hx_vector *factors) {
  const hx_factor_layout *layout = &op->layout;
  const int64_t points = op->terms[0]->points, elements = op->terms[0]->elements;
  const void *given = hx_input(factors);
  op->terms[0]->version++;
  for (int p = 0; p < layout->kept && elements; p++)
    HX_RUN(op->arena.device, op->precision, reorder,
           &(hx_reorder_job){.rank = 2,
                             .axis = {{points, layout->stride[0], 1}, {elements, layout->stride[1], points}},
                             .in = hx_at(given, op->precision, layout->source[p] * layout->stride[2]),
                             .out = hx_at(op->terms[0]->factors, op->precision, p * elements * points)});
}

static void create(const hx_operator_options *o, const hx_term *description, hx_factor_layout layout,
                   hx_operator **result) {
  hx_operator *op = hx_operator_adopt(hx_term_make(description));
  if (!op) return;
  hx_term *term = op->terms[0];
  declare(o, term);
  layout.source =
      hx_allocate(&op->object.context->report, layout.planes + HX_MAX_PLANES, sizeof *layout.source);
  if (layout.source && !take_pattern(term, &layout)) keep_planes(term, &layout);
  op->layout = layout;
  const bool borrows = o->borrow && is_at_hand(o->factors) && layout.source;
  if (borrows) use_callers_planes(term, &layout);
  hx_term_finish(term, borrows ? -1 : layout.kept);
  if (borrows) borrow_factors(term, o->factors);
  else copy_factors(op, o->factors);
  hx_operator_deliver(op, o->mask, result);
}

hx_status hx_operator_create_sized(hx_context *context, const hx_operator_options *options, size_t size,
                                   hx_operator **op) {
  hx_call call;
  hx_operator_options o;
  if (hx_begin_together(&call, context, __func__) && HX_GIVEN(call.report, op) &&
      hx_read_options(call.report, &o, sizeof o, options, size)) {
    hx_term description = {.precision = hx_vector_precision(o.factors), .shared = o.shared};
    hx_factor_layout layout = {0};
    if (read_sides(context, &o, &description) && check_shape_of_d(call.report, &o) &&
        read_layout(call.report, &o, description.side->field, &layout) &&
        check_factors(context, o.factors, description.precision, &layout))
      create(&o, &description, layout, op);
  }
  return hx_end(&call);
}

hx_status hx_operator_set_factors(hx_operator *op, const hx_vector *factors) {
  hx_call call;
  if (hx_begin(&call, hx_either(op, factors), __func__) && HX_GIVEN(call.report, op) &&
      HX_REQUIRE(call.report, op->layout.source, "the operator was not made by hx_operator_create") &&
      check_factors(call.context, factors, op->precision, &op->layout)) {
    if (!op->terms[0]->loan.vector) copy_factors(op, factors);
    else if (HX_REQUIRE(call.report, is_at_hand(factors),
                        "the operator borrows its factors, so they must be in the back end's memory"))
      borrow_factors(op->terms[0], factors);
  }
  return hx_end(&call);
}
