// B' D B E for the pattern HX_PATTERN, in one pass: gather, contract, couple, contract back.
//
// A block takes a batch of elements of one component, and a thread marches up a column of points. The factors
// of D are loaded if HX_STORED, and else recomputed from the element's multilinear map. With an HX_DEPTH of
// 2, a block takes several batches in turn, and fetches each while it works on the one before.
#include "native/kernels/element_io.h"
#include "native/kernels/tables.h"

typedef with_tables<hx_apply_arguments> apply_slab_arguments;

constexpr int MAP_ROUNDS = HX_STORED ? 0 : ROUNDS_OF_MAPS;

struct apply_layout {
  real positions[Q], weights[Q];
  real maps[MAP_ROUNDS * HX_THREADS + 1];
  workspace buffers;
};

// What a thread knows of the batch in hand.
struct batch {
  place at;
  int first; // element
  interpolation_table interpolation;
  derivative_table derivative;
};

// Applies D at each point of the column. value and along hold the value and the derivative along the
// column, and the buffers the other derivatives. Each is replaced by its output, where the pattern has one.
HX_INLINE void couple(const hx_apply_arguments &job, const batch &b, apply_layout &shared, real *value,
                      real *along) {
  const place at = b.at;
  const real *factors =
      (const real *)job.geometry + (int64_t)element_in(job, at, b.first) * power<Q, D> + at.j * Q + at.i;
  hx_jacobian_line line;
  real section = 1; // the weight of the column
  if (!HX_STORED) {
    line = hx_multilinear_line(D, shared.maps + at.element * MAP_SIZE, shared.positions[at.i],
                               shared.positions[at.j]);
    if (D > 1) section = shared.weights[at.i];
    if (D > 2) section *= shared.weights[at.j];
  }
  HX_UNROLL
  for (int k = 0; k < Q; k++) {
    real factor[HX_MAX_PLANES], in[HX_MAX_MODES] = {}, out[HX_MAX_MODES];
    if (HX_STORED) {
      HX_UNROLL
      for (int n = 0; n < hx_planes(HX_PATTERN, D); n++)
        factor[n] = factors[job.factor_stride * n + k * COLUMNS];
    } else {
      real jacobian[3][3];
      hx_jacobian_on_line(D, &line, shared.positions[k], jacobian);
      hx_helmholtz_factors(HX_PATTERN, D, jacobian, section * shared.weights[k], (real)job.diffusion,
                           (real)job.mass, factor);
    }
    const auto derivative = [&](int r) -> real & {
      return r == Z   ? along[k]
             : r == 0 ? own<SWAP_A>(shared.buffers[0]).start[k * plane_size<SWAP_A>]
                      : own<SWAP_B>(shared.buffers[D / 3]).start[k * plane_size<SWAP_B>];
    };
    if (hx_reads_value(HX_PATTERN)) in[0] = value[k];
    HX_UNROLL
    for (int r = 0; r < D; r++)
      if (hx_reads_gradient(HX_PATTERN)) in[1 + r] = derivative(r);
    hx_couple(HX_PATTERN, D, factor, in, out);
    value[k] = out[0];
    HX_UNROLL
    for (int r = 0; r < D; r++)
      if (hx_writes_gradient(HX_PATTERN)) derivative(r) = out[1 + r];
  }
}

#if HX_COLLOCATED

template <bool TRANSPOSE> HX_INLINE void differentiate_in_buffers(const batch &b, apply_layout &shared) {
  if (D > 1) hx_barrier();
  differentiate_across<TRANSPOSE>(b.derivative, shared.buffers);
  if (D > 1) hx_barrier();
}

// Replaces a column of values at the points by that of the pattern's output.
HX_INLINE void act_at_points(const hx_apply_arguments &job, const batch &b, apply_layout &shared,
                             real *value) {
  buffer *buffers = shared.buffers;
  real along[Q], x[Q], y[Q], z[Q];
  if (hx_reads_gradient(HX_PATTERN)) {
    if (D > 1) store_line<Q>(value, own<SWAP_A>(buffers[0]));
    if (D > 2) store_line<Q>(value, own<SWAP_B>(buffers[1]));
    differentiate_in_buffers<false>(b, shared);
    contract<false>(b.derivative, value, along);
  }
  couple(job, b, shared, value, along);
  if (!hx_writes_gradient(HX_PATTERN)) return;
  differentiate_in_buffers<true>(b, shared);
  contract<true>(b.derivative, along, z);
  if (D > 1) load_line<Q>(own<SWAP_A>(buffers[0]), x);
  if (D > 2) load_line<Q>(own<SWAP_B>(buffers[1]), y);
  HX_UNROLL
  for (int k = 0; k < Q; k++) {
    const real sum = D == 1 ? z[k] : D == 2 ? x[k] + z[k] : (x[k] + y[k]) + z[k];
    value[k] = hx_writes_value(HX_PATTERN) ? sum + value[k] : sum;
  }
}

HX_INLINE void act(const hx_apply_arguments &job, const batch &b, apply_layout &shared, real *nodes) {
  if (HX_IDENTITY) return act_at_points(job, b, shared, nodes);
  constexpr bool LAYOUT_CHANGES = D == 3 && HX_PATTERN != HX_MASS;
  const interpolation_table table = b.interpolation;
  real points[Q];
  interpolate<1>(table, table, table, &shared.buffers, nodes, points);
  if (LAYOUT_CHANGES) hx_barrier();
  act_at_points(job, b, shared, points);
  if (LAYOUT_CHANGES) hx_barrier();
  interpolate_transposed<1>(table, table, table, &shared.buffers, points, nodes);
}

#else

static_assert(D == 1, "the direct gradient is fused only where an element is one column");

HX_INLINE void act(const hx_apply_arguments &job, const batch &b, apply_layout &shared, real *nodes) {
  real value[Q], along[Q], of_value[P];
  if (hx_reads_value(HX_PATTERN)) contract<false>(b.interpolation, nodes, value);
  if (hx_reads_gradient(HX_PATTERN)) contract<false>(b.derivative, nodes, along);
  couple(job, b, shared, value, along);
  if (hx_writes_gradient(HX_PATTERN)) contract<true>(b.derivative, along, nodes);
  if (hx_writes_value(HX_PATTERN)) {
    contract<true>(b.interpolation, value, of_value);
    HX_UNROLL
    for (int k = 0; k < P; k++)
      nodes[k] = hx_writes_gradient(HX_PATTERN) ? nodes[k] + of_value[k] : of_value[k];
  }
}

#endif

// Wherever threads trade lines, those barriers keep the maps apart from their use.
HX_INLINE void stage_maps(const map_share<MAP_ROUNDS> &share, apply_layout &shared) {
  constexpr bool ALONE = !HX_STORED && (D == 1 || (HX_IDENTITY && HX_PATTERN == HX_MASS));
  if (ALONE && HX_DEPTH > 1) hx_barrier();
  store_line<MAP_ROUNDS>(share.of, strided<HX_THREADS>{shared.maps + hx_thread()});
  if (ALONE) hx_barrier();
}

// With HX_DIRECTION the input is CG's new direction, which this makes on the way. All the elements at a node
// store the same value there.
HX_INLINE node_column<P> gather_input(const hx_apply_arguments &job, place at, int first,
                                      const column_offsets<P> &offsets) {
  if (!HX_DIRECTION) return gather(job, at, offsets, HX_MASKED);
  const hx_new_direction &from = job.direction;
  const int64_t shift = at.component * job.component_stride;
  node_column<P> column = {offsets};
  real before[P], z[P], scale[P];
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    before[k] = ((const real *)from.p_old + shift)[offsets.of[k]];
    z[k] = ((const real *)from.z + shift)[offsets.of[k]];
    if (HX_SCALED) scale[k] = ((const real *)from.scale + shift)[offsets.of[k]];
    if (HX_MASKED) column.masked[k] = ((const unsigned char *)job.mask + shift)[offsets.of[k]];
  }
  const bool is_own = has_nodes<P>(at) && at.element < job.elements - first; // or its z may be overwritten
  const real beta = hx_scalar_value(from.beta);
  HX_UNROLL
  for (int k = 0; k < P; k++) {
    column.value[k] = real_fma(beta, before[k], HX_SCALED ? scale[k] * z[k] : z[k]);
    if (is_own) ((real *)job.in + shift)[offsets.of[k]] = column.value[k];
  }
  return column;
}

HX_INLINE void apply_slab(const apply_slab_arguments &arguments) {
  const hx_apply_arguments &job = arguments.job;
  apply_layout &shared = hx_shared_as<apply_layout>();
  const place at = own_place((int)((unsigned)hx_block() % job.components), hx_thread());
  const int batches = HX_DEPTH > 1 ? job.batches : 1;
  int first = (int)((unsigned)hx_block() / job.components) * batches * HX_ELEMENTS;

  column_offsets<P> ahead = load_offsets<P, HX_ECHOES>(job, at, first);
  map_share<MAP_ROUNDS> maps = load_maps<MAP_ROUNDS>(job.geometry, job.elements, first);
  const int point = hx_thread() < Q ? hx_thread() : 0;
  const real position = HX_STORED ? 0 : hx_load(job.positions, point);
  const real weight = HX_STORED ? 0 : hx_load(job.weights, point);
  node_column<P> next = gather_input(job, at, first, ahead);
  if (HX_DEPTH > 1) ahead = load_offsets<P, HX_ECHOES>(job, at, first + HX_ELEMENTS);
  if (!HX_STORED && hx_thread() < Q) {
    shared.positions[point] = position;
    shared.weights[point] = weight;
  }

  HX_ROLLED
  for (int n = 0;; n++, first += HX_ELEMENTS) {
    real nodes[P];
    const unsigned masked = apply_mask(next, nodes);
    const column_offsets<P> offsets = next.offsets;
    stage_maps(maps, shared);
    const bool more = n + 1 < batches && HX_ELEMENTS < job.elements - first;
    if (more) {
      maps = load_maps<MAP_ROUNDS>(job.geometry, job.elements, first + HX_ELEMENTS);
      next = gather_input(job, at, first + HX_ELEMENTS, ahead);
      ahead = load_offsets<P, HX_ECHOES>(job, at, first + 2 * HX_ELEMENTS);
    }
    act(job, {at, first, interpolation_of(arguments), derivative_of(arguments)}, shared, nodes);
    deliver<HX_PRIVATE_INTERIORS>(job, at, first, offsets, masked, HX_ADD, nodes);
    if (!more) break;
  }
}
