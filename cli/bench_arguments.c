// The command line of hexact bench.
#include "bench.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: hexact bench WORK [OPTIONS]\n\n"
    "Times a kernel, and compares the bytes that it must move with a copy timed in the same run.\n\n"
    "WORK is one of\n"
    "  bp1, bp2                 the mass operator on 1 or 3 components, at degree + 2 Gauss points\n"
    "  bp3, bp4                 the diffusion operator, likewise\n"
    "  bp5, bp6                 the diffusion operator at the Lobatto nodes\n"
    "  interp, grad             a basis at degree + 2 Gauss points, forward and transposed\n"
    "  convect                  3D convection on 15 arrays\n"
    "  convect-space            the same, with the geometry recomputed\n"
    "  dot                      a reproducible dot product\n"
    "  assemble                 the element matrices of bp3\n"
    "  elasticity               the Jacobian of a linear solid, as a form at degree + 1 Gauss points\n"
    "  neo-residual             the residual of a Neo-Hookean solid, likewise\n"
    "  neo-jacobian             its Jacobian\n"
    "  dense-apply              diffusion with dense tables and a stored D, at the sizes of tetrahedra\n"
    "bp1 to bp6 also time an iteration of unpreconditioned CG.\n\n"
    "  --degree P[,P...]        1 to 15 (default 3)\n"
    "  --dofs N                 unknowns, as nearly as whole elements allow, such as 2e7 (default 1e6)\n"
    "  --dim D                  1, 2 or 3 (default 3)\n"
    "  --mesh straight|curved   non-affine multilinear elements (default), or geometry of the degree\n"
    "  --basis tensor|dense     for assemble: by sum factorisation (default), or from dense tables\n"
    "  --precision f64|f32      (default f64)\n"
    "  --components N           for interp, grad, convect-space and dot (default 1)\n"
    "  --strategy S[,S...]      time each of these native kernels: point, slab or matrix, with :N for\n"
    "                           the Nth launch shape; or 'all' for every one that the case has\n"
    "  --json                   print one JSON object for each case\n\n"
    "The digest is of the result's bits, and is the same on every back end and strategy.\n\n"
    "Example: hexact bench bp5 --degree 3,5,7 --dofs 2e7\n";

static const struct option options[] = {
    {"degree", required_argument, NULL, 'p'},
    {"dofs", required_argument, NULL, 'n'},
    {"dim", required_argument, NULL, 'd'},
    {"mesh", required_argument, NULL, 'm'},
    {"basis", required_argument, NULL, 'b'},
    {"precision", required_argument, NULL, 'P'},
    {"components", required_argument, NULL, 'c'},
    {"strategy", required_argument, NULL, 's'},
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

const char *const mesh_names[] = {"straight", "curved", NULL};
const char *const basis_names[] = {"tensor", "dense", NULL};

static void parse_degrees(bench_run *run, char *text) {
  const text_list list = split(text, ',');
  run->degrees = allocate(list.count, sizeof *run->degrees);
  run->degree_count = list.count;
  for (int i = 0; i < list.count; i++)
    run->degrees[i] = (int)parse_integer("--degree", list.items[i], 1, HX_MAX_NODES - 1);
  free((void *)list.items);
}

bench_run parse_bench_run(int argc, char **argv) {
  bench_run run = {.shape = {.dimension = 3, .requested_dofs = 1000000}};
  bench_case *shape = &run.shape;
  char default_degree[] = "3", *degrees = default_degree, *strategies = NULL;
  for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
    switch (option) {
    case 'p': degrees = optarg; break;
    case 'n': shape->requested_dofs = parse_integer("--dofs", optarg, 1, INT64_C(100000000000)); break;
    case 'd': shape->dimension = (int)parse_integer("--dim", optarg, 1, 3); break;
    case 'm': shape->curved = parse_choice("--mesh", optarg, mesh_names) == 1; break;
    case 'b': shape->dense = parse_choice("--basis", optarg, basis_names) == 1; break;
    case 'P': shape->precision = parse_precision(optarg); break;
    case 'c': shape->components = (int)parse_integer("--components", optarg, 1, MAX_COMPONENTS); break;
    case 's': strategies = optarg; break;
    default: run.json = true;
    }
  }
  const bench_work *work = shape->work = find_work(only_operand(argc, argv, "a WORK"));
  if (work->dimension && shape->dimension != work->dimension)
    refuse("%s needs --dim %d, not %d", work->name, work->dimension, shape->dimension);
  if (shape->components == 0) shape->components = work->components ? work->components : 1;
  if (work->components && shape->components != work->components)
    refuse("%s needs --components %d, not %d", work->name, work->components, shape->components);
  if (shape->dense && strcmp(work->name, "assemble") != 0 && strcmp(work->name, "dense-apply") != 0)
    refuse("%s needs --basis tensor, not dense", work->name);
  parse_degrees(&run, degrees);
  if (!work->has_elements) {
    run.degrees[0] = 0;
    run.degree_count = 1;
  }
  run.all_strategies = strategies && strcmp(strategies, "all") == 0;
  if (strategies && !run.all_strategies) run.strategies = split(strategies, ',');
  return run;
}
