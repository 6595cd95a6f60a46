// B' D B E for the terms HX_TERMS, in one pass: gather, contract, couple, contract back.
//
// A thread owns a column of points along the last direction and marches up it in registers. The other
// directions go through shared memory, a line at a time. A block takes several elements of one component.
// Results that need the ordered sum go to `local`; with HX_PRIVATE_INTERIORS, the others go straight out.
// The factors of D are loaded if HX_STORED, and else recomputed from the element's multilinear map.
#include "native/kernels/lines.h"

typedef with_tables<hx_apply_arguments> apply_arguments;

constexpr int Z = D - 1; // the direction of the columns
constexpr int NODE_COLUMNS = power<P, Z>, POINT_COLUMNS = power<Q, Z>;
constexpr bool GRADIENT = HX_TERMS != HX_MASS;
constexpr int TILE_SETS = D == 3 && GRADIENT ? 2 : 1;

// A thread's column, of nodes or of points.
struct column {
  int64_t element;
  bool exists; // past the end, the last element stands in and nothing is written
  int lane;    // within the element
};

template <int COLUMNS> HX_INLINE column own_column(const hx_apply_arguments &job) {
  const int64_t element = (int64_t)(hx_block() / job.components) * HX_ELEMENTS + hx_thread() / COLUMNS;
  return {element < job.elements ? element : job.elements - 1, element < job.elements, hx_thread() % COLUMNS};
}

HX_INLINE int component_of(const hx_apply_arguments &job) { return hx_block() % job.components; }

HX_INLINE void gather(const hx_apply_arguments &job, real *u) {
  const column own = own_column<NODE_COLUMNS>(job);
  const int32_t *offsets = job.offsets + own.element * power<P, D> + own.lane;
  const int64_t shift = component_of(job) * job.component_stride;
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    const int64_t node = shift + offsets[k * NODE_COLUMNS];
    const real value = hx_load(job.in, node);
    u[k] = HX_MASKED && job.mask[node] ? 0 : value;
  }
}

HX_INLINE void deliver(const hx_apply_arguments &job, const real *v) {
  const column own = own_column<NODE_COLUMNS>(job);
  if (!own.exists) return;
  const int slots = HX_PRIVATE_INTERIORS ? hx_surface_nodes(D, P) : power<P, D>;
  real *local = (real *)job.local + (component_of(job) * job.elements + own.element) * slots;
  int32_t offset[P];
  HX_UNROLL
  for (int k = 1; k < P - 1; k++)
    if (HX_PRIVATE_INTERIORS)
      offset[k] = job.offsets[own.element * power<P, D> + k * NODE_COLUMNS + own.lane];
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    int index[3] = {own.lane % P, own.lane / P, 0};
    index[Z] = k;
    const int slot = HX_PRIVATE_INTERIORS ? hx_surface_slot(D, P, index) : k * NODE_COLUMNS + own.lane;
    if (!HX_PRIVATE_INTERIORS || k == 0 || k == P - 1 || slot >= 0) {
      local[slot] = v[k];
    } else {
      const int64_t node = component_of(job) * job.component_stride + offset[k];
      const real value = HX_MASKED && job.mask[node] ? hx_load(job.in, node) : v[k];
      hx_store(job.out, node, job.add ? hx_load(job.out, node) + value : value);
    }
  }
}

// Applies D at each point of the column. value and along hold the value and the derivative along the
// column; across[r] holds the other derivatives. Each is replaced by its output, where the terms have one.
HX_INLINE void couple(const hx_apply_arguments &job, real *value, real *along, real *const across[2]) {
  const column own = own_column<POINT_COLUMNS>(job);
  const int i = own.lane % Q, j = own.lane / Q;
  const real *geometry = (const real *)job.geometry;
  hx_jacobian_line line;
  real section = 1; // the weight of the column
  if (!HX_STORED) {
    line = hx_multilinear_line(D, geometry + own.element * hx_multilinear_size(D), hx_load(job.positions, i),
                               hx_load(job.positions, j));
    if (D > 1) section = hx_load(job.weights, i);
    if (D > 2) section *= hx_load(job.weights, j);
  }
  HX_UNROLL
  for (int k = 0; k < Q; k++) {
    real factor[HX_MAX_PLANES], in[HX_MAX_MODES] = {}, out[HX_MAX_MODES];
    if (HX_STORED) {
      HX_UNROLL
      for (int n = 0; n < hx_planes(HX_TERMS, D); n++)
        factor[n] = geometry[(n * job.elements + own.element) * power<Q, D> + k * POINT_COLUMNS + own.lane];
    } else {
      real jacobian[3][3];
      hx_jacobian_on_line(D, &line, hx_load(job.positions, k), jacobian);
      hx_helmholtz_factors(HX_TERMS, D, jacobian, section * hx_load(job.weights, k), (real)job.diffusion,
                           (real)job.mass, factor);
    }
    if (hx_reads_value(HX_TERMS)) in[0] = value[k];
    HX_UNROLL
    for (int r = 0; r < D; r++)
      if (hx_reads_gradient(HX_TERMS)) in[1 + r] = r == Z ? along[k] : across[r][k * stride<Z>];
    hx_couple(HX_TERMS, D, factor, in, out);
    value[k] = out[0];
    HX_UNROLL
    for (int r = 0; r < D; r++)
      if (hx_writes_gradient(HX_TERMS)) (r == Z ? along[k] : across[r][k * stride<Z>]) = out[1 + r];
  }
}

#if HX_COLLOCATED

// Differentiates shared[0] along x and shared[1] along y, in place.
template <bool TRANSPOSE> HX_INLINE void differentiate_across(const real *derivative, tiles *shared) {
  if constexpr (D > 1) {
    hx_barrier();
    contract_lines<0, Q, TRANSPOSE>(derivative, shared[0], shared[0]);
    if constexpr (D > 2)
      contract_lines<1, Q, TRANSPOSE>(derivative, shared[TILE_SETS - 1], shared[TILE_SETS - 1]);
    hx_barrier();
  }
}

// Replaces a column of values at the points by that of the terms' output, before the transposed
// interpolation.
HX_INLINE void act_at_points(const apply_arguments &arguments, tiles *shared, real *value) {
  const real *derivative = derivative_of(arguments);
  const int start = lines<Z, Q>::start(hx_thread());
  real *const across[2] = {shared[0] + start, shared[TILE_SETS - 1] + start};
  real along[Q];
  if (hx_reads_gradient(HX_TERMS)) {
    HX_UNROLL
    for (int r = 0; r < Z; r++) store_line<Z, Q>(value, across[r]);
    contract<Q, false>(derivative, value, along);
    differentiate_across<false>(derivative, shared);
  }
  couple(arguments.job, value, along, across);
  if (!hx_writes_gradient(HX_TERMS)) return;
  real z[Q];
  contract<Q, true>(derivative, along, z);
  differentiate_across<true>(derivative, shared);
  HX_UNROLL
  for (int k = 0; k < Q; k++) {
    const int at = k * stride<Z>;
    const real sum = D == 1 ? z[k] : D == 2 ? across[0][at] + z[k] : (across[0][at] + across[1][at]) + z[k];
    value[k] = hx_writes_value(HX_TERMS) ? sum + value[k] : sum;
  }
}

HX_INLINE void apply(const apply_arguments &arguments) {
  tiles *shared = hx_shared_as<tiles[TILE_SETS]>();
  real nodes[P];
#if HX_IDENTITY
  gather(arguments.job, nodes);
  act_at_points(arguments, shared, nodes);
  deliver(arguments.job, nodes);
#else
  const real *interpolation = interpolation_of(arguments);
  const bool has_nodes = hx_thread() < HX_ELEMENTS * NODE_COLUMNS;
  real *node_column = shared[0] + lines<Z, P, P>::start(has_nodes ? hx_thread() : 0);
  real *point_column = shared[0] + lines<Z, Q>::start(hx_thread());
  if (has_nodes) {
    gather(arguments.job, nodes);
    store_line<Z, P>(nodes, node_column);
  }
  hx_barrier();
  sweep<Z, false>(interpolation, NULL, shared[0], shared[0]);

  real points[Q];
  load_line<Z, P>(point_column, nodes);
  contract<P, false>(interpolation, nodes, points);
  act_at_points(arguments, shared, points);
  contract<P, true>(interpolation, points, nodes);
  store_line<Z, P>(nodes, point_column);

  hx_barrier();
  sweep<Z, true>(interpolation, NULL, shared[0], shared[0]);
  if (has_nodes) {
    load_line<Z, P>(node_column, nodes);
    deliver(arguments.job, nodes);
  }
#endif
}

#else

static_assert(D == 1, "the direct gradient is fused only where an element is one column");

HX_INLINE void apply(const apply_arguments &arguments) {
  real nodes[P], value[Q], along[Q], of_value[P];
  real *const across[2] = {NULL, NULL};
  gather(arguments.job, nodes);
  if (hx_reads_value(HX_TERMS)) contract<P, false>(interpolation_of(arguments), nodes, value);
  if (hx_reads_gradient(HX_TERMS)) contract<P, false>(derivative_of(arguments), nodes, along);
  couple(arguments.job, value, along, across);
  if (hx_writes_gradient(HX_TERMS)) contract<P, true>(derivative_of(arguments), along, nodes);
  if (hx_writes_value(HX_TERMS)) {
    contract<P, true>(interpolation_of(arguments), value, of_value);
    HX_UNROLL
    for (int k = 0; k < P; k++)
      nodes[k] = hx_writes_gradient(HX_TERMS) ? nodes[k] + of_value[k] : of_value[k];
  }
  deliver(arguments.job, nodes);
}

#endif
