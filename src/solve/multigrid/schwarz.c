// Additive Schwarz by fast diagonalisation. A subdomain is an element with its surface, taken to be a
// rectangular box among copies of itself. Along each direction it has the stiffness K and the mass M of the
// reference element, doubled at the two ends. With V K V' = Lambda and V M V' = I, its matrix and its inverse
// are, in 2D,
//
//     c_r K x M + c_s M x K + c_m M x M
//     (V x V)' (c_r Lambda x I + c_s I x Lambda + c_m)^-1 (V x V)
//
// So S has the form of a mass operator, with V for its basis, and runs on the same fused kernels.
#include "core/element/compose.h"
#include "solve/multigrid/eigen.h"
#include "solve/multigrid/level.h"

#include <xxhash.h>

// A function on an element is a sum of dimension + 1 products, of which product r takes `along` in direction
// r and `across` in the others.
typedef struct {
  double along[HX_MAX_NODES], across[HX_MAX_NODES];
} separable;

typedef struct {
  double vectors[HX_MAX_NODES * HX_MAX_NODES]; // V, with the weights of the nodes
  separable spectrum, diagonal;                // the latter times the elements that would share the node
} reference;

static bool is_end(int node, int nodes) { return node == 0 || node == nodes - 1; }

// Neighbours both correct the nodes that they share, so each weighs them on the way in and out. A little more
// than sqrt(1/2) converges fastest, or a little less where they overlap widely.
static reference diagonalize(const hx_basis_tables *tables, bool is_wide) {
  const double end_weight = is_wide ? 0.68 : 0.775;
  const int P = tables->nodes;
  hx_square stiffness = {.size = P}, mass = {.size = P};
  for (int i = 0; i < P; i++)
    for (int j = 0; j < P; j++)
      for (int q = 0; q < tables->points; q++) {
        const double weight = (i == j && is_end(i, P) ? 2 : 1) * tables->weights[q];
        stiffness.at[i][j] += weight * (tables->derivative[q * P + i] * tables->derivative[q * P + j]);
        mass.at[i][j] += weight * (tables->interpolation[q * P + i] * tables->interpolation[q * P + j]);
      }
  reference r = {0};
  hx_square spectrum = stiffness;
  const hx_square vectors = hx_diagonalize_pair(&spectrum, mass);
  for (int i = 0; i < P; i++) {
    for (int m = 0; m < P; m++) r.vectors[m * P + i] = vectors.at[m][i] * (is_end(i, P) ? end_weight : 1);
    r.spectrum.along[i] = spectrum.at[i][i];
    r.spectrum.across[i] = 1;
    r.diagonal.along[i] = stiffness.at[i][i] * (is_end(i, P) ? 2 : 1);
    r.diagonal.across[i] = mass.at[i][i] * (is_end(i, P) ? 2 : 1);
  }
  return r;
}

// out[element][node] = the sum of f's products, times coefficients[element][.] from the host.
static void expand(const hx_level *level, const separable *f, const float *coefficients, void *out) {
  hx_device *device = level->shape.device;
  const hx_field *side = hx_operator_field(level->schwarz);
  const int d = side->basis->dimension, P = side->basis->nodes, size = hx_field_nodes(side);
  float *table = hx_allocate(device->report, (int64_t)(d + 1) * size, sizeof *table);
  for (int n = 0; table && n < (d + 1) * size; n++) {
    double product = 1;
    for (int axis = 0, l = n % size; axis < d; axis++, l /= P)
      product *= (axis == n / size ? f->along : f->across)[l % P];
    table[n] = (float)product;
  }
  const int64_t elements = side->restriction->elements;
  void *device_table = hx_device_clone(device, table, (int64_t)(d + 1) * size, sizeof *table);
  void *in = hx_device_clone(device, coefficients, (d + 1) * elements, sizeof *coefficients);
  hx_compose_dense(device, HX_F32,
                   (hx_contract_job){elements, d + 1, size, .rows = size, .columns = d + 1, .inner = 1,
                                     .table = device_table, .in = in, .out = out});
  hx_device_release(device, in);
  hx_device_release(device, device_table);
  hx_free(table);
}

static void expand_inverse(const hx_level *level, const separable *f, const float *boxes, void *out) {
  expand(level, f, boxes, out);
  HX_RUN(level->shape.device, HX_F32, map,
         &(hx_map_job){HX_MAP_INVERT, hx_restriction_entries(hx_level_restriction(level)), .a = out,
                       .out = out});
}

hx_operator *hx_schwarz_make(const hx_level *level, const hx_basis *basis) {
  static const double unused[HX_MAX_NODES * HX_MAX_NODES]; // the fused kernels want a collocated basis
  const reference r = diagonalize(&basis->tables, level->is_wide);
  hx_basis *modes = hx_basis_make(level->context, &(hx_basis_tables){basis->dimension, basis->nodes,
                                                                     basis->nodes, .interpolation = r.vectors,
                                                                     .collocated_derivative = unused});
  hx_operator *op =
      modes ? hx_operator_of_pattern(hx_level_restriction(level), modes, HX_F32, level->components, HX_MASS)
            : NULL;
  hx_release(modes);
  return op;
}

// s makes up for how the true diagonal differs from the boxes': at a natural boundary, beside a neighbour of
// another size, round an irregular edge, where the element is bent or its coefficients vary, and from one
// component to another. It takes the diagonal's magnitude, which convection can make negative.
static void find_scale(hx_scratch scratch, hx_level *level, const reference *r, const float *boxes,
                       void *local) {
  void *s = level->scale;
  hx_level_diagonal(scratch, level, s);
  expand_inverse(level, &r->diagonal, boxes, local);
  if (hx_agree(level->context->call)) hx_level_assemble(scratch, level, local, level->spare);
  hx_level_map(level, HX_MAP_MULTIPLY, level->spare, s, s);
  hx_level_map(level, HX_MAP_SUBTRACT, NULL, s, level->spare);
  hx_level_map(level, HX_MAP_MAXIMUM, level->spare, s, s);
  hx_level_map(level, HX_MAP_ROOT, s, NULL, s);
  hx_level_map(level, HX_MAP_INVERT, s, NULL, s);
  hx_level_mask(level, s);
}

// A number in [-1, 1) that depends on the key alone.
static float noise_of(int64_t key) { return (float)(XXH3_64bits(&key, sizeof key) >> 40) * 0x1p-23F - 1; }

typedef struct {
  const hx_restriction *restriction;
  int products;
  float *coefficients; // [element][product]
} drawing;

static void draw(const void *argument, hx_part part) {
  const drawing *job = argument;
  for (int64_t e = part.first; e < part.end; e++)
    for (int64_t n = 0; n < job->products; n++)
      job->coefficients[e * job->products + n] = noise_of(hx_global_element(job->restriction, e) ^ n << 60);
}

static void fill_with_noise(hx_scratch scratch, hx_level *level, int products, void *local) {
  const hx_restriction *restriction = hx_level_restriction(level);
  separable noise;
  for (int i = 0; i < HX_MAX_NODES; i++) {
    noise.along[i] = (double)noise_of(-1 - i);
    noise.across[i] = (double)noise_of(-1 - i - HX_MAX_NODES);
  }
  float *coefficients =
      hx_allocate(&level->context->report, products * restriction->elements, sizeof *coefficients);
  hx_host_run(level->context, (hx_loop){.items = restriction->elements, .weight = products}, draw,
              &(drawing){restriction, products, coefficients});
  expand(level, &noise, coefficients, local);
  if (hx_agree(level->context->call)) hx_level_assemble(scratch, level, local, level->residual);
  hx_free(coefficients);
}

void hx_schwarz_refresh(hx_level *level, const hx_basis *basis, const float *boxes) {
  const reference r = diagonalize(&basis->tables, level->is_wide);
  hx_scratch scratch = hx_level_scratch(level);
  void *local = hx_take(&scratch, hx_restriction_entries(hx_level_restriction(level)));
  expand_inverse(level, &r.spectrum, boxes, level->schwarz->terms[0]->factors);
  find_scale(scratch, level, &r, boxes, local);
  fill_with_noise(scratch, level, basis->dimension + 1, local);
}
