#include "options.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: example_flow MESH CASE.form --dt STEP --until TIME [OPTION]...\n"
                            "MESH is a file, or box:NXxNY[xNZ] for the unit square or cube.\n"
                            "  --periodic AXES     joins the opposite sides of a box, as in xz\n"
                            "  --refine LEVELS     halves each element so many times\n"
                            "  --map EXPRESSION    moves the mesh, as in '2 * pi * position'\n"
                            "  --map-order Q       of the moved cells; 1 keeps them straight (the degree)\n"
                            "  --degree P          of velocity and pressure (7)\n"
                            "  --tolerance T       of the linear solves, relative (1e-8)\n"
                            "  --set NAME=X[,Y]    changes a param of the case\n"
                            "  --probe X,Y[,Z]     reports the velocity and the pressure there\n"
                            "  --report-every N    steps between two lines of progress (1)\n"
                            "  --output FILE.pvd   writes a series for ParaView\n"
                            "  --checkpoint FILE   writes all that a run needs to go on\n"
                            "  --save-every N      steps between such writes (only at the end)\n"
                            "  --restart FILE      goes on from a checkpoint\n";

static numbers list_of(const char *text, char separator) {
  numbers list = {0};
  for (const char *rest = text; list.count < MOST_NUMBERS;) {
    char *end = NULL;
    const double value = list.values[list.count++] = strtod(rest, &end);
    if (end == rest || !isfinite(value) || (*end && *end != separator)) break;
    if (!*end) return list;
    rest = end + 1;
  }
  errx(EXIT_FAILURE, "cannot read '%s' as 1 to %d numbers with '%c' between them", text, MOST_NUMBERS,
       separator);
}

static double positive(const char *text) {
  char *end = NULL;
  const double value = strtod(text, &end);
  if (*end || value <= 0 || !isfinite(value)) errx(EXIT_FAILURE, "'%s' is not a positive number", text);
  return value;
}

static int whole(const char *text) {
  char *end = NULL;
  const long value = strtol(text, &end, 10);
  if (end == text || *end || value < 0 || value > INT32_MAX) errx(EXIT_FAILURE, "'%s' is not a count", text);
  return (int)value;
}

static numbers setting(char *text) {
  char *equals = strchr(text, '=');
  if (!equals) errx(EXIT_FAILURE, "'%s' is not NAME=VALUE", text);
  numbers list = list_of(equals + 1, ',');
  *equals = '\0';
  if (strcmp(text, "t") == 0) errx(EXIT_FAILURE, "t is the time, which the solver sets");
  list.name = text;
  return list;
}

static void append(repeated *option, numbers list) {
  if (option->count == MOST_REPEATS) errx(EXIT_FAILURE, "an option may come at most %d times", MOST_REPEATS);
  option->given[option->count++] = list;
}

static hx_box_options box_of(char *counts, const char *periodic) {
  hx_box_options box = {0};
  int d = 0;
  for (const char *count = strtok(counts, "x"); count; count = strtok(NULL, "x"), d++) {
    if (d == 3) errx(EXIT_FAILURE, "a box has at most 3 counts");
    box.cells[d] = whole(count);
    box.periodic[d] = strchr(periodic, "xyz"[d]);
  }
  for (const char *axis = periodic; *axis; axis++)
    if (!memchr("xyz", *axis, d)) errx(EXIT_FAILURE, "the box has no axis '%c'", *axis);
  return box;
}

options read_options(int argc, char **argv) {
  static const struct option names[] = {{"dt", required_argument, .val = 'd'},
                                        {"until", required_argument, .val = 'u'},
                                        {"periodic", required_argument, .val = 'P'},
                                        {"refine", required_argument, .val = 'R'},
                                        {"map", required_argument, .val = 'm'},
                                        {"map-order", required_argument, .val = 'M'},
                                        {"degree", required_argument, .val = 'D'},
                                        {"tolerance", required_argument, .val = 't'},
                                        {"set", required_argument, .val = 's'},
                                        {"probe", required_argument, .val = 'p'},
                                        {"report-every", required_argument, .val = 'e'},
                                        {"output", required_argument, .val = 'o'},
                                        {"checkpoint", required_argument, .val = 'c'},
                                        {"save-every", required_argument, .val = 'S'},
                                        {"restart", required_argument, .val = 'r'},
                                        {"help", no_argument, .val = 'h'},
                                        {0}};
  options o = {.degree = 7, .tolerance = 1e-8, .report_every = 1};
  const char *periodic = "";
  for (int option; (option = getopt_long(argc, argv, "", names, NULL)) != -1;) {
    switch (option) {
    case 'd': o.dt = positive(optarg); break;
    case 'u': o.until = positive(optarg); break;
    case 'P': periodic = optarg; break;
    case 'R': o.refine = whole(optarg); break;
    case 'm': o.map = optarg; break;
    case 'M': o.map_order = whole(optarg); break;
    case 'D': o.degree = whole(optarg); break;
    case 't': o.tolerance = positive(optarg); break;
    case 's': append(&o.settings, setting(optarg)); break;
    case 'p': append(&o.probes, list_of(optarg, ',')); break;
    case 'e': o.report_every = whole(optarg); break;
    case 'o': o.output = optarg; break;
    case 'c': o.checkpoint = optarg; break;
    case 'S': o.save_every = whole(optarg); break;
    case 'r': o.restart = optarg; break;
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: errx(EXIT_FAILURE, "see --help");
    }
  }
  if (argc - optind != 2 || o.dt == 0 || o.until == 0)
    errx(EXIT_FAILURE, "give a mesh, a case, --dt and --until; see --help");
  if (o.save_every && !o.output && !o.checkpoint)
    errx(EXIT_FAILURE, "--save-every needs --output or --checkpoint");
  if (o.map_order && !o.map) errx(EXIT_FAILURE, "--map-order needs --map");
  if (o.output && o.checkpoint && strcmp(o.output, o.checkpoint) == 0)
    errx(EXIT_FAILURE, "--output and --checkpoint name the same file");
  if (strncmp(argv[optind], "box:", 4) == 0) o.box = box_of(argv[optind] + 4, periodic);
  else if (*periodic) errx(EXIT_FAILURE, "--periodic is for a box: a file has its own periodic links");
  else o.mesh = argv[optind];
  o.problem = argv[optind + 1];
  return o;
}
