// The command line of hexact solve.
#include "solve.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: hexact solve MESH [OPTIONS]\n\n"
    "Solves a form of your own by Newton's method, or -div(k grad u) + m u = f by conjugate "
    "gradients.\n\n" MESH_HELP "\n"
    "  --degree P                1 to 15 (default 3)\n"
    "  --quadrature RULE         gauss, with P + 2 points (default), or lobatto, with P + 1\n"
    "  --precision f64|f32       (default f64)\n"
    "  --precond NAME            none, jacobi, block-jacobi or multigrid (default: multigrid where it\n"
    "                            pays, else jacobi)\n"
    "  --rtol R                  stop at |r| <= R |b| (default 1e-8, or 1e-5 in f32)\n"
    "  --max-iter N              give up after N iterations, with exit status 1 (default 100000)\n"
    "  --probe X,Y,Z             report u, or a form's first unknown, at this point. Repeatable\n"
    "  --output FILE             write u as FILE.vtu for ParaView, or draw it as FILE.png\n"
    "  --json                    print one JSON object for each solve\n\n"
    "Your own physics:\n"
    "  --form FILE               solve the form's residual = 0, and report its results; --output also\n"
    "                            writes those at the nodes\n"
    "  --set NAME=VALUE          change a param, such as mu=2 or b=[1,0]. Repeatable. One may list values,\n"
    "                            mu=1,2,4, to solve for each in turn from the last solution\n\n"
    "Or else the built-in equation. K, M, F and VALUE are numbers, or expressions in x, y and z:\n"
    "  --diffusion K             k >= 0 (default 1)\n"
    "  --mass M                  m >= 0 (default 0)\n"
    "  --source F                f (default 1)\n"
    "  --components N            solve N copies as one coupled system (default 1)\n"
    "  --dirichlet GROUP=VALUE   fix u on a group, given by name or number, or on the whole\n"
    "                            boundary: every face that has one element. Repeatable; the last wins\n"
    "                            where groups meet, and other faces are natural (default boundary=0)\n"
    "  --manufactured            take f and the boundary values from a known smooth solution, and\n"
    "                            report l2_error\n\n"
    "It reports the true relative residual, the integral of u (summed over the components) and a digest\n"
    "of u's bits. All figures but the times are the same on every back end and, under mpirun, on any\n"
    "number of ranks.\n\n"
    "Examples: hexact solve box:8x8x8 --degree 5 --dirichlet xmin=0 --dirichlet 'xmax=sin(pi*y)'\n"
    "          hexact solve box:8x4x4 --form examples/forms/neo_hookean.form --set pull=0.1,0.2\n";

static const struct option options[] = {
    {"degree", required_argument, NULL, 'p'},
    {"quadrature", required_argument, NULL, 'q'},
    {"diffusion", required_argument, NULL, 'k'},
    {"mass", required_argument, NULL, 'm'},
    {"source", required_argument, NULL, 'f'},
    {"components", required_argument, NULL, 'c'},
    {"precision", required_argument, NULL, 'P'},
    {"dirichlet", required_argument, NULL, 'd'},
    {"manufactured", no_argument, NULL, 'M'},
    {"form", required_argument, NULL, 'F'},
    {"set", required_argument, NULL, 's'},
    {"precond", required_argument, NULL, 'C'},
    {"rtol", required_argument, NULL, 'r'},
    {"max-iter", required_argument, NULL, 'i'},
    {"probe", required_argument, NULL, 'b'},
    {"output", required_argument, NULL, 'o'},
    MESH_OPTIONS,
    {"json", no_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

void require_range(const char *what, double value, hx_precision precision) {
  if (precision == HX_F32 && (fabs(value) > (double)FLT_MAX || (value != 0 && (float)value == 0)))
    refuse("%s %g is outside the range of f32", what, value);
}

coefficient parse_coefficient(const char *option, const char *text, double least, hx_precision precision) {
  if (!is_number(text)) return (coefficient){option, .expression = text};
  const double number = parse_real(option, text, least);
  require_range(option, number, precision);
  return (coefficient){option, .number = number};
}

// The options of the built-in equation, as they were given.
typedef struct {
  const char *diffusion, *mass, *source;
} equation;

static void parse_equation(solve_request *request, equation e) {
  if (request->settings.count > 0) refuse("--set changes a param of a form, so it needs --form");
  if (request->manufactured && (e.source || request->conditions.count > 0))
    refuse("--manufactured has its own source and boundary values: leave out --source and --dirichlet");
  const hx_precision precision = request->precision;
  request->diffusion = parse_coefficient("--diffusion", e.diffusion ? e.diffusion : "1", 0, precision);
  request->mass = parse_coefficient("--mass", e.mass ? e.mass : "0", 0, precision);
  request->source = parse_coefficient("--source", e.source ? e.source : "1", -DBL_MAX, precision);
  if (request->diffusion.expression || request->mass.expression) {
    if (request->manufactured) refuse("--manufactured needs numbers for --diffusion and --mass");
  } else if (request->diffusion.number == 0 && request->mass.number == 0) {
    refuse("--diffusion and --mass cannot both be 0");
  }
}

static void refuse_equation(const solve_request *request, equation e) {
  const char *option = e.diffusion                 ? "--diffusion"
                       : e.mass                    ? "--mass"
                       : e.source                  ? "--source"
                       : request->components != 1  ? "--components"
                       : request->conditions.count ? "--dirichlet"
                       : request->manufactured     ? "--manufactured"
                                                   : NULL;
  if (option) refuse("%s is for the built-in equation, which --form replaces: write it in the form", option);
}

const char *const preconditioner_names[] = {[HX_PRECONDITIONER_NONE] = "none",
                                            [HX_PRECONDITIONER_JACOBI] = "jacobi",
                                            [HX_PRECONDITIONER_MULTIGRID] = "multigrid",
                                            [HX_PRECONDITIONER_BLOCK_JACOBI] = "block-jacobi",
                                            NULL};

solve_request parse_solve_request(int argc, char **argv) {
  static const char *const rules[] = {[HX_GAUSS] = "gauss", [HX_LOBATTO] = "lobatto", NULL};
  solve_request request = {.degree = DEFAULT_DEGREE,
                           .components = 1,
                           .rtol = (double)NAN, // stands for "not given", since no parser returns it
                           .conditions.items = (char **)allocate(argc, sizeof(char *)),
                           .settings.items = (char **)allocate(argc, sizeof(char *)),
                           .probes.items = (char **)allocate(argc, sizeof(char *)),
                           .preconditioner = -1,
                           .max_iterations = 100000};
  equation built_in = {0};
  for (int option; (option = next_option(argc, argv, options, help)) != -1;) {
    switch (option) {
    case 'p': request.degree = (int)parse_integer("--degree", optarg, 1, HX_MAX_NODES - 1); break;
    case 'q': request.quadrature = (hx_quadrature)parse_choice("--quadrature", optarg, rules); break;
    case 'k': built_in.diffusion = optarg; break;
    case 'm': built_in.mass = optarg; break;
    case 'f': built_in.source = optarg; break;
    case 'c': request.components = (int)parse_integer("--components", optarg, 1, MAX_COMPONENTS); break;
    case 'P': request.precision = parse_precision(optarg); break;
    case 'd': request.conditions.items[request.conditions.count++] = optarg; break;
    case 'F': request.form = optarg; break;
    case 's': request.settings.items[request.settings.count++] = optarg; break;
    case 'M': request.manufactured = true; break;
    case 'C': request.preconditioner = parse_choice("--precond", optarg, preconditioner_names); break;
    case 'r': request.rtol = parse_real("--rtol", optarg, 0); break;
    case 'i': request.max_iterations = parse_integer("--max-iter", optarg, 1, INT32_MAX); break;
    case 'b': request.probes.items[request.probes.count++] = optarg; break;
    case 'o': request.output = optarg; break;
    case 'j': request.json = true; break;
    default: parse_mesh_option(option, &request.mesh);
    }
  }
  request.mesh.name = only_operand(argc, argv, "a MESH");
  if (isnan(request.rtol)) request.rtol = request.precision == HX_F32 ? 1e-5 : 1e-8;
  if (request.form) refuse_equation(&request, built_in);
  else parse_equation(&request, built_in);
  return request;
}
