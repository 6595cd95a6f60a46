// A contraction along one direction of a tensor is a matrix product: unfold, multiply, fold.
#include "cpu/ref/ref.h"
#include "point/real.h"

#ifdef HX_HAVE_BLIS
#include <blis.h>
#endif

// out[rows][lines] = table in[columns][lines], where the job gives the table.
typedef void product(const hx_contract_job *job, int64_t lines, const real *in, real *out);

// The definition: each output is one chain of fma from +0, by ascending l.
static void multiply_by_chains(const hx_contract_job *job, int64_t lines, const real *in, real *out) {
  const real *table = job->table;
  for (int q = 0; q < job->rows; q++)
    for (int64_t n = 0; n < lines; n++) {
      real sum = 0;
      for (int l = 0; l < job->columns; l++)
        sum = real_fma(table[q * job->row_stride + l * job->column_stride], in[l * lines + n], sum);
      out[q * lines + n] = sum;
    }
}

#ifdef HX_HAVE_BLIS

// BLIS's packed path runs that very chain. Its path for small matrices splits the sum, so it is turned off.
static void multiply_by_blis(const hx_contract_job *job, int64_t lines, const real *in, real *out) {
  rntm_t runtime = BLIS_RNTM_INITIALIZER;
  bli_rntm_disable_l3_sup(&runtime);
  real one = 1, zero = 0;
  _Generic(one, double: bli_dgemm_ex, float: bli_sgemm_ex)(
      BLIS_NO_TRANSPOSE, BLIS_NO_TRANSPOSE, job->rows, lines, job->columns, &one, (real *)job->table,
      job->row_stride, job->column_stride, (real *)in, lines, 1, &zero, out, lines, 1, NULL, &runtime);
}

// Kernels without fma, or that split the sum, differ on almost any data.
const char *HX_TYPED(hx_ref_probe_blis)(const char **why) {
  enum { ROWS = 19, COLUMNS = HX_MAX_CHAIN, LINES = 37 };
  real table[ROWS * COLUMNS], in[COLUMNS * LINES], by_chains[ROWS * LINES], by_blis[ROWS * LINES];
  for (int i = 0; i < ROWS * COLUMNS; i++) table[i] = (real)(i % 23 - 11) / (real)(i + 3);
  for (int i = 0; i < COLUMNS * LINES; i++) in[i] = (real)(i % 29 - 14) / (real)(i + 7);
  const hx_contract_job job = {
      .rows = ROWS, .columns = COLUMNS, .row_stride = COLUMNS, .column_stride = 1, .table = table};
  bli_init();
  multiply_by_chains(&job, LINES, in, by_chains);
  multiply_by_blis(&job, LINES, in, by_blis);
  *why = "BLIS's kernels for this processor round differently";
  for (int i = 0; i < ROWS * LINES; i++)
    if (by_blis[i] != by_chains[i]) return NULL;
  return bli_arch_string(bli_arch_query_id());
}

static product *choose_product(const hx_ref *ref) {
  return ref->blis ? multiply_by_blis : multiply_by_chains;
}

#else

const char *HX_TYPED(hx_ref_probe_blis)(const char **why) {
  *why = "built without BLIS";
  return NULL;
}

static product *choose_product(const hx_ref *ref) {
  (void)ref;
  return multiply_by_chains;
}

#endif

// matrix[l][e][o][i] = in[e][o][l][i]
static void unfold(const hx_contract_job *job, real *matrix) {
  for (int l = 0; l < job->columns; l++)
    for (int64_t e = 0; e < job->elements; e++) {
      const real *in = (const real *)job->in + e * job->in_stride;
      for (int o = 0; o < job->outer; o++)
        for (int i = 0; i < job->inner; i++) *matrix++ = in[(o * job->columns + l) * job->inner + i];
    }
}

// out[e][o][q][i] (+)= matrix[q][e][o][i]
static void fold(const hx_contract_job *job, const real *matrix) {
  for (int q = 0; q < job->rows; q++)
    for (int64_t e = 0; e < job->elements; e++) {
      real *out = (real *)job->out + e * job->out_stride;
      for (int o = 0; o < job->outer; o++)
        for (int i = 0; i < job->inner; i++, matrix++) {
          real *entry = &out[(o * job->rows + q) * job->inner + i];
          *entry = job->add ? *entry + *matrix : *matrix;
        }
    }
}

// The identity: out[e][n] (+)= in[e][n].
static void pass(const hx_contract_job *job) {
  const int size = job->outer * job->rows * job->inner;
  for (int64_t e = 0; e < job->elements; e++) {
    const real *in = (const real *)job->in + e * job->in_stride;
    real *out = (real *)job->out + e * job->out_stride;
    for (int n = 0; n < size; n++) out[n] = job->add ? out[n] + in[n] : in[n];
  }
}

void HX_TYPED(hx_ref_contract)(hx_device *device, const hx_contract_job *job) {
  if (!job->table) {
    pass(job);
    return;
  }
  hx_ref *ref = (hx_ref *)device;
  const int64_t lines = job->elements * job->outer * job->inner;
  if (!lines) return; // on a rank with no elements
  const size_t bytes = (size_t)((job->columns + job->rows) * lines) * sizeof(real);
  if (bytes > ref->matrix_bytes) {
    void *grown = hx_reallocate(device->report, ref->matrices, 1, bytes);
    if (!grown) return;
    ref->matrices = grown;
    ref->matrix_bytes = bytes;
  }
  real *in = ref->matrices, *out = in + job->columns * lines;
  unfold(job, in);
  choose_product(ref)(job, lines, in, out);
  fold(job, out);
}
