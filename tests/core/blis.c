// ref's contractions really go through BLIS: this program stands between the two, and counts the products.
// With the argument "generic" it forces BLIS's portable kernels, which have no fma, so ref must do without.
#define _GNU_SOURCE                 // RTLD_NEXT
#define bli_dgemm_ex declared_dgemm // the header's prototypes differ between versions, but only by const
#define bli_sgemm_ex declared_sgemm
#include <blis.h>
#undef bli_dgemm_ex
#undef bli_sgemm_ex

#include "conformance/suite.h"
#include "support.h"

#include <dlfcn.h>

#define GEMM_PARAMETERS                                                                                      \
  trans_t ta, trans_t tb, dim_t m, dim_t n, dim_t k, void *alpha, void *a, inc_t rsa, inc_t csa, void *b,    \
      inc_t rsb, inc_t csb, void *beta, void *c, inc_t rsc, inc_t csc, void *control, void *runtime
#define GEMM_ARGUMENTS ta, tb, m, n, k, alpha, a, rsa, csa, b, rsb, csb, beta, c, rsc, csc, control, runtime

typedef void gemm(GEMM_PARAMETERS);
HX_API gemm bli_dgemm_ex, bli_sgemm_ex;

static int64_t multiplications[2]; // by precision

static gemm *counted(const char *name, hx_precision precision, int64_t count) {
  gemm *next = NULL;
  *(void **)&next = dlsym(RTLD_NEXT, name);
  multiplications[precision] += count;
  return next;
}

void bli_dgemm_ex(GEMM_PARAMETERS) { counted(__func__, HX_F64, m * n * k)(GEMM_ARGUMENTS); }
void bli_sgemm_ex(GEMM_PARAMETERS) { counted(__func__, HX_F32, m * n * k)(GEMM_ARGUMENTS); }

enum { P = 4, Q = 5, ELEMENTS = 6 };

static int64_t multiplications_in_an_apply(hx_precision precision) {
  hx_space *space = box_space((hx_box_options){.cells = {1, 2, 3}}, (hx_space_options){P - 1, .points = Q});
  hx_operator *op = helmholtz(space, (hx_helmholtz_options){1, .precision = precision});
  const int64_t before = multiplications[precision];
  act(op, HX_APPLY, random_vector(precision, hx_space_nodes(space)));
  return multiplications[precision] - before;
}

TEST(blis_does_every_multiplication_of_the_contractions) {
  if (strstr(hx_context_description(context), "round differently")) skip();
  assert_non_null(strstr(hx_context_description(context), "by BLIS"));
  const int interpolation = Q * P * (P * P + P * Q + Q * Q), gradient = 3 * power(Q, 4);
  EACH_PRECISION(precision) {
    assert_int_equal(multiplications_in_an_apply(precision), ELEMENTS * 2 * (interpolation + gradient));
  }
}

static void fail_with(const char *backend, const char *text) { fail_msg("%s: %s", backend, text); }

TEST(the_plain_loop_is_announced_and_gives_the_recorded_bits) {
  assert_non_null(strstr(hx_context_description(context), "plain fma loop"));
  EACH_PRECISION(precision) { assert_int_equal(multiplications_in_an_apply(precision), 0); }
  const suite_plan plan = {LEVEL_QUICK, .failure = fail_with};
  for (int n = 0; suite_operation(n); n++) assert_true(suite_run(&plan, n, context, context).values > 0);
}

int main(int argc, char **argv) {
  const struct CMUnitTest native[] = {ENTRY(blis_does_every_multiplication_of_the_contractions)};
  const struct CMUnitTest generic[] = {ENTRY(the_plain_loop_is_announced_and_gives_the_recorded_bits)};
  if (argc < 2 || strcmp(argv[1], "generic") != 0) return cmocka_run_group_tests(native, NULL, NULL);
  char number[16]; // 25 in BLIS 0.9
  snprintf(number, sizeof number, "%d", BLIS_ARCH_GENERIC);
  setenv("BLIS_ARCH_TYPE", number, 1);
  return cmocka_run_group_tests(generic, NULL, NULL);
}
