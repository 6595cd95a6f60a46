// A program between dense bases, in one pass: gather and orient, multiply by B, run the program at the
// points, multiply by B', and orient back. A block takes HX_ELEMENTS elements, whose components are the
// columns of both products. At the points, the outputs take the places of the inputs.
#ifndef HX_KERNELS_FORMULA_DENSE_H
#define HX_KERNELS_FORMULA_DENSE_H

#include "native/kernels/dense_arguments.h"
#include "native/kernels/dense_product.h"
#include "native/kernels/formula.h"

typedef with_formula<hx_dense_bases> dense_formula;

constexpr int Q = HX_POINTS;

// With no table, a field's nodes are its one mode.
template <int NUMBER_, int COMPONENTS_, int NODES, int MODES, bool HAS_TABLE_, bool HAS_SIGNS, bool HAS_T_>
struct dense_field {
  static constexpr int NUMBER = NUMBER_, COMPONENTS = COMPONENTS_, P = NODES, DEPTH = MODES * Q;
  static constexpr bool HAS_TABLE = HAS_TABLE_, HAS_T = HAS_T_;
  static constexpr int NODAL_LINE = HAS_TABLE ? COMPONENTS * P : 1, MODAL_LINE = COMPONENTS * DEPTH;

  HX_INLINE hx_orientation orientation(const dense_formula &arguments) {
    const hx_orientation &given = arguments.own.of[NUMBER].orientation;
    return {P, HAS_SIGNS ? given.signs : NULL, HAS_T ? given.tridiagonal : NULL};
  }
};

typedef HX_INPUT input;
typedef HX_OUTPUT output;

HX_INLINE constexpr int greater(int a, int b) { return a > b ? a : b; }

template <int SIDE> struct dense_layout {
  real nodes[HX_ELEMENTS]
            [HX_LINE_PITCH(greater(input::NODAL_LINE, output::NODAL_LINE), SIDE)]; // [component][node]
  real modes[HX_ELEMENTS]
            [HX_LINE_PITCH(greater(input::MODAL_LINE, output::MODAL_LINE), SIDE)]; // [plane][point]

  template <typename Field> __device__ real *modes_of(unsigned element, unsigned component) {
    return modes[element] + component * Field::DEPTH;
  }
  template <typename Field> __device__ real *nodes_of(unsigned element, unsigned component) {
    return Field::HAS_TABLE ? nodes[element] + component * Field::P : modes_of<Field>(element, component);
  }
};

HX_INLINE int first_element() { return hx_block() * HX_ELEMENTS; }

// Calls keep(element, i, fetch(element, i)) for i < LENGTH in each of the block's elements. A thread has up
// to AHEAD fetches in flight. Past the end it repeats its own first one, since another thread may be
// overwriting any other entry. The lines of elements past the end are never set, and no other column reads
// them.
template <int LENGTH, int MOST_AHEAD, typename Fetch, typename Keep>
HX_INLINE void each_entry(const dense_formula &arguments, Fetch fetch, Keep keep) {
  constexpr int ROUNDS = (HX_ELEMENTS * LENGTH + HX_THREADS - 1) / HX_THREADS;
  constexpr int PASSES = (ROUNDS + MOST_AHEAD - 1) / MOST_AHEAD, AHEAD = (ROUNDS + PASSES - 1) / PASSES;
  const int left = arguments.job.elements - first_element();
  const unsigned entries = (left < HX_ELEMENTS ? left : HX_ELEMENTS) * LENGTH;
  HX_ROLLED
  for (unsigned start = hx_thread(); start < entries; start += AHEAD * HX_THREADS) {
    decltype(fetch(0, 0)) fetched[AHEAD];
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++) {
      const unsigned entry = start + n * HX_THREADS < entries ? start + n * HX_THREADS : start;
      fetched[n] = fetch((int)(entry / LENGTH), (int)(entry % LENGTH));
    }
    HX_UNROLL
    for (int n = 0; n < AHEAD; n++) {
      const unsigned entry = start + n * HX_THREADS;
      if (entry < entries) keep((int)(entry / LENGTH), (int)(entry % LENGTH), fetched[n]);
    }
  }
}

// Under T a thread gathers its node's neighbours too, which the cache has.
template <bool HAS_MASK, typename Layout>
HX_INLINE void gather(const dense_formula &arguments, Layout &shared, int component) {
  constexpr int P = input::P, REACH = input::HAS_T;
  const hx_field_arguments &job = arguments.fields[input::NUMBER];
  const int32_t *offsets = job.offsets + first_element() * P;
  const int64_t shift = component * job.component_stride;
  each_entry<P, (REACH ? 2 : 5)>(
      arguments,
      [&](int element, int node) {
        real near[3] = {};
        HX_UNROLL
        for (int step = -REACH; step <= REACH; step++) {
          const int32_t offset = offsets[element * P + (step ? hx_nearest_row(node + step, P) : node)];
          const real value = ((const real *)job.in + shift)[offset];
          near[1 + step] = HAS_MASK && (job.mask + shift)[offset] ? 0 : value;
        }
        return hx_oriented(input::orientation(arguments), false, first_element() + element, node, &near[1],
                           1);
      },
      [&](int element, int node, real value) {
        shared.template nodes_of<input>(element, component)[node] = value;
      });
}

template <typename Layout> HX_INLINE void run_program(const dense_formula &arguments, Layout &shared) {
  each_entry<Q, (HX_IN_PLANES * HX_OUT_PLANES <= 9 ? 3 : 1)>(
      arguments,
      [&](int element, int q) {
        hx_point point = {arguments.arrays, first_element() + element, q};
        HX_UNROLL
        for (int plane = 0; plane < HX_IN_PLANES; plane++)
          point.in[plane] = shared.modes[element][plane * Q + q];
        hx_emitted(point);
        return point;
      },
      [&](int element, int q, const hx_point &point) {
        HX_UNROLL
        for (int plane = 0; plane < HX_OUT_PLANES; plane++)
          shared.modes[element][plane * Q + q] = point.out[plane];
      });
}

template <typename Layout>
HX_INLINE void deliver(const dense_formula &arguments, Layout &shared, int component) {
  constexpr int P = output::P;
  const hx_field_arguments &job = arguments.fields[output::NUMBER];
  real *local = (real *)job.local + ((int64_t)component * job.elements + first_element()) * P;
  each_entry<P, (output::HAS_T ? 2 : 5)>(
      arguments,
      [&](int element, int node) {
        return hx_oriented(output::orientation(arguments), true, first_element() + element, node,
                           shared.template nodes_of<output>(element, component) + node, 1);
      },
      [&](int element, int node, real value) { local[element * P + node] = value; });
}

// B or B', and then a barrier.
template <typename Unit, typename Field, bool TRANSPOSE, typename Layout>
HX_INLINE void multiply(const dense_formula &arguments, Layout &shared) {
  constexpr int E = HX_ELEMENTS, COLUMNS = Field::COMPONENTS * E;
  if constexpr (Field::HAS_TABLE) {
    const real *table = (const real *)arguments.own.of[Field::NUMBER].table;
    const auto nodes = [&](unsigned column) {
      return shared.template nodes_of<Field>(column % E, column / E);
    };
    const auto modes = [&](unsigned column) {
      return shared.template modes_of<Field>(column % E, column / E);
    };
    if constexpr (TRANSPOSE) dense_product<Unit, Field::P, Field::DEPTH, COLUMNS>::run(table, modes, nodes);
    else dense_product<Unit, Field::DEPTH, Field::P, COLUMNS>::run(table, nodes, modes);
    hx_barrier();
  }
}

template <typename Unit> HX_INLINE void formula_dense(const dense_formula &arguments) {
  auto &shared = hx_shared_as<dense_layout<Unit::SIDE>>();
  HX_ROLLED
  for (int c = 0; c < input::COMPONENTS; c++) {
    if (arguments.fields[input::NUMBER].mask != NULL) gather<true>(arguments, shared, c);
    else gather<false>(arguments, shared, c);
  }
  hx_barrier();
  multiply<Unit, input, false>(arguments, shared);
  run_program(arguments, shared);
  hx_barrier();
  multiply<Unit, output, true>(arguments, shared);
  HX_ROLLED
  for (int c = 0; c < output::COMPONENTS; c++) deliver(arguments, shared, c);
}

#endif
