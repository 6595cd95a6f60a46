// A face's basis by sum factorisation. The last axis goes first, and leaves two traces on the face's own
// nodes:
//
//     the value              B B (b u)
//     along the face         B G (b u),  G B (b u)        b and g are B and G at -1
//     across it              B B (g u)
#include "core/element/face.h"
#include "core/element/compose.h"
#include "core/element/tables.h"

#include <math.h>

void hx_basis_become_face(hx_basis *basis) {
  basis->is_face = true;
  basis->tables.gradient = HX_GRADIENT_DIRECT;
  hx_lagrange(basis->nodes, basis->tables.node_positions, 1, &(double){-1}, basis->end[0], basis->end[1]);
}

hx_basis *hx_basis_make_face(const hx_basis *basis) {
  if (!hx_basis_check_positions(basis)) return NULL;
  const double *nodes = basis->tables.node_positions;
  for (int i = 0; i < basis->nodes; i++)
    if (!HX_REQUIRE(&basis->object.context->report, fabs(nodes[i] + nodes[basis->nodes - 1 - i]) < 1e-12,
                    "faces need node_positions that are symmetric about 0"))
      return NULL;
  hx_basis *face = hx_basis_make_interpolant(
      basis->object.context, (hx_basis_tables){.dimension = basis->dimension,
                                               .nodes = basis->nodes,
                                               .points = basis->points,
                                               .weights = basis->tables.weights,
                                               .point_positions = basis->tables.point_positions,
                                               .node_positions = nodes});
  if (face) hx_basis_become_face(face);
  return face;
}

// Reads `from` and writes `to`, or the reverse if it is transposed.
static void run_between(hx_scratch s, hx_sweep sweep, const void *from, int64_t from_stride, const void *to,
                        int64_t to_stride) {
  sweep.in = sweep.transpose ? to : from;
  sweep.in_stride = sweep.transpose ? to_stride : from_stride;
  sweep.out = (void *)(sweep.transpose ? from : to);
  sweep.out_stride = sweep.transpose ? from_stride : to_stride;
  hx_compose_sweep(s, &sweep);
}

// One component. Transposed, the modes add up in ascending order in each trace, and then the traces do.
static void evaluate(hx_scratch s, unsigned modes, const hx_basis_job *job, const void *nodes,
                     const void *points) {
  const hx_tensor *t = &job->tensor;
  const int d = t->dimension, P = t->nodes;
  void *trace = hx_take(&s, job->elements * hx_power(P, d - 1));
  hx_sweep across = {.dimension = d, .transpose = job->transpose, .elements = job->elements};
  for (int derivative = 0; derivative < 2; derivative++) {
    const unsigned served = modes & (derivative ? 1U << d : (1U << d) - 1);
    if (!served) continue;
    hx_sweep along = {.dimension = d, .transpose = job->transpose, .elements = job->elements};
    for (int a = 0; a < d - 1; a++) across.axis[a] = (hx_axis){.points = P, .nodes = P};
    across.axis[d - 1] =
        (hx_axis){hx_at(t->ends.device, s.precision, derivative * HX_MAX_NODES), .points = 1, .nodes = P};
    along.axis[d - 1] = (hx_axis){.points = 1, .nodes = 1};

    if (!job->transpose) run_between(s, across, nodes, job->node_strides.element, trace, 0);
    for (int mode = 0; mode <= d; mode++) {
      if (!(served >> mode & 1)) continue;
      for (int a = 0; a < d - 1; a++)
        along.axis[a] = (hx_axis){(mode == a + 1 ? t->derivative : t->interpolation).device,
                                  .points = t->points, .nodes = P};
      run_between(s, along, trace, 0, points, job->point_strides.element);
      points = hx_at(points, s.precision, job->point_strides.direction);
      along.add = job->transpose;
    }
    if (job->transpose) run_between(s, across, nodes, job->node_strides.element, trace, 0);
    across.add = job->transpose;
  }
}

void hx_run_face_basis(hx_scratch s, unsigned modes, const hx_basis_job *job) {
  const void *nodes = job->transpose ? job->out : job->in, *points = job->transpose ? job->in : job->out;
  for (int c = 0; job->elements && c < job->components; c++)
    evaluate(s, modes, job, hx_at(nodes, s.precision, c * job->node_strides.component),
             hx_at(points, s.precision, c * job->point_strides.component));
}
