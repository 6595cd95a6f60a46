// The set-up of one level. Its unknowns are grouped in points, and its matrix has a block for each pair of
// them that is coupled.
//
// At degree 1 a point is a vertex with all its components; or with one, if no term couples them. Below that
// it is an aggregate, whose unknowns are the amounts of each constant and each further mode of the near null
// space.
#ifndef HX_SOLVE_MULTIGRID_COARSE_POINTS_H
#define HX_SOLVE_MULTIGRID_COARSE_POINTS_H

#include "solve/multigrid/coarse/coarse.h"
#include "solve/multigrid/coarse/sparse.h"

// Those of this rank.
typedef struct {
  int32_t count;
  int size;             // the unknowns of each, of which the first are for
  int constants, modes; // the constants; at degree 1 there is none for the further modes
  int depth;            // 0 at degree 1
  hx_key *names;        // of its vertex, or of its aggregate's root: the least (global element, local vertex)
  double *near_null;    // [point][constant][mode]: the modes at that vertex

  // [point][size]: what the diagonal would be with no cancellation. A pivot that is rounding error beside it
  // belongs to a null vector, and that unknown is left out.
  double *magnitudes;

  // [point][size][size]: G and G^-T, where G D G' = I for the matrix's diagonal block D. A cycle works on
  // G A G', so Jacobi's method is block Jacobi there. Both are NULL, for the identity, on a factored level.
  double *scales, *unscales;
} hx_points;

// ---- points.c

// Makes room for the names, the modes and the magnitudes. False after a failure.
bool hx_points_reserve(const hx_setup *setup, hx_points *points);
void hx_points_free(hx_points *points);

// Sets the magnitudes: from the matrix at degree 1, and else from those above and the restriction
// (collective).
void hx_points_measure(const hx_setup *setup, const hx_points *points, const hx_sparse *a);
void hx_points_inherit(const hx_setup *setup, const hx_points *points, const hx_points *fine,
                       const hx_sparse *down);

void hx_points_scale(const hx_setup *setup, hx_points *points, const hx_sparse *a);

// With a = L D U, of n rows, it sets g = |D|^(-1/2) L^-1 and leaves D on the diagonal of a. So a^-1 = g' g if
// a is symmetric and definite, a form that stays semidefinite when it is rounded. The row of g is 0 for a
// null pivot, and with `definite` for a negative one.
void hx_eliminate(int n, bool definite, double *a, const double *magnitudes, double *g);

// ---- assemble.c

typedef struct {
  hx_points points;
  hx_sparse matrix;      // whose masked rows and columns are 0
  hx_sparse entry, exit; // from the problem's vectors to the points, and back
} hx_assembly;

// Collective. Its matrices are connected.
hx_assembly hx_assemble_points(const hx_setup *setup, const hx_coarse_problem *problem);

// ---- strength.c, aggregate.c and interpolate.c

// The scalar that stands for a block: its trace over the constants. For elasticity, those make a Laplacian.
static inline double hx_coupling(const hx_sparse *a, int constants, int32_t entry) {
  const double *block = hx_sparse_block(a, entry);
  double trace = block[0];
  for (int c = 1; c < constants; c++) trace += block[c * (a->width + 1)];
  return trace;
}

// Collective. [entry]: how hard a coupling pulls if it is strong, and else 0. It lasts until the call ends.
const float *hx_strong_pulls(const hx_setup *setup, const hx_points *points, const hx_sparse *a);

// Its arrays last until the call ends.
typedef struct {
  int32_t count;
  int32_t *roots; // [aggregate]: its point
  hx_home *homes; // [point, with the matrix's ghosts]: its aggregate, or a rank of -1
} hx_aggregates;

// Both are collective. The interpolation is connected, and it sets the coarse points but for their
// magnitudes.
hx_aggregates hx_aggregate(const hx_setup *setup, const hx_points *points, const hx_sparse *a,
                           const float *pulls);
hx_sparse hx_interpolation(const hx_setup *setup, const hx_points *points, const hx_sparse *a,
                           hx_points *coarse);

// Bits that depend on a point's name, its depth and the seed alone.
uint64_t hx_point_hash(const hx_points *points, int32_t point, int seed);

#endif
