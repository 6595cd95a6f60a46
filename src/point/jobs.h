// The arguments of the plain kernels, which every back end has. A job is plain data that can be handed to a
// device as it is. Its pointers are to the back end's memory, and void pointers are to reals.
#ifndef HX_POINT_JOBS_H
#define HX_POINT_JOBS_H

#include "point/binned.h"
#include "point/patterns.h"
#include "point/program.h" // with the job of the kernel `program`

// ---- Restriction

// out[c][i] = in[offsets[i] + c component_stride], or +0 where that entry is masked.
typedef struct {
  int64_t entries, component_stride;
  int components;
  const int32_t *offsets; // [entries]
  const bool *mask;       // like in; may be NULL
  const void *in;
  void *out;
} hx_gather_job;

// An item's indices are those of the item `back` before it, each plus one of two shifts. That holds for
// zeros. core/element/echoes.h has the reason.
typedef struct {
  int32_t back, shift[2];
} hx_echo;

enum { HX_ECHO_ROWS = 32 };

// A restriction by rows: row r sums local[slots[starts[r]]] .. local[slots[starts[r + 1] - 1]], in order.
typedef struct {
  int64_t rows;
  const int32_t *nodes;  // [rows]: where each row goes; NULL if row r goes to node r
  const int32_t *starts; // [rows + 1]
  const int32_t *slots;
  const hx_echo *echoes; // may be NULL; of each HX_ECHO_ROWS rows, with shifts of the nodes and of the slots
} hx_node_map;

// out[node + c component_stride] (+)= the row's ordered sum of local[c][.]; a masked row takes
// identity[node + c component_stride] in place of that sum, or when adding nothing, if identity is NULL.
typedef struct {
  hx_node_map map;
  int64_t component_stride, local_stride;
  int components;
  bool add;
  const bool *mask; // like out; may be NULL
  const void *identity, *local;
  void *out;
} hx_scatter_job;

// The signs S and the tridiagonal T of a restriction's elements. Either may be NULL.
typedef struct {
  int nodes;
  const bool *signs;              // [element][node]
  const signed char *tridiagonal; // [element][node][3]
} hx_orientation;

// out[e][o][.][i] = S T in[e][o][.][i], or T' S in if transposed, with o < outer and i < inner. S negates
// where signs is true. A row of T or T' is one chain by ascending node. Either array may be NULL.
typedef struct {
  int64_t elements, in_stride, out_stride; // strides between elements
  int outer, nodes, inner;
  bool transpose;
  const bool *signs;              // [element][node]
  const signed char *tridiagonal; // [element][node][3]
  const void *in;
  void *out;
} hx_orient_job;

// ---- Layout

enum { HX_MAX_RANK = 7 };

typedef struct {
  int64_t extent, in_stride, out_stride;
} hx_reorder_axis;

// out[sum_a i_a out_stride_a] = in[sum_a i_a in_stride_a], for all i_a < extent_a. A NULL in is +0.
typedef struct {
  int rank;
  hx_reorder_axis axis[HX_MAX_RANK]; // the fastest in out comes first
  const void *in;
  void *out;
} hx_reorder_job;

// ---- Contraction

enum { HX_MAX_CHAIN = 128 }; // a longer sum is cut into chains of this many terms, which are added in order

// out[e][o][q][i] (+)= sum_l table(q, l) in[e][o][l][i], with o < outer, q < rows, l < columns, i < inner.
// There are at most HX_MAX_CHAIN columns, but pair tables and dense bases have any number of rows.
typedef struct {
  int64_t elements, in_stride, out_stride; // strides between elements
  int outer, rows, columns, inner;
  int row_stride, column_stride; // of the table
  bool add;
  const void *table; // NULL is the identity, which does no arithmetic
  const void *in;
  void *out;
} hx_contract_job;

// ---- Pointwise maps

typedef enum {
  HX_MAP_COPY,     // a
  HX_MAP_MULTIPLY, // a b
  HX_MAP_SUBTRACT, // a - b
  HX_MAP_DIVIDE,   // a / b
  HX_MAP_INVERT,   // 1 / a, and b where a is zero
  HX_MAP_ROOT,     // sqrt a
  HX_MAP_MINIMUM,  // of a and b: NaN if either is, and -0 is below +0
  HX_MAP_MAXIMUM,  // likewise
  HX_MAP_SELECT    // a where masked, else b
} hx_map_kind;

// An operand that is NULL is the constant. out may be a or b.
typedef struct {
  hx_map_kind kind;
  int64_t length;
  double constant;
  const bool *mask;
  const void *a, *b;
  void *out;
} hx_map_job;

// out = scale in, formed in double and rounded once. Each array is of doubles or of reals.
typedef struct {
  int64_t length;
  double scale;
  bool in_is_double, out_is_double;
  const void *in;
  void *out;
} hx_convert_job;

// out = A in, for a CSR matrix. A row is one chain, in the order of its entries.
typedef struct {
  int64_t rows;
  const int32_t *starts, *columns; // [rows + 1] and [entries]
  const void *values, *in;
  void *out;
} hx_sparse_job;

// A built-in pattern and its coefficients. Values at the points replace a constant.
typedef struct {
  int pattern;
  double diffusion, mass;
  const void *diffusion_at, *mass_at, *velocity_at[3]; // [element][point]
} hx_physics;

typedef enum {
  HX_WANT_FACTORS,
  HX_WANT_COFACTORS,
  HX_WANT_INVERSE_DETERMINANT,
  HX_WANT_JACOBIAN
} hx_geometry_kind;

// out[plane][element][point], from either multilinear or jacobian.
typedef struct {
  hx_geometry_kind kind;
  int dimension, points;
  int64_t elements, out_stride; // between planes
  hx_physics physics;
  const void *positions, *weights; // [points]; only factors need weights
  const void *multilinear;         // [element][hx_multilinear_size]
  const void *jacobian;            // [r][i][element][point]
  void *out;
} hx_geometry_job;

// D at the points: out[e][m][q][i] = sum_n D[m][n](e, q) in[e][n][q][i], one chain over the declared entries,
// with m < rows, n < columns, q < points and i < inner.
typedef struct {
  int64_t elements, in_stride, factor_stride; // between elements, and between planes
  int points, inner, rows, columns;
  int row_stride, column_stride;
  const int32_t *planes; // at m row_stride + n column_stride: the plane that holds that entry, or -1
  const int32_t *order;  // [columns]: in which the chain takes them; NULL is ascending
  const void *factors;   // [plane][element][point]
  const void *in;
  void *out;
} hx_couple_job;

// The arrays of convection, each [element][point].
typedef struct {
  const void *velocity[3], *cofactor[3][3], *inverse_determinant;
} hx_flow_arrays;

typedef struct {
  int64_t length;
  hx_flow_arrays flow;
  const void *gradient; // [3][length]
  void *out;
} hx_convect_job;

// ---- Assembly

enum { HX_DENSE_MODES = 16 };

// The element matrices T_out' S_out A S_in T_in of one pair of components. Some entry of D is declared.
//
//     A[e][i][j] = sum over modes m, n and points q of B_out,m[q][i] D[m][n](e, q) B_in,n[q][j]
//
// Tensor bases are summed an axis at a time, through the pair tables of point/patterns.h. Dense ones form
// D B_in, and then one sum over (m, q). docs/arithmetic.md has both orders.
typedef struct {
  int dimension;             // of tensor bases; 0 for dense tables
  bool is_face;              // the last axis then has one point, which follows the others in the tables
  int points, rows, columns; // Q, and the P of the output and of the input: along an axis, if tensor
  int out_modes, in_modes;
  int64_t elements, factor_stride, out_stride;    // strides between planes, and between elements
  int32_t planes[HX_DENSE_MODES][HX_DENSE_MODES]; // [m][n]: the plane that holds that entry, or -1
  const int32_t *device_planes;                   // dense: the same, with rows `planes_stride` apart
  int planes_stride;
  const void *out_table, *in_table; // dense: [mode][point][node]. Tensor: B and G, likewise, on the host
  const void *pairs;                // tensor: their rounded products, [HX_PAIRS][points][rows][columns]
  const void *factors;              // [plane][element][point]
  hx_orientation out_orientation, in_orientation;
  void *out; // [element][row][column]
} hx_matrices_job;

// a.out[e][i] += those entries (i, j) of the oriented matrices whose column is the same entry of the vector
// as their row, one at a time by ascending j. Dense bases form those entries alone, with the matrices' bits.
typedef struct {
  hx_matrices_job a;
  const void *matrices;                        // [element][row][column], oriented; NULL for dense bases
  const int32_t *row_offsets, *column_offsets; // [element][node]; without them, only j = i matches
  int64_t shift;                               // a match has column offset = row offset + shift
} hx_diagonal_job;

// ---- Vector steps. Each works on `count` columns of one length, one column a component.

enum { HX_MAX_COLUMNS = 4, HX_MAX_DIRECTIONS = 8 };

// *numerator / *denominator, *numerator alone, or the constant, so that a scalar can stay on the device.
typedef struct {
  const double *numerator, *denominator;
  double constant;
} hx_scalar;

// Where a global sum goes. With resume, the terms join those that sum holds already.
typedef struct {
  hx_binned *sum;
  double *value; // may be NULL
  bool resume;
} hx_tally;

// out = sum_c a_c b_c, one chain from +0, or from out with resume.
typedef struct {
  int count;
  int64_t length;
  bool resume;
  const void *a[HX_MAX_COLUMNS], *b[HX_MAX_COLUMNS];
  void *out;
} hx_product_job;

// dot = sum (a b) w.
typedef struct {
  int count;
  int64_t length;
  const void *a[HX_MAX_COLUMNS], *b[HX_MAX_COLUMNS], *weights; // weights may be NULL
  hx_tally dot;
} hx_dot_job;

// p_new = beta p_old + z, or + (scale z) if there are scales.
typedef struct {
  int count;
  int64_t length;
  hx_scalar beta;
  const void *p_old[HX_MAX_COLUMNS], *z[HX_MAX_COLUMNS], *scale[HX_MAX_COLUMNS];
  void *p_new[HX_MAX_COLUMNS];
} hx_direction_job;

// The same for a kernel that makes its input so, on one vector.
typedef struct {
  hx_scalar beta;
  const void *p_old, *z, *scale;
} hx_new_direction;

// r -= alpha ap, rr = sum (r r) w and, if there are scales, rz = sum (r (scale r)) w.
typedef struct {
  int count;
  int64_t length;
  hx_scalar alpha;
  const void *ap[HX_MAX_COLUMNS], *scale[HX_MAX_COLUMNS], *weights;
  void *r[HX_MAX_COLUMNS];
  hx_tally rr, rz;
} hx_residual_job;

// x += alpha_j p_j, one fma a direction, in order. x may be one of them.
typedef struct {
  int directions;
  int64_t length;
  bool is_fresh; // whether x starts from -0, unread, so that the first fma is a product
  hx_scalar alpha[HX_MAX_DIRECTIONS];
  const void *p[HX_MAX_DIRECTIONS];
  void *x;
} hx_solution_job;

#endif
