#include <hexact.h>

#include <cinttypes>
#include <cstdio>
#include <vector>

int main() {
  hx_context *context = nullptr;
  hx_mesh *mesh = nullptr;
  hx_space *space = nullptr;
  hx_operator *op = nullptr;
  hx_box_options box{};
  box.cells[0] = 3, box.cells[1] = 2, box.warp = 0.5;
  hx_space_options degree{};
  degree.degree = 4;
  hx_helmholtz_options terms{};
  terms.diffusion = 1, terms.mass = 2;
  if (hx_context_create(nullptr, &context) || hx_mesh_box(context, &box, &mesh) ||
      hx_space_create(mesh, &degree, &space) || hx_operator_helmholtz(space, &terms, &op))
    return 1;

  const int64_t nodes = hx_space_nodes(space);
  std::vector<double> ones(nodes, 1), solution(nodes);
  hx_vector *b = nullptr, *x = nullptr;
  hx_cg_options cg{};
  cg.op = op, cg.rtol = 1e-10;
  uint64_t digest = 0;
  if (hx_vector_borrow(context, HX_F64, nodes, HX_HOST, ones.data(), &b) ||
      hx_vector_borrow(context, HX_F64, nodes, HX_HOST, solution.data(), &x) ||
      hx_cg_solve(&cg, 1, &b, &x, nullptr) || hx_restriction_digest(hx_space_restriction(space), x, &digest))
    return 1;
  std::printf("%016" PRIx64 "\n", digest);
  for (void *handle : std::vector<void *>{x, b, op, space, mesh, context}) hx_release(handle);
}
