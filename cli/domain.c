// The mesh and the space of a solve, and integrals over them.
#include "solve.h"

#include <inttypes.h>
#include <math.h>

void replicate(const domain *d, hx_vector *vector) {
  hx_vector *first = new_view(d->context, vector, 0, d->nodes);
  for (int64_t start = d->nodes; start < hx_vector_length(vector); start += d->nodes) {
    hx_vector *other = new_view(d->context, vector, start, d->nodes);
    require(d->context, hx_vector_copy(first, other));
    hx_release(other);
  }
  hx_release(first);
}

// The sum of (M 1)' (scale u) over the components, with each node taken once, at the rank that owns it.
static double weigh(const domain *d, hx_vector *u, double scale) {
  hx_vector *scales = new_vector(d->context, hx_vector_precision(u), hx_vector_length(u));
  hx_vector *owned = new_view(d->context, scales, 0, d->share.owned_nodes);
  require(d->context, hx_vector_fill(owned, scale));
  replicate(d, scales);
  double sum = 0;
  require(d->context, hx_step_dot(1, &u, &scales, d->node_volumes, (hx_total){.value = &sum}));
  hx_release(owned);
  hx_release(scales);
  return sum;
}

double integrate(const domain *d, hx_vector *u) {
  const double integral = weigh(d, u, 1);
  if (!(fabs(integral) < 0x1p-960) || hx_vector_precision(u) != HX_F64) return integral;
  return 0x1p-120 * weigh(d, u, 0x1p120); // the terms may have underflowed, so they are formed again, larger
}

hx_operator *new_mass(const domain *d) {
  hx_operator *mass = NULL;
  const hx_helmholtz_options options = {.mass = 1, .precision = d->request->precision};
  require(d->context, hx_operator_helmholtz(d->space, &options, &mass));
  return mass;
}

static void measure(domain *d) {
  hx_operator *mass = new_mass(d);
  hx_vector *ones = new_vector(d->context, d->request->precision, d->nodes);
  d->node_volumes = new_vector(d->context, d->request->precision, d->nodes);
  require(d->context, hx_vector_fill(ones, 1));
  require(d->context, hx_operator_apply(mass, ones, d->node_volumes));
  hx_release(mass);
  d->volume = weigh(d, ones, 1);
  hx_release(ones);
}

domain open_domain(const solve_request *request) {
  domain d = {.request = request, .context = open_context()};
  show_progress("reading the mesh");
  const double vectors = 8; // b, x, r, A p and four directions
  d.mesh = open_mesh(d.context, &request->mesh, request->degree,
                     vectors * request->components * (double)entry_size(request->precision));
  require(d.context, hx_mesh_get_info(d.mesh, &d.info));
  if (request->output) check_output(request->output, d.info.dimension);
  if (request->manufactured && d.info.periodic)
    refuse("%s is periodic, and the solution of --manufactured is not", request->mesh.name);

  show_progress("setting up %" PRId64 " elements", d.info.elements);
  const hx_space_options space = {.degree = request->degree, .quadrature = request->quadrature};
  require(d.context, hx_space_create(d.mesh, &space, &d.space));
  require(d.context, hx_restriction_get_share(hx_space_restriction(d.space), &d.share));
  d.nodes = hx_space_nodes(d.space);
  d.probes = find_probes(&d);
  measure(&d);
  return d;
}

void close_domain(domain *d) {
  hx_release(d->probes);
  hx_release(d->node_volumes);
  hx_release(d->space);
  hx_release(d->mesh);
  hx_release(d->context);
}

void put_domain(record *out, const domain *d, hx_preconditioner preconditioner, int64_t components) {
  put_text(out, "backend", hx_context_backend(d->context));
  put_text(out, "mesh", d->request->mesh.name);
  put_integer(out, "degree", d->request->degree);
  put_text(out, "precision", precision_name(d->request->precision));
  put_text(out, "precond", preconditioner_names[preconditioner]);
  put_integer(out, "elements", d->info.elements);
  put_integer(out, "dofs", components * d->share.all_nodes);
  put_real(out, "volume", d->volume);
}
