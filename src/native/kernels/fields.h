// B and B' of a formula's fields, on the columns of columns.h.
//
// SIDES threads stand side by side at each column, and take a field's components in turns: the thread on side
// s has component t SIDES + s in turn t. All turns go through the same barriers.
//
// At the points, the derivatives across the columns lie in the workspace of their turn. The value and the
// derivative along the column stay in registers if IN_REGISTERS, and else lie in shared memory too. With
// HX_FACE a column has one point.
#ifndef HX_KERNELS_FIELDS_H
#define HX_KERNELS_FIELDS_H

#include "native/kernels/element_io.h"

constexpr int ABREAST = HX_ELEMENTS * COLUMNS, SIDES = HX_THREADS / ABREAST;
constexpr bool IN_REGISTERS = HX_VARIANT;
constexpr int LAYERS = HX_FACE ? 1 : Q; // of points

template <int N> struct number {
  static constexpr int VALUE = N;
};

// The host writes one for each input and output.
template <int NUMBER_, int COMPONENTS_, int NODES, unsigned MODES_, bool IDENTITY_, bool COLLOCATED_,
          bool MIRRORED, int COPIES_, bool ELEMENT_LOCAL_, bool PRIVATE_INTERIORS_, bool HAS_ECHOES_>
struct field {
  static constexpr int NUMBER = NUMBER_, COMPONENTS = COMPONENTS_, P = NODES;
  static constexpr int COPIES = COPIES_; // where its tables start among those passed by value
  static constexpr int TURNS = (COMPONENTS + SIDES - 1) / SIDES;
  static constexpr unsigned MODES = MODES_;
  static constexpr bool IDENTITY = IDENTITY_, ELEMENT_LOCAL = ELEMENT_LOCAL_;
  static constexpr bool PRIVATE_INTERIORS = PRIVATE_INTERIORS_, HAS_ECHOES = HAS_ECHOES_;
  static constexpr bool HAS_VALUE = MODES & 1, HAS_GRADIENT = MODES > 1;
  static constexpr bool COLLOCATED = COLLOCATED_ && !HX_FACE; // or else each mode has its own sweep

  typedef table<P, MIRRORED> interpolation_table;
  typedef table<COLLOCATED_ ? Q : P, COLLOCATED_ ? -(int)MIRRORED : 0> derivative_table;
};

template <typename... Fields> struct field_list {
  static constexpr int TURNS = (0 + ... + Fields::TURNS);
  static constexpr bool HAS_VALUE = (false || ... || Fields::HAS_VALUE);
  static constexpr bool HAS_GRADIENT = (false || ... || Fields::HAS_GRADIENT);

  // Whether a sweep leaves a workspace in another layout than the points have.
  static constexpr bool LAYOUT_CHANGES = D == 3 && (false || ... || (HX_FACE || !Fields::IDENTITY));

  // Calls visit(field, its first turn).
  template <typename Visit> HX_INLINE void each(Visit visit) {
    int turn = 0;
    ((visit(Fields(), turn), turn += Fields::TURNS), ...);
    (void)turn, (void)visit;
  }
};

// Calls visit(number<m>) for each of a field's modes, in ascending order.
template <typename Field, int MODE = 0, typename Visit> HX_INLINE void each_mode(Visit visit) {
  if constexpr (Field::MODES >> MODE & 1) visit(number<MODE>());
  if constexpr (MODE < D) each_mode<Field, MODE + 1>(visit);
}

// ---- A field's tables, and its columns

template <typename Field> struct basis_of {
  typename Field::interpolation_table interpolation;
  typename Field::derivative_table derivative;
  const real *ends;
};

// What takes a field to one mode, along one axis.
template <int MODE, int AXIS, typename Field> HX_INLINE auto table_for(const basis_of<Field> &basis) {
  if constexpr (MODE == AXIS + 1) return basis.derivative;
  else if constexpr (Field::IDENTITY) return no_table();
  else return basis.interpolation;
}

// A thread's columns of one field: [mode] has those of all its turns, WIDTH apart. The nodes are mode 0's.
struct field_columns {
  real *of[4];
  workspace *shared;
};

template <typename Field> HX_INLINE void copy_columns(const real *from, real *to) {
  each_column<Field::TURNS>([&](int n) { copy_line<Field::P>(from + n * WIDTH, to + n * WIDTH); });
}

// sum = term for the first of several, and else sum + term.
template <typename Field, int LENGTH> HX_INLINE void add_columns(bool is_first, const real *term, real *sum) {
  each_column<Field::TURNS>([&](int n) {
    HX_UNROLL
    for (int l = n * WIDTH; l < n * WIDTH + LENGTH; l++) sum[l] = is_first ? term[l] : sum[l] + term[l];
  });
}

// ---- The direct form

template <typename Field> HX_INLINE void sweep_to_modes(const basis_of<Field> &basis, field_columns columns) {
  real nodes[Field::TURNS * WIDTH];
  copy_columns<Field>(columns.of[0], nodes);
  each_mode<Field>([&](auto mode) {
    constexpr int M = decltype(mode)::VALUE;
    if (D == 3) hx_barrier();
    interpolate<Field::TURNS>(table_for<M, 0>(basis), table_for<M, 1>(basis), table_for<M, Z>(basis),
                              columns.shared, nodes, columns.of[M]);
  });
}

// ((x + y) + z) + value.
template <typename Field>
HX_INLINE void sweep_from_modes(const basis_of<Field> &basis, field_columns columns) {
  each_mode<Field>([&](auto mode) {
    constexpr int M = decltype(mode)::VALUE;
    if (D == 3) hx_barrier();
    interpolate_transposed<Field::TURNS>(table_for<M, 0>(basis), table_for<M, 1>(basis),
                                         table_for<M, Z>(basis), columns.shared, columns.of[M],
                                         columns.of[M]);
    if (M > 1) add_columns<Field, Field::P>(false, columns.of[M], columns.of[1]);
  });
  if (Field::HAS_GRADIENT) add_columns<Field, Field::P>(!Field::HAS_VALUE, columns.of[1], columns.of[0]);
}

// ---- Faces, as core/element/face.c has them. A trace goes across in the first entry of a column.

template <typename Field> HX_INLINE void trace_to_modes(const basis_of<Field> &basis, field_columns columns) {
  real nodes[Field::TURNS * WIDTH];
  copy_columns<Field>(columns.of[0], nodes);
  each_mode<Field>([&](auto mode) {
    constexpr int M = decltype(mode)::VALUE;
    real traces[Field::TURNS * WIDTH] = {};
    each_column<Field::TURNS>([&](int n) {
      HX_UNROLL
      for (int k = 0; k < Field::P; k++)
        traces[n * WIDTH] =
            real_fma(basis.ends[(M == D) * HX_ENDS_APART + k], nodes[n * WIDTH + k], traces[n * WIDTH]);
    });
    if (D == 3) hx_barrier();
    contract_across<Field::TURNS>(table_for<(M < D ? M : 0), 0>(basis), table_for<M, 1>(basis),
                                  columns.shared, traces, columns.of[M]);
  });
}

template <typename Field>
HX_INLINE void trace_from_modes(const basis_of<Field> &basis, field_columns columns) {
  constexpr bool HAS_FIRST = Field::MODES & ((1U << D) - 1);
  real first[Field::TURNS * WIDTH] = {};
  each_mode<Field>([&](auto mode) {
    constexpr int M = decltype(mode)::VALUE;
    real traces[Field::TURNS * WIDTH] = {};
    add_columns<Field, 1>(true, columns.of[M], traces);
    if (D == 3) hx_barrier();
    contract_across_transposed<Field::TURNS>(table_for<(M < D ? M : 0), 0>(basis), table_for<M, 1>(basis),
                                             columns.shared, traces, columns.of[M]);
    if (M < D) add_columns<Field, 1>(M == !Field::HAS_VALUE, columns.of[M], first);
  });
  each_column<Field::TURNS>([&](int n) {
    HX_UNROLL
    for (int k = 0; k < Field::P; k++) {
      real &node = columns.of[0][n * WIDTH + k];
      if (HAS_FIRST) node = real_fma(basis.ends[k], first[n * WIDTH], 0);
      if (!Field::HAS_GRADIENT) continue;
      const real second = real_fma(basis.ends[HX_ENDS_APART + k], columns.of[D][n * WIDTH], 0);
      node = HAS_FIRST ? node + second : second;
    }
  });
}

// ---- The steps from the nodes to the points. A barrier goes between each and the next.

template <typename Field>
HX_INLINE void sweep_to_points(const basis_of<Field> &basis, field_columns columns) {
  const auto table = basis.interpolation;
  if constexpr (HX_FACE) trace_to_modes(basis, columns);
  else if constexpr (!Field::COLLOCATED) sweep_to_modes(basis, columns);
  else if constexpr (!Field::IDENTITY)
    interpolate<Field::TURNS>(table, table, table, columns.shared, columns.of[0], columns.of[0]);
}

// In the collocated form the workspaces get the value, and the next step makes derivatives of it.
template <typename Field>
HX_INLINE void fill_workspaces(const basis_of<Field> &basis, field_columns columns) {
  if constexpr (Field::HAS_GRADIENT) {
    each_column<Field::TURNS>([&](int n) {
      if (D > 1)
        store_line<LAYERS>(columns.of[Field::COLLOCATED ? 0 : 1] + n * WIDTH,
                           own<SWAP_A>(columns.shared[n][0]));
      if (D > 2)
        store_line<LAYERS>(columns.of[Field::COLLOCATED ? 0 : 2] + n * WIDTH,
                           own<SWAP_B>(columns.shared[n][D / 3]));
    });
    if constexpr (Field::COLLOCATED)
      contract<false, Field::TURNS>(basis.derivative, columns.of[0], columns.of[D]);
  }
}

template <bool TRANSPOSE, typename Field>
HX_INLINE void differentiate_workspaces(const basis_of<Field> &basis, field_columns columns) {
  if constexpr (Field::COLLOCATED && Field::HAS_GRADIENT)
    each_column<Field::TURNS>(
        [&](int n) { differentiate_across<TRANSPOSE>(basis.derivative, columns.shared[n]); });
}

// ---- And back, after differentiate_workspaces

// In the collocated form, value + ((x + y) + z).
template <typename Field>
HX_INLINE void empty_workspaces(const basis_of<Field> &basis, field_columns columns) {
  if constexpr (Field::HAS_GRADIENT) {
    each_column<Field::TURNS>([&](int n) {
      if (D > 1) load_line<LAYERS>(own<SWAP_A>(columns.shared[n][0]), columns.of[1] + n * WIDTH);
      if (D > 2) load_line<LAYERS>(own<SWAP_B>(columns.shared[n][D / 3]), columns.of[2] + n * WIDTH);
    });
    if constexpr (Field::COLLOCATED) {
      real along[Field::TURNS * WIDTH];
      contract<true, Field::TURNS>(basis.derivative, columns.of[D], along);
      if (D > 2) add_columns<Field, Q>(false, columns.of[2], columns.of[1]);
      add_columns<Field, Q>(D == 1, along, columns.of[1]);
      add_columns<Field, Q>(!Field::HAS_VALUE, columns.of[1], columns.of[0]);
    }
  }
}

template <typename Field> HX_INLINE void sweep_to_nodes(const basis_of<Field> &basis, field_columns columns) {
  const auto table = basis.interpolation;
  if constexpr (HX_FACE) trace_from_modes(basis, columns);
  else if constexpr (!Field::COLLOCATED) sweep_from_modes(basis, columns);
  else if constexpr (!Field::IDENTITY)
    interpolate_transposed<Field::TURNS>(table, table, table, columns.shared, columns.of[0], columns.of[0]);
}

#endif
