// hexact solve. Every figure but the times comes from the library's reproducible operators and sums.
#include "solve.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

hx_status show_convergence(void *user, int64_t iteration, double residual) {
  convergence *state = user;
  if (iteration == 0) state->first_residual = residual;
  if (residual > 0 && wall_seconds() - state->shown_at > 0.1) {
    const double fall = residual / state->first_residual; // progress is by digits gained
    const double done = state->rtol > 0 && state->rtol < 1 ? log(fall) / log(state->rtol) : 0;
    show_progress("%s %" PRId64 ", residual %.2e, %d%%", state->step, iteration, fall,
                  (int)(100 * fmin(fmax(done, 0), 1)));
    state->shown_at = wall_seconds();
  }
  return HX_SUCCESS;
}

bool has_converged(hx_context *context, hx_status status) {
  clear_progress();
  if (status == HX_NOT_CONVERGED || status == HX_INDEFINITE || status == HX_NOT_FINITE)
    remark("%s", hx_context_message(context));
  else require(context, status);
  require(context, hx_context_synchronize(context));
  return status == HX_SUCCESS;
}

void check_residual(const solve_request *request, double residual) {
  const double far = 100;
  if (!(residual > far * request->rtol)) return;
  warn("the true residual, %.2g, is far above the tolerance, %g: rounding in %s holds it there, so u "
       "may be less accurate than was asked",
       residual, request->rtol, precision_name(request->precision));
}

int solve_command(int argc, char **argv) {
  join_ranks();
  const solve_request request = parse_solve_request(argc, argv);
  const double start = wall_seconds();
  domain d = open_domain(&request);
  const bool converged = (request.form ? solve_form : solve_helmholtz)(&d, start);
  close_domain(&d);
  free((void *)request.conditions.items);
  free((void *)request.settings.items);
  free((void *)request.probes.items);
  return converged ? 0 : EXIT_CHECK_FAILED;
}
