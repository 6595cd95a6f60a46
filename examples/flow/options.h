// The command line.
#ifndef HEXACT_EXAMPLE_OPTIONS_H
#define HEXACT_EXAMPLE_OPTIONS_H

#include <hexact.h>

enum { MOST_REPEATS = 64, MOST_NUMBERS = 9 };

typedef struct {
  const char *name; // of the param that they set, if any
  int count;
  double values[MOST_NUMBERS];
} numbers;

typedef struct {
  int count;
  numbers given[MOST_REPEATS];
} repeated;

typedef struct {
  const char *mesh; // a file, or NULL for the box
  hx_box_options box;
  const char *problem, *map;
  int refine, map_order, degree;
  double dt, until, tolerance;
  repeated settings, probes;
  int report_every, save_every; // steps, or 0 for only the last
  const char *output, *checkpoint, *restart;
} options;

options read_options(int argc, char **argv);

#endif
