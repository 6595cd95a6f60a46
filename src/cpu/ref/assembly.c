// Element matrices, and their diagonals. As a tensor, a matrix has its columns along x and its rows along y.
#include "cpu/ref/tensor.h"

// D[m][n] at the points of a batch.
static tensor factor(const batch *b, const hx_matrices_job *job, tensor shape, int m, int n) {
  return view(b, shape, (const real *)job->factors + job->planes[m][n] * job->factor_stride);
}

// D B_in for dense tables, whose rows are (mode, point).
static tensor coupled_table(batch *b, const hx_matrices_job *job) {
  const int Q = job->points, N = job->columns, depth = job->out_modes * Q;
  const real *B_in = job->in_table;
  const tensor DB = make(b, (tensor){.extent = {N, depth, 1}});
  for (int64_t i = 0; i < length_of(b, DB); i++) DB.at[i] = 0;
  for (int m = 0; m < job->out_modes; m++)
    for (int n = 0; n < job->in_modes; n++) {
      if (job->planes[m][n] < 0) continue;
      const tensor D = factor(b, job, cube(1, Q), m, n);
      for (int64_t e = 0; e < b->count; e++)
        for (int q = 0; q < Q; q++) {
          real *row = &DB.at[(e * depth + m * Q + q) * N];
          for (int j = 0; j < N; j++) row[j] = real_fma(D.at[e * Q + q], B_in[(n * Q + q) * N + j], row[j]);
        }
    }
  return DB;
}

// B_out' (D B_in)
static tensor dense_product(batch *b, const hx_matrices_job *job) {
  const matrix B_out = by_rows(job->out_table, job->out_modes * job->points, job->rows);
  return along(b, Y, transpose(B_out), coupled_table(b, job));
}

// From the points to the pairs (i, j) of nodes: B B, B G, G B or G G, transposed.
static matrix pair_table(const hx_matrices_job *job, int pair) {
  const int width = job->rows * job->columns;
  return transpose(by_rows((const real *)job->pairs + pair * job->points * width, job->points, width));
}

// From [(iz, jz)][(iy, jy)][(ix, jx)] to [(iz, iy, ix)][(jz, jy, jx)].
static tensor separate_rows_from_columns(batch *b, const hx_matrices_job *job, tensor pairs) {
  const int d = job->dimension, M = job->rows, N = job->columns;
  const tensor A = make(b, (tensor){.extent = {hx_power(N, d), hx_power(M, d), 1}});
  for (int p = 0; p < size_of(A); p++) {
    int row = 0, column = 0;
    for (int axis = 0, rest = p; axis < d; axis++, rest /= M * N) {
      const int i = rest % (M * N) / N, j = rest % N; // the pair along this axis
      row += i * hx_power(M, axis);
      column += j * hx_power(N, axis);
    }
    for (int64_t e = 0; e < b->count; e++)
      A.at[e * size_of(A) + row * A.extent[X] + column] = pairs.at[e * size_of(A) + p];
  }
  return A;
}

// The same for tensor bases. The product of two modes is a tensor product of pair tables, so each D[m][n] is
// contracted along z, y and x in turn. Those that have the same table along x are added before that step.
static tensor tensor_product(batch *b, const hx_matrices_job *job) {
  const int d = job->dimension;
  tensor pairs = {0};
  for (int along_x = 0; along_x < HX_PAIRS; along_x++) {
    tensor sum = {0};
    for (int m = 0; m <= d; m++)
      for (int n = 0; n <= d; n++) {
        if (job->planes[m][n] < 0 || hx_pair_along(X, m, n) != along_x) continue;
        tensor term = factor(b, job, cube(d, job->points), m, n);
        for (int axis = d - 1; axis > X; axis--)
          term = along(b, axis, pair_table(job, hx_pair_along(axis, m, n)), term);
        sum = plus(b, sum, term);
      }
    if (sum.at) pairs = plus(b, pairs, along(b, X, pair_table(job, along_x), sum));
  }
  return separate_rows_from_columns(b, job, pairs);
}

// T' S along an axis, with each element's own signs S and tridiagonal T.
static tensor orient(batch *b, int axis, hx_orientation orientation, tensor A) {
  if (!hx_is_oriented(orientation)) return A;
  const tensor oriented = make(b, A);
  const int outer = axis == X ? A.extent[Y] : 1, inner = axis == Y ? A.extent[X] : 1;
  hx_orient_job job = hx_orient_job_of(hx_orientation_from(orientation, b->first), b->count, outer, inner);
  job.transpose = true;
  job.in = A.at;
  job.out = oriented.at;
  HX_TYPED(hx_ref_kernels).orient(b->scratch.device, &job);
  return oriented;
}

// A = (T_out' S_out (B_out' D B_in)) S_in T_in
bool HX_TYPED(hx_ref_matrices)(hx_device *device, const hx_matrices_job *job) {
  EACH_BATCH (b, device, job->elements, hx_matrices_size(job)) {
    tensor A = job->dimension ? tensor_product(&b, job) : dense_product(&b, job);
    A = orient(&b, Y, job->out_orientation, A); // T_out' S_out A
    A = orient(&b, X, job->in_orientation, A);  // A S_in T_in
    store(&b, A, job->out, job->out_stride, false);
  }
  return hx_note_fused(device);
}

// ---- Single entries of dense bases, with DB that of one element

// A[i][j]
static real entry(const hx_matrices_job *job, const real *DB, int i, int j) {
  const real *B_out = job->out_table;
  const int depth = job->out_modes * job->points;
  real total = (real)-0.0;
  for (int start = 0; start < depth; start += HX_MAX_CHAIN) {
    real sum = 0;
    for (int k = start; k < start + HX_MAX_CHAIN && k < depth; k++)
      sum = real_fma(B_out[k * job->rows + i], DB[k * job->columns + j], sum);
    total += sum;
  }
  return total;
}

// The nodes that entry l of T' S v takes from v.
static int first_read(hx_orientation o, int l) { return o.tridiagonal && l > 0 ? l - 1 : l; }
static int last_read(hx_orientation o, int l) { return o.tridiagonal && l + 1 < o.nodes ? l + 1 : l; }

// One more term of that entry: T[k][l] S[k] v[k], where v[k] is `value`.
static real add_term(hx_orientation o, int64_t element, int k, int l, real value, real sum) {
  const int64_t node = element * o.nodes + k;
  if (o.signs && o.signs[node]) value = -value;
  return o.tridiagonal ? real_fma(o.tridiagonal[3 * node + 1 + l - k], value, sum) : value;
}

// ((T_out' S_out A) S_in T_in)[i][j]
static real oriented_entry(const hx_matrices_job *job, const real *DB, int64_t element, int i, int j) {
  const hx_orientation out = job->out_orientation, in = job->in_orientation;
  real right = 0;
  for (int l = first_read(in, j); l <= last_read(in, j); l++) {
    real left = 0;
    for (int k = first_read(out, i); k <= last_read(out, i); k++)
      left = add_term(out, element, k, i, entry(job, DB, k, l), left);
    right = add_term(in, element, l, j, left, right);
  }
  return right;
}

void HX_TYPED(hx_ref_diagonal)(hx_device *device, const hx_diagonal_job *job) {
  const int M = job->a.out_orientation.nodes, N = job->a.in_orientation.nodes;
  const real *matrices = job->matrices;
  real *out = job->a.out;
  EACH_BATCH (b, device, job->a.elements, hx_matrices_size(&job->a)) {
    const tensor DB = matrices ? (tensor){0} : coupled_table(&b, &job->a);
    for (int64_t e = b.first; e < b.first + b.count; e++)
      for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
          const int64_t row = e * M + i;
          if (job->row_offsets ? job->column_offsets[e * N + j] != job->row_offsets[row] + job->shift
                               : j != i)
            continue;
          out[row] += matrices ? matrices[row * N + j]
                               : oriented_entry(&job->a, DB.at + (e - b.first) * size_of(DB), e, i, j);
        }
  }
}
