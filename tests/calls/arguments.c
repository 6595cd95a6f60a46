#include "calls.h"

int pick(int bad) {
  if (here.fault == GOOD || here.is_faulty) return 0;
  if (here.fault >= bad) {
    here.fault -= bad;
    return 0;
  }
  here.is_faulty = true;
  return 1 + here.fault;
}

void *given(const void *pointer) { return pick(1) ? NULL : (void *)pointer; }
void *made(void) { return given(&here.memory.made); }

void *only(void *handle) {
  void *chosen = given(handle);
  here.is_silent = !chosen;
  return chosen;
}

void *keep(hx_status status, void *const *object) {
  expect(status == HX_SUCCESS && here.object_count < MAX_OBJECTS, "an argument cannot be made");
  return here.objects[here.object_count++] = *object;
}

// Runs a constructor, unless the object is there already.
#define ONCE(object, constructor)                                                                            \
  ((object) ? (object) : (here.is_preparing = true, finish(constructor, (void **)&(object))))

static void *finish(hx_status status, void *const *object) {
  here.is_preparing = false;
  return keep(status, object);
}

static hx_vector *borrow(double *data, int length, int faults) {
  int fault = 0;
  for (int kind = MISSING; kind <= ALIASED; kind *= 2)
    if (faults & kind && pick(1)) fault = kind;
  if (fault == MISSING) return NULL;
  hx_context *context =
      fault == FOREIGN ? ONCE(here.foreign, hx_context_create("cpu", &here.foreign)) : here.context;
  hx_vector *vector = NULL;
  return ONCE(vector, hx_vector_borrow(context, fault == FLOAT ? HX_F32 : HX_F64, length - (fault == SHORT),
                                       HX_HOST, fault == ALIASED ? here.memory.inputs + 1 : data, &vector));
}

static double *take(double *values, int *used, int length) {
  expect((*used += length) <= MEMORY_VALUES, "the caller's memory is too small");
  return values + *used - length;
}

hx_vector *input(int length, int faults) {
  return borrow(take(here.memory.inputs, &here.inputs_used, length), length, faults);
}
hx_vector *output(int length, int faults) {
  return borrow(take(here.memory.outputs, &here.outputs_used, length), length, faults);
}

hx_mesh *mesh(void) {
  return ONCE(here.mesh, hx_mesh_box(here.context, &(hx_box_options){{2, 2, 1}, 2, .warp = 0.5}, &here.mesh));
}

hx_space *space(void) {
  hx_mesh *box = mesh();
  return ONCE(here.space,
              hx_space_create(box, &(hx_space_options){WIDTH - 1, .quadrature = HX_LOBATTO}, &here.space));
}

hx_operator *helmholtz(void) {
  hx_space *on = space();
  return ONCE(here.op,
              hx_operator_helmholtz(
                  on, &(hx_helmholtz_options){1, 2, .mask = (bool[NODES]){true, [9] = true}}, &here.op));
}

hx_operator *own_operator(void) {
  const hx_operator_options options = {{.restriction = hx_space_restriction(space())},
                                       .factors = borrow(here.memory.inputs, POINTS, 0)};
  return ONCE(here.own, hx_operator_create(here.context, &options, &here.own));
}

hx_operator *singular(void) {
  if (here.singular) return here.singular;
  hx_mesh *line = NULL;
  hx_space *on = NULL;
  line = ONCE(line, hx_mesh_box(here.context, &(hx_box_options){.cells = {LINE_NODES - 1}}, &line));
  on = ONCE(on, hx_space_create(line, &(hx_space_options){.degree = 1}, &on));
  return ONCE(here.singular,
              hx_operator_helmholtz(on, &(hx_helmholtz_options){.diffusion = 1}, &here.singular));
}

hx_operator *parted(void) {
  if (here.parted) return here.parted;
  const hx_restriction_options lines = {2, 2, .offsets = (int32_t[]){0, 1, 2, 3}};
  const hx_geometry_options ends = {.coordinates = (double[]){0, 1, 2, 3}};
  hx_restriction *restriction = NULL;
  hx_basis *basis = NULL;
  hx_space *on = NULL;
  restriction = ONCE(restriction, hx_restriction_create(here.context, &lines, &restriction));
  basis = ONCE(basis, hx_basis_lagrange(here.context, &(hx_lagrange_options){1, .nodes = 2}, &basis));
  on = ONCE(on, hx_space_from_arrays(restriction, basis, &ends, &on));
  return ONCE(here.parted,
              hx_operator_helmholtz(on, &(hx_helmholtz_options){.diffusion = 1e-300}, &here.parted));
}

hx_operator *varying(bool convects) {
  hx_operator **op = &here.varying[convects];
  if (*op) return *op;
  hx_space *on = space();
  const hx_vector *values = borrow(here.memory.inputs, convects ? 3 * POINTS : POINTS, 0);
  return ONCE(
      *op, convects ? hx_operator_convection(on, &(hx_convection_options){.velocity_at_points = values}, op)
                    : hx_operator_helmholtz(on, &(hx_helmholtz_options){.diffusion_at_points = values}, op));
}

hx_solver *solver(void) {
  hx_operator *op = helmholtz();
  const hx_solver_options options = {HX_GMRES, HX_PRECONDITIONER_JACOBI, .rtol = 0.3, .restart = 5};
  return ONCE(here.solver, hx_solver_create(op, &options, &here.solver));
}

hx_probes *probes(void) {
  hx_space *on = space();
  const hx_probe_options options = {2, .points = (double[]){0.5, 0.5, 0.5, 0.75, 0.25, 1}};
  return ONCE(here.probes, hx_probes_create(on, &options, &here.probes));
}

const char *checkpoint(void) {
  hx_space *on = space();
  const hx_checkpoint_item items[] = {{"u", .at_nodes = borrow(here.memory.inputs, NODES, 0)},
                                      {"t", .scalar = here.memory.inputs}};
  here.is_preparing = true;
  expect(hx_checkpoint_write(on, here.checkpoint_path, 2, items) == HX_SUCCESS, "there is no checkpoint");
  here.is_preparing = false;
  return here.checkpoint_path;
}

hx_csr *csr(void) {
  hx_operator *op = helmholtz();
  return ONCE(here.csr, hx_csr_create(op, &here.csr));
}

const char form_text[] = "unknown u\ntest v\nparam a = 1\nfield m per element\n"
                         "residual: (a * u^3 + u - m) * v\nresidual on \"xmax\": u * v\n"
                         "fix u on \"xmin\": a\nintegral total: u\nnodes mean: m";

hx_form *form(void) {
  if (here.form) return here.form;
  hx_space *on = space();
  hx_vector *m = borrow(here.memory.inputs, ELEMENTS, 0);
  here.form = ONCE(here.form, hx_form_create(on, form_text, NULL, &here.form));
  expect(hx_form_bind(here.form, "m", m) == HX_SUCCESS, "a field cannot be bound");
  return here.form;
}

hx_operator *jacobian(void) {
  if (here.jacobian) return here.jacobian;
  hx_form *of = form();
  const hx_vector *u = borrow(here.memory.inputs, NODES, 0);
  return ONCE(here.jacobian, hx_form_linearize(of, u, &here.jacobian));
}
