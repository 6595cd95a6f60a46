// A stored D as a program, for the fused kernels. It has the chains of the plain kernel `couple`.
#include "core/operator/compose.h"

enum { MOST_ENTRIES = 4096 }; // of D, past which a program's registers cost more than fusing gains

// An input's key is its place.
static hx_wire plane_at(hx_builder *builder, int array, int plane) {
  return hx_variable(builder, (int64_t)plane * HX_MAX_ARRAYS + array);
}

// One row, for the component `copy` of a shared D.
static hx_wire chain(hx_builder *builder, const hx_term *term, bool transpose, int copy, int row) {
  const hx_field_list *from = &term->side[hx_source_side(transpose)];
  const int64_t columns = term->side[HX_IN].rows;
  hx_wire sum = hx_constant(builder, 0);
  for (const hx_field *field = from->field; field < from->field + from->count; field++)
    for (int mode = 0; mode < hx_field_modes(field); mode++)
      for (int c = 0; c < hx_distinct_components(term, field); c++) {
        const int column = field->row + c * hx_field_modes(field) + mode;
        const int plane = term->planes[transpose ? column * columns + row : row * columns + column];
        if (plane < 0) continue;
        sum = hx_multiply_add(builder, plane_at(builder, HX_FACTOR_ARRAY, plane),
                              plane_at(builder, HX_OPERAND_ARRAY, copy * from->rows + column), sum);
      }
  return sum;
}

static hx_program *make_program(const hx_term *term, bool transpose, int copies) {
  hx_report *report = &term->object.context->report;
  const int rows = term->side[hx_target_side(transpose)].rows;
  hx_builder *builder = hx_builder_create(report, term->precision);
  hx_wire *sums = builder ? hx_allocate(report, (int64_t)copies * rows, sizeof *sums) : NULL;
  for (int n = 0; sums && n < copies * rows; n++)
    sums[n] = chain(builder, term, transpose, n / rows, n % rows);
  hx_program *program = sums ? hx_finish(builder, copies * rows, sums) : NULL;
  hx_free(sums);
  hx_builder_release(builder);
  return program;
}

const hx_routine *hx_term_coupling(hx_term *term, bool transpose) {
  hx_device *device = term->object.context->device;
  hx_routine *routine = &term->couplings[transpose];
  const int copies = term->shared ? term->side->components : 1;
  if (routine->code.length) return routine;
  if ((int64_t)copies * term->side[HX_IN].rows * term->side[HX_OUT].rows > MOST_ENTRIES) return NULL;
  hx_program *program = make_program(term, transpose, copies);
  const int inputs = program ? program->input_count : 0;
  hx_plane_place *places =
      program ? hx_allocate(device->report, inputs + program->output_count, sizeof *places) : NULL;
  if (places) {
    for (int n = 0; n < inputs; n++)
      places[n] =
          (hx_plane_place){(int)(program->keys[n] % HX_MAX_ARRAYS), (int)(program->keys[n] / HX_MAX_ARRAYS)};
    for (int n = 0; n < program->output_count; n++) places[inputs + n] = (hx_plane_place){HX_RESULT_ARRAY, n};
    *routine = hx_routine_make(device, program, places, program->output_count, places + inputs);
  }
  hx_free(places);
  hx_free(program);
  return routine->code.length ? routine : NULL;
}
