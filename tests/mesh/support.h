// What the mesh tests share: a context, a scratch folder, the gmsh program, text edits and measurements.
#ifndef HX_TESTS_MESH_SUPPORT_H
#define HX_TESTS_MESH_SUPPORT_H

#include <hexact.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { SKIPPED = 77 };

extern hx_context *context;

// A group's set-up and tear-down. In between, the working directory is an empty scratch folder.
int enter_scratch(void **state);
int leave_scratch(void **state);

#define SUCCEEDS(call) expect_success(call)
void expect_success(hx_status status);
void expect_near(double value, double expected, double tolerance);

// ---- Files

// Whether the program ran and succeeded. Its output goes to the log.
bool run_program(char *const arguments[], const char *log);

bool have_gmsh(void);

// Runs a .geo script, which meshes and saves for itself. It may include "square.geo" or "cube.geo": the unit
// square or cube of n elements a side, not yet meshed. Their sides are the entities xmin, xmax, ymin and so
// on.
__attribute__((format(printf, 1, 2))) void run_gmsh(const char *format, ...);

// The options for format 2.2 as text, 2.2 in binary, 4.1 as text and 4.1 in binary.
extern const char *const formats[4];

FILE *open_file(const char *path, const char *mode);
char *load(const char *path, size_t *size /* may be NULL */); // for free
void save(const char *path, const void *bytes, size_t size);
void save_text(const char *path, const char *text);

// Copies a text file with each occurrence of `old` replaced. There must be one.
void replace(const char *from, const char *to, const char *old, const char *with);

// Copies a text file without the lines from each that starts with `first` to the next that starts with
// `last`.
void cut(const char *from, const char *to, const char *first, const char *last);

// Copies a text file of format 2.2 with its nodes moved.
typedef void point_map(double x[3]);
void move_nodes(const char *from, const char *to, point_map *move);

// ---- Measurements. Arrays are for free.

hx_mesh *read_mesh(const char *path); // which must earn no warning
hx_mesh_info info_of(const hx_mesh *mesh);
hx_space *space_on(hx_mesh *mesh, int degree, hx_quadrature quadrature);
double *geometry_of(hx_space *space, hx_quantity quantity, int64_t length);
bool *marks_of(const hx_space *space, const char *group);
int64_t count_marked(const hx_space *space, const char *group);

typedef struct {
  int64_t elements, nodes, boundary_nodes; // at degree 3
  double volume;
  double moment; // the integral of x y^2 z^3, over the coordinates that the mesh has
} summary;

summary summarize(hx_mesh *mesh);
summary summarize_file(const char *path);
void expect_summary(summary found, summary expected);

// Checks that all elements that hold a node put it at one position, after `fold`, which may be NULL, has
// mapped periodic images together. Returns the count of nodes.
int64_t expect_continuous(hx_mesh *mesh, int degree, point_map *fold);

// Folds the unit box in all directions.
void fold_box(double x[3]);

#endif
