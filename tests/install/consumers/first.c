#include <hexact.h>
#include <inttypes.h>
#include <stdio.h>

int main(void) {
  hx_context *context = NULL;
  hx_mesh *mesh = NULL;
  hx_space *space = NULL;
  hx_operator *op = NULL;
  hx_vector *b = NULL, *x = NULL;
  uint64_t digest = 0;
  const bool failed = hx_context_create(NULL, &context) ||
                      hx_mesh_box(context, &(hx_box_options){.cells = {3, 2}, .warp = 0.5}, &mesh) ||
                      hx_space_create(mesh, &(hx_space_options){.degree = 4}, &space) ||
                      hx_operator_helmholtz(space, &(hx_helmholtz_options){.diffusion = 1, .mass = 2}, &op) ||
                      hx_vector_create(context, HX_F64, hx_space_nodes(space), &b) || hx_vector_fill(b, 1) ||
                      hx_vector_create(context, HX_F64, hx_space_nodes(space), &x) ||
                      hx_cg_solve(&(hx_cg_options){.op = op, .rtol = 1e-10}, 1, &b, &x, NULL) ||
                      hx_restriction_digest(hx_space_restriction(space), x, &digest);
  if (failed) fprintf(stderr, "%s\n", hx_context_message(context));
  else printf("%016" PRIx64 "\n", digest);
  void *const handles[] = {x, b, op, space, mesh, context};
  for (int i = 0; i < 6; i++) hx_release(handles[i]);
  return failed;
}
