// A known solution, built from + - * / alone so that it has the same bits on every machine.
//
// With t the position in the mesh's bounding box, scaled to [0,1]^d:
//
//     u = 1 / q,   q = 1 + sum_i a_i (t_i - c_i)^2,   d2u/dt_i^2 = (8 a_i^2 (t_i - c_i)^2 / q - 2 a_i) / q^2
#include "solve.h"

#include <math.h>
#include <stdlib.h>

// a and c differ by direction, so that u has none of the box's symmetries.
static const double steepness[3] = {2, 3, 1.5}, centre[3] = {0.3, 0.6, 0.45};

typedef struct {
  double value, laplacian;
} sample;

// x[i * stride] is coordinate i.
static sample solution_at(const hx_mesh_info *box, const double *x, int64_t stride) {
  double q = 1, slopes = 0, curvatures = 0; // |grad q|^2 and div grad q
  for (int i = 0; i < 3 && i < box->dimension; i++) {
    const double width = box->upper[i] - box->lower[i];
    const double offset = (x[i * stride] - box->lower[i]) / width - centre[i];
    const double slope = 2 * steepness[i] * offset / width;
    q += steepness[i] * offset * offset;
    slopes += slope * slope;
    curvatures += 2 * steepness[i] / (width * width);
  }
  return (sample){1 / q, (2 * slopes / q - curvatures) / (q * q)};
}

static double *read_coordinates(hx_context *context, hx_space *space, hx_quantity quantity, int64_t length) {
  double *coordinates = allocate(length, sizeof *coordinates);
  hx_vector *vector = NULL;
  require(context, hx_vector_borrow(context, HX_F64, length, HX_HOST, coordinates, &vector));
  require(context, hx_space_geometry(space, quantity, vector));
  hx_release(vector);
  return coordinates;
}

void manufacture(hx_context *context, const solve_request *request, const hx_mesh_info *box, hx_space *space,
                 double *u, double *f) {
  const int64_t nodes = hx_space_nodes(space);
  double *coordinates = read_coordinates(context, space, HX_NODE_COORDINATES, box->dimension * nodes);
  for (int64_t i = 0; i < nodes; i++) {
    const sample exact = solution_at(box, coordinates + i, nodes);
    u[i] = exact.value;
    f[i] = request->mass.number * exact.value - request->diffusion.number * exact.laplacian;
  }
  free(coordinates);
}

// -u at the space's points, [element][point].
static double *negated_solution(hx_context *context, const hx_mesh_info *box, hx_space *space) {
  const int64_t points = hx_space_points(space);
  double *coordinates = read_coordinates(context, space, HX_POINT_COORDINATES, box->dimension * points);
  double *minus_u = allocate(points, sizeof *minus_u);
  for (int64_t i = 0; i < points; i++) minus_u[i] = -solution_at(box, coordinates + i, points).value;
  free(coordinates);
  return minus_u;
}

// The integral of (x - u)^2 for one component x[node], in double.
static double squared_error(hx_context *context, hx_space *space, const double *x, const double *minus_u,
                            const hx_vector *measure) {
  hx_restriction *restriction = hx_space_restriction(space);
  const int64_t elements = hx_restriction_elements(restriction);
  hx_vector *shared = new_vector(context, HX_F64, hx_space_nodes(space));
  hx_vector *local = new_vector(context, HX_F64, elements * hx_restriction_element_nodes(restriction));
  hx_vector *error = new_vector(context, HX_F64, hx_space_points(space));
  write_doubles(context, shared, x);
  write_doubles(context, error, minus_u);
  require(context, hx_restriction_gather(restriction, shared, local));
  const hx_basis_apply_options add = {.elements = elements, .action = HX_ADD};
  require(context, hx_basis_interpolate(hx_space_basis(space), &add, local, error));
  double sum = 0;
  require(context, hx_step_dot(1, &error, &error, measure, (hx_total){.value = &sum}));
  hx_release(shared);
  hx_release(local);
  hx_release(error);
  return sum;
}

double manufactured_error(hx_context *context, const solve_request *request, hx_mesh *mesh,
                          const hx_vector *x) {
  hx_mesh_info box;
  require(context, hx_mesh_get_info(mesh, &box));
  // At the Lobatto nodes the error is an order smaller than it is in L2.
  hx_space *space = NULL;
  require(context, hx_space_create(mesh, &(hx_space_options){.degree = request->degree}, &space));
  double *minus_u = negated_solution(context, &box, space);
  hx_vector *measure = new_vector(context, HX_F64, hx_space_points(space));
  require(context, hx_space_geometry(space, HX_MEASURE, measure));

  double *values = read_doubles(context, x);
  double sum = 0;
  for (int c = 0; c < request->components; c++)
    sum += squared_error(context, space, values + c * hx_space_nodes(space), minus_u, measure);
  free(values);
  free(minus_u);
  hx_release(measure);
  hx_release(space);
  return sqrt(sum);
}
