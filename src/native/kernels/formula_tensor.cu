// A program between tensor bases, in one pass: gather every input, contract, run the program at the points,
// contract back, and deliver every output.
//
// A block takes a batch of HX_ELEMENTS elements with all their components. HX_INPUTS and HX_OUTPUTS list the
// fields, whose way to the points and back is in fields.h. There, the threads at a column share out its
// points, and the outputs take the places of the inputs. With HX_MULTILINEAR the Jacobian is recomputed.
#include "native/kernels/fields.h"
#include "native/kernels/formula.h"

static_assert(SIDES == 1 || !IN_REGISTERS, "threads side by side read each other's modes");

struct tensor_tables {
  hx_field_tables of[HX_FIELDS + 1];
  real copies[HX_COPIES + 1];
};

typedef with_formula<tensor_tables> formula_tensor_arguments;
typedef field_list<HX_INPUTS> inputs;
typedef field_list<HX_OUTPUTS> outputs;

constexpr int TURNS = inputs::TURNS > outputs::TURNS ? inputs::TURNS : outputs::TURNS;
constexpr int MAP_ROUNDS = HX_MULTILINEAR ? ROUNDS_OF_MAPS : 0;

// The reals of the modes that need no trade, where they do not stay in registers: [turn][layer][thread].
constexpr int KEPT = IN_REGISTERS ? 0 : TURNS * LAYERS * HX_THREADS;
constexpr int VALUES = inputs::HAS_VALUE || outputs::HAS_VALUE ? KEPT : 0;
constexpr int ALONGS = inputs::HAS_GRADIENT || outputs::HAS_GRADIENT ? KEPT : 0;

struct formula_layout {
  real maps[MAP_ROUNDS * HX_THREADS + 1], kept[VALUES + ALONGS + 1];
  real workspaces[TURNS * sizeof(workspace) / sizeof(real) + 1];
};

// What a thread has of the batch in hand.
struct batch {
  const formula_tensor_arguments &arguments;
  formula_layout &shared;
  int first;        // element
  int side, column; // which counts through the batch
  real modes[4][TURNS * WIDTH + 1];
};

HX_INLINE workspace *workspace_of(batch &b, int turn) { return (workspace *)b.shared.workspaces + turn; }

// Calls step(a field's basis, its columns) for each field.
template <typename Fields, typename Step> HX_INLINE void each_field(batch &b, Step step) {
  Fields::each([&](auto field, int turn) {
    typedef decltype(field) Field;
    const hx_field_tables &tables = b.arguments.own.of[Field::NUMBER];
    const real *copies = b.arguments.own.copies + Field::COPIES;
    const int start = turn * WIDTH;
    step(basis_of<Field>{{HX_COPIES ? copies : (const real *)tables.interpolation},
                         {HX_COPIES ? copies + Q * Field::P : (const real *)tables.derivative},
                         (const real *)tables.ends},
         field_columns{{b.modes[0] + start, b.modes[1] + start, b.modes[2] + start, b.modes[3] + start},
                       workspace_of(b, turn)});
  });
}

// Where a mode lies at the points: in layer k of the thread's column, as the thread on `side` left it.
template <int MODE> HX_INLINE real &mode_at(batch &b, int turn, int side, int k) {
  const int thread = side * ABREAST + b.column;
  if constexpr (MODE == 1 && D > 1) return workspace_of(b, turn)[0][0][k * plane_size<SWAP_A> + thread];
  else if constexpr (MODE == 2 && D > 2)
    return workspace_of(b, turn)[0][D / 3][k * plane_size<SWAP_B> + thread];
  else if constexpr (IN_REGISTERS) return b.modes[MODE][turn * WIDTH + k];
  else return b.shared.kept[(MODE ? VALUES : 0) + (turn * LAYERS + k) * HX_THREADS + thread];
}

template <typename Field, int MODE, bool TO_POINTS> HX_INLINE void move_mode(batch &b, int first_turn) {
  if constexpr (!IN_REGISTERS && (Field::MODES >> MODE & 1))
    each_column<Field::TURNS>([&](int n) {
      const strided<HX_THREADS> kept = {&mode_at<MODE>(b, first_turn + n, b.side, 0)};
      real *own = b.modes[MODE] + (first_turn + n) * WIDTH;
      if (TO_POINTS) store_line<LAYERS>(own, kept);
      else load_line<LAYERS>(kept, own);
    });
}

// Moves the modes that need no trade between a thread's registers and their places at the points.
template <typename Fields, bool TO_POINTS> HX_INLINE void move_kept_modes(batch &b) {
  Fields::each([&](auto field, int first_turn) {
    move_mode<decltype(field), 0, TO_POINTS>(b, first_turn);
    move_mode<decltype(field), D, TO_POINTS>(b, first_turn);
  });
}

// ---- To and from memory

// Calls visit(a thread's place, its column of nodes, whether that is its own) in each of a field's turns.
// Past the last component, that one stands in.
template <typename Field, typename Visit> HX_INLINE void each_turn(batch &b, int first_turn, Visit visit) {
  each_column<Field::TURNS>([&](int n) {
    const int component = n * SIDES + b.side;
    const bool is_own = Field::COMPONENTS % SIDES == 0 || component < Field::COMPONENTS;
    visit(own_place(is_own ? component : Field::COMPONENTS - 1, b.column),
          b.modes[0] + (first_turn + n) * WIDTH, is_own);
  });
}

template <typename Field> HX_INLINE void read_field(batch &b, int first_turn) {
  constexpr int P = Field::P;
  const hx_field_arguments &job = b.arguments.fields[Field::NUMBER];
  if constexpr (Field::ELEMENT_LOCAL) {
    each_turn<Field>(b, first_turn, [&](place at, real *nodes, bool) {
      real *start = (real *)job.in + at.component * job.component_stride +
                    (int64_t)element_in(job, at, b.first) * power<P, D> + first_node<P>(at);
      load_line<P>(strided<power<P, Z>>{start}, nodes);
    });
  } else {
    const column_offsets<P> offsets =
        load_offsets<P, Field::HAS_ECHOES>(job, own_place(0, b.column), b.first);
    const auto read = [&](bool has_mask) {
      each_turn<Field>(b, first_turn, [&](place at, real *nodes, bool) {
        apply_mask(gather(job, at, offsets, has_mask), nodes);
      });
    };
    if (job.mask != NULL) read(true); // each branch then has all its loads in flight at once
    else read(false);
  }
}

template <typename Field> HX_INLINE void write_field(batch &b, int first_turn) {
  constexpr int P = Field::P;
  const hx_field_arguments &job = b.arguments.fields[Field::NUMBER];
  column_offsets<P> offsets = {};
  if (Field::PRIVATE_INTERIORS)
    offsets = load_offsets<P, Field::HAS_ECHOES>(job, own_place(0, b.column), b.first);
  each_turn<Field>(b, first_turn, [&](place at, const real *nodes, bool is_own) {
    unsigned masked = 0;
    if (Field::PRIVATE_INTERIORS && job.mask) {
      HX_UNROLL
      for (int k = 1; k < P - 1; k++)
        masked |= (unsigned)(job.mask + at.component * job.component_stride)[offsets.of[k]] << k;
    }
    if (is_own) deliver<Field::PRIVATE_INTERIORS>(job, at, b.first, offsets, masked, job.add, nodes);
  });
}

// ---- At the points

// Calls visit(its plane of the program, its place) for each mode of each component in layer k.
template <typename Fields, typename Visit> HX_INLINE void each_plane(batch &b, int k, Visit visit) {
  int plane = 0;
  Fields::each([&](auto field, int first_turn) {
    HX_UNROLL
    for (int c = 0; c < decltype(field)::COMPONENTS; c++)
      each_mode<decltype(field)>([&](auto mode) {
        visit(plane++, mode_at<decltype(mode)::VALUE>(b, first_turn + c / SIDES, c % SIDES, k));
      });
  });
}

HX_INLINE void run_program(batch &b, shares &totals) {
  const hx_formula_head &job = b.arguments.job;
  const place at = own_place(0, b.column);
  if (!has_nodes<Q>(at) || at.element >= job.elements - b.first) return;
  hx_jacobian_line line;
  if (HX_MULTILINEAR)
    line = hx_multilinear_line(D, b.shared.maps + at.element * MAP_SIZE, hx_load(job.positions, at.i),
                               hx_load(job.positions, at.j));
  const auto run_at = [&](int k) {
    hx_point point = {b.arguments.arrays, b.first + at.element, k * power<Q, Z> + at.j * Q + at.i};
    if (HX_MULTILINEAR) hx_jacobian_on_line(D, &line, hx_load(job.positions, k), point.jacobian);
    each_plane<inputs>(b, k, [&](int plane, real &mode) { point.in[plane] = mode; });
    hx_emitted(point);
    each_plane<outputs>(b, k, [&](int plane, real &mode) { mode = point.out[plane]; });
    add_terms(totals, point.terms);
  };
  if constexpr (IN_REGISTERS) {
    each_column<LAYERS>(run_at);
  } else {
    HX_ROLLED
    for (int k = b.side; k < LAYERS; k += SIDES) run_at(k);
  }
}

// ---- The kernel

HX_INLINE void to_points(batch &b) {
  const hx_formula_head &job = b.arguments.job;
  const map_share<MAP_ROUNDS> maps = load_maps<MAP_ROUNDS>(job.coefficients, job.elements, b.first);
  inputs::each([&](auto field, int turn) { read_field<decltype(field)>(b, turn); });
  store_line<MAP_ROUNDS>(maps.of, strided<HX_THREADS>{b.shared.maps + hx_thread()});
  each_field<inputs>(b, [](const auto &basis, field_columns columns) { sweep_to_points(basis, columns); });
  if (inputs::LAYOUT_CHANGES) hx_barrier();
  each_field<inputs>(b, [](const auto &basis, field_columns columns) { fill_workspaces(basis, columns); });
  move_kept_modes<inputs, true>(b);
  if (inputs::HAS_GRADIENT) hx_barrier();
  each_field<inputs>(
      b, [](const auto &basis, field_columns columns) { differentiate_workspaces<false>(basis, columns); });
}

HX_INLINE void to_nodes(batch &b) {
  each_field<outputs>(
      b, [](const auto &basis, field_columns columns) { differentiate_workspaces<true>(basis, columns); });
  if (outputs::HAS_GRADIENT) hx_barrier();
  move_kept_modes<outputs, false>(b);
  each_field<outputs>(b, [](const auto &basis, field_columns columns) { empty_workspaces(basis, columns); });
  if (outputs::LAYOUT_CHANGES && outputs::HAS_GRADIENT) hx_barrier();
  each_field<outputs>(b, [](const auto &basis, field_columns columns) { sweep_to_nodes(basis, columns); });
  outputs::each([&](auto field, int turn) { write_field<decltype(field)>(b, turn); });
}

// For totals there are few blocks, which stride over the batches.
HX_INLINE void formula_tensor(const formula_tensor_arguments &arguments) {
  const unsigned thread = hx_thread();
  shares totals = {};
  HX_ROLLED
  for (int first = hx_block() * HX_ELEMENTS;; first += hx_blocks() * HX_ELEMENTS) {
    batch b = {arguments, hx_shared_as<formula_layout>(), first, (int)(SIDES > 1 ? thread / ABREAST : 0),
               (int)(SIDES > 1 ? thread % ABREAST : thread)};
    to_points(b);
    hx_barrier();
    run_program(b, totals);
    if (outputs::TURNS || HX_TOTALS) hx_barrier();
    to_nodes(b);
    if (!HX_TOTALS || hx_blocks() * HX_ELEMENTS >= arguments.job.elements - first) break;
  }
  finish_totals(arguments.job, totals);
}
