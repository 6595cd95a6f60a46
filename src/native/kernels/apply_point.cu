// B' D B E on small multilinear hexahedra, with a thread to an element, which it holds in registers. The
// block moves its elements to and from memory together, through shared memory, so that those accesses are
// dense.
#include "native/kernels/tables.h"

typedef with_tables<hx_apply_arguments> apply_point_arguments;

static_assert(D == 3 && HX_COLLOCATED && !HX_STORED && HX_ELEMENTS == HX_THREADS, "not this kernel's shape");

constexpr int NODES = P * P * P, POINTS = Q * Q * Q, MAP_SIZE = 21, PITCH = HX_PITCH(NODES);
constexpr int SLOTS =
    NODES - (HX_PRIVATE_INTERIORS ? power<P - 2, 3> : 0); // results that need the ordered sum

struct apply_layout {
  real nodes[HX_ELEMENTS * PITCH], maps[HX_ELEMENTS * MAP_SIZE];
};

// The block's elements, and its component.
struct batch {
  int first, count, component;
};

// ---- To and from memory. Past the end, the last entry stands in.

HX_INLINE int entry_of_round(int round, int entries) {
  const int entry = round * HX_THREADS + hx_thread();
  return entry < entries ? entry : entries - 1;
}

HX_INLINE void stage(const hx_apply_arguments &job, batch b, apply_layout &shared) {
  const int64_t shift = b.component * job.component_stride;
  int32_t offsets[NODES];
  real maps[MAP_SIZE], values[NODES];
  HX_UNROLL
  for (int n = 0; n < NODES; n++)
    offsets[n] = (job.offsets + b.first * NODES)[entry_of_round(n, b.count * NODES)];
  HX_UNROLL
  for (int n = 0; n < MAP_SIZE; n++)
    maps[n] =
        ((const real *)job.geometry + (int64_t)b.first * MAP_SIZE)[entry_of_round(n, b.count * MAP_SIZE)];
  HX_UNROLL
  for (int n = 0; n < NODES; n++) {
    values[n] = ((const real *)job.in + shift)[offsets[n]];
    if (HX_MASKED && (job.mask + shift)[offsets[n]]) values[n] = 0;
  }
  store_line<MAP_SIZE>(maps, strided<HX_THREADS>{shared.maps + hx_thread()});
  HX_UNROLL
  for (int n = 0; n < NODES; n++) {
    const unsigned entry = n * HX_THREADS + hx_thread();
    shared.nodes[entry / NODES * PITCH + entry % NODES] = values[n];
  }
}

HX_INLINE void deliver_interior(const hx_apply_arguments &job, batch b, int node, real value) {
  if (hx_thread() >= b.count) return;
  const int64_t at = b.component * job.component_stride + job.offsets[(b.first + hx_thread()) * NODES + node];
  if (HX_MASKED && job.mask[at]) value = hx_load(job.in, at);
  hx_store(job.out, at, HX_ADD ? hx_load(job.out, at) + value : value);
}

HX_INLINE void deliver_slots(const hx_apply_arguments &job, batch b, const apply_layout &shared) {
  real *local = (real *)job.local + ((int64_t)b.component * job.elements + b.first) * SLOTS;
  HX_UNROLL
  for (int n = 0; n < SLOTS; n++) {
    const unsigned entry = n * HX_THREADS + hx_thread();
    if (entry < (unsigned)b.count * SLOTS) local[entry] = shared.nodes[entry / SLOTS * PITCH + entry % SLOTS];
  }
}

// ---- One element. At every stage it lies in an array [Q][Q][Q].

HX_INLINE int place_of(int node) { return (node / (P * P) * Q + node / P % P) * Q + node % P; }

// Contracts the first LAYERS planes along x or y. Where a table has fewer columns, so have the rows along x.
template <int AXIS, bool TRANSPOSE, int LAYERS, typename Table>
HX_INLINE void contract_planes(Table matrix, real *from, real *to) {
  typedef strided<AXIS == 0 ? 1 : Q> line;
  HX_UNROLL
  for (int k = 0; k < LAYERS; k++) {
    HX_UNROLL
    for (int n = 0; n < (AXIS == 0 ? Table::COLUMNS : Q); n++) {
      const int start = k * Q * Q + n * (AXIS == 0 ? Q : 1);
      contract_between<TRANSPOSE>(matrix, line{from + start}, line{to + start});
    }
  }
}

typedef strided<Q * Q> column;

// Applies D along the column (i, j), in place: to its value and to the derivatives along x, y and z.
HX_INLINE void couple(const hx_apply_arguments &job, const real *map, int i, int j,
                      const column modes[HX_MAX_MODES]) {
  const hx_jacobian_line line =
      hx_multilinear_line(3, map, hx_load(job.positions, i), hx_load(job.positions, j));
  const real section = hx_load(job.weights, i) * hx_load(job.weights, j);
  HX_UNROLL
  for (int k = 0; k < Q; k++) {
    real jacobian[3][3], factor[HX_MAX_PLANES], in[HX_MAX_MODES] = {}, out[HX_MAX_MODES];
    hx_jacobian_on_line(3, &line, hx_load(job.positions, k), jacobian);
    hx_helmholtz_factors(HX_PATTERN, 3, jacobian, section * hx_load(job.weights, k), (real)job.diffusion,
                         (real)job.mass, factor);
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      if (m ? HX_PATTERN & HX_DIFFUSION : HX_PATTERN & HX_MASS) in[m] = modes[m].start[k * Q * Q];
    hx_couple(HX_PATTERN, 3, factor, in, out);
    HX_UNROLL
    for (int m = 0; m < HX_MAX_MODES; m++)
      if (m ? HX_PATTERN & HX_DIFFUSION : HX_PATTERN & HX_MASS) modes[m].start[k * Q * Q] = out[m];
  }
}

// From and to the element as it is after interpolation along x and y. The mass term finishes each column by
// itself, so that the points are never all alive.
HX_INLINE void act_along_z(const apply_point_arguments &arguments, const real *map, real *value) {
  const interpolation_table interpolation = interpolation_of(arguments);
  const derivative_table derivative = derivative_of(arguments);
  constexpr bool GRADIENT = HX_PATTERN & HX_DIFFUSION;
  real x[POINTS], y[POINTS], z[POINTS];
  if (GRADIENT) {
    HX_UNROLL
    for (int c = 0; c < Q * Q; c++)
      if (!HX_IDENTITY) contract_between<false>(interpolation, column{value + c}, column{value + c});
    contract_planes<0, false, Q>(derivative, value, x);
    contract_planes<1, false, Q>(derivative, value, y);
  }
  HX_UNROLL
  for (int c = 0; c < Q * Q; c++) {
    // Each row reads the map anew. Else the compiler shares the rows' Jacobians, and runs out of registers.
    if (c % Q == 0) hx_warp_barrier();
    const column modes[HX_MAX_MODES] = {{value + c}, {x + c}, {y + c}, {z + c}};
    if (GRADIENT) contract_between<false>(derivative, modes[0], modes[3]);
    else if (!HX_IDENTITY) contract_between<false>(interpolation, modes[0], modes[0]);
    couple(arguments.job, map, c % Q, c / Q, modes);
    if (GRADIENT) contract_between<true>(derivative, modes[3], modes[3]);
    else if (!HX_IDENTITY) contract_between<true>(interpolation, modes[0], modes[0]);
  }
  if (!GRADIENT) return;
  contract_planes<0, true, Q>(derivative, x, x);
  contract_planes<1, true, Q>(derivative, y, y);
  HX_UNROLL
  for (int n = 0; n < POINTS; n++) {
    const real sum = (x[n] + y[n]) + z[n];
    value[n] = HX_PATTERN & HX_MASS ? sum + value[n] : sum;
  }
  HX_UNROLL
  for (int c = 0; c < Q * Q; c++)
    if (!HX_IDENTITY) contract_between<true>(interpolation, column{value + c}, column{value + c});
}

HX_INLINE void apply_point(const apply_point_arguments &arguments) {
  const hx_apply_arguments &job = arguments.job;
  apply_layout &shared = hx_shared_as<apply_layout>();
  const int first = (int)((unsigned)hx_block() / job.components) * HX_ELEMENTS, left = job.elements - first;
  const batch b = {first, left < HX_ELEMENTS ? left : HX_ELEMENTS,
                   (int)((unsigned)hx_block() % job.components)};
  stage(job, b, shared);
  hx_barrier();

  real *own = shared.nodes + hx_thread() * PITCH, value[POINTS];
  HX_UNROLL
  for (int n = 0; n < NODES; n++) value[place_of(n)] = own[n];
  if (!HX_IDENTITY) {
    contract_planes<0, false, P>(interpolation_of(arguments), value, value);
    contract_planes<1, false, P>(interpolation_of(arguments), value, value);
  }
  act_along_z(arguments, shared.maps + hx_thread() * MAP_SIZE, value);
  if (!HX_IDENTITY) {
    contract_planes<1, true, P>(interpolation_of(arguments), value, value);
    contract_planes<0, true, P>(interpolation_of(arguments), value, value);
  }
  HX_UNROLL
  for (int n = 0; n < NODES; n++) {
    const int index[3] = {n % P, n / P % P, n / (P * P)};
    const int slot = HX_PRIVATE_INTERIORS ? hx_surface_slot(3, P, index) : n;
    if (slot < 0) deliver_interior(job, b, n, value[place_of(n)]);
    else own[slot] = value[place_of(n)];
  }
  hx_barrier();
  deliver_slots(job, b, shared);
}
