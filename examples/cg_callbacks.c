// CG with our own operator, preconditioner and monitor: finite differences for -u'' + 100 x u = f.
#include "example.h"

enum { N = 63 }; // the points inside [0,1], with u = 0 at both ends
static const double h = 1.0 / (N + 1);

static double position(int i) { return (i + 1) * h; }
static double diagonal(int i) { return 2 / (h * h) + 100 * position(i); }

// The vectors live in the context's memory. A GPU code would launch its own kernel on hx_vector_data(in[0])
// and `stream`; this one goes by way of the host, which works everywhere.
static hx_status apply(void *user, int count, hx_vector *const in[], hx_vector *const out[], void *stream) {
  (void)user, (void)count, (void)stream;
  double u[1 + N + 1] = {0}, au[N];
  const hx_status status = hx_vector_read(in[0], u + 1);
  if (status != HX_SUCCESS) return status;
  for (int i = 0; i < N; i++) au[i] = diagonal(i) * u[i + 1] - (u[i] + u[i + 2]) / (h * h);
  return hx_vector_write(out[0], au);
}

// A callback may also call the library, and then stays on the device.
static hx_status precondition(void *user, int count, hx_vector *const in[], hx_vector *const out[],
                              void *stream) {
  (void)count, (void)stream;
  const hx_vector *inverse_diagonal = user;
  return hx_vector_multiply(inverse_diagonal, in[0], out[0]);
}

static hx_status monitor(void *user, int64_t iteration, double residual) {
  (void)user;
  if (iteration % 16 == 0) printf("iteration %2d: |r| = %.3e\n", (int)iteration, residual);
  return HX_SUCCESS;
}

int main(void) {
  check(hx_context_create(NULL, &context));

  // The differences are exact for the solution u = x (1 - x).
  double f[N], u[N] = {0}, reciprocals[N];
  for (int i = 0; i < N; i++) {
    const double x = position(i);
    f[i] = 2 + 100 * x * x * (1 - x);
    reciprocals[i] = 1 / diagonal(i);
  }
  hx_vector *rhs = borrow(f, N), *solution = borrow(u, N), *inverse_diagonal = new_vector(N);
  check(hx_vector_write(inverse_diagonal, reciprocals));

  const hx_cg_options options = {.apply = apply,
                                 .precondition = precondition,
                                 .monitor = monitor,
                                 .user = inverse_diagonal,
                                 .rtol = 1e-12,
                                 .max_iterations = 200};
  hx_cg_result result;
  check(hx_cg_solve(&options, 1, &rhs, &solution, &result));
  printf("%s: converged in %d iterations\n", hx_context_backend(context), (int)result.iterations);
  for (int i = 0; i < N; i++) expect_near(u[i], position(i) * (1 - position(i)), 1e-10);

  release_all((void *[]){rhs, solution, inverse_diagonal, context, NULL});
  return 0;
}
