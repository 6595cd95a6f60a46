#include "support.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

hx_context *context;
static char scratch[4096];

const char *const formats[4] = {
    "Mesh.MshFileVersion = 2.2; Mesh.Binary = 0;", "Mesh.MshFileVersion = 2.2; Mesh.Binary = 1;",
    "Mesh.MshFileVersion = 4.1; Mesh.Binary = 0;", "Mesh.MshFileVersion = 4.1; Mesh.Binary = 1;"};

static const char square[] =
    "Point(1) = {0,0,0}; Point(2) = {1,0,0}; Point(3) = {1,1,0}; Point(4) = {0,1,0};\n"
    "Line(1) = {1,4}; Line(2) = {2,3}; Line(3) = {1,2}; Line(4) = {4,3};\n"
    "Curve Loop(1) = {3,2,-4,-1}; Plane Surface(1) = {1};\n"
    "Transfinite Curve{:} = n + 1; Transfinite Surface{:}; Recombine Surface{:};\n"
    "xmin = 1; xmax = 2; ymin = 3; ymax = 4;\n";
static const char cube[] =
    "Include \"square.geo\";\n"
    "swept[] = Extrude {0,0,1} { Surface{1}; };\n"
    "Transfinite Curve{:} = n + 1; Transfinite Surface{:}; Recombine Surface{:}; Transfinite Volume{:};\n"
    "zmin = 1; zmax = swept[0]; ymin = swept[2]; xmax = swept[3]; ymax = swept[4]; xmin = swept[5];\n";

int enter_scratch(void **state) {
  (void)state;
  const char *parent = getenv("TMPDIR");
  snprintf(scratch, sizeof scratch, "%s/hexact-mesh-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
  if (!mkdtemp(scratch) || chdir(scratch)) return -1;
  save_text("square.geo", square);
  save_text("cube.geo", cube);
  return hx_context_create("ref", &context) == HX_SUCCESS ? 0 : -1;
}

int leave_scratch(void **state) {
  (void)state;
  hx_release(context);
  return chdir("/") || !run_program((char *[]){"rm", "-r", scratch, NULL}, "/dev/null");
}

void expect_success(hx_status status) {
  if (status != HX_SUCCESS) fail_msg("%s", hx_context_message(context));
}

void expect_near(double value, double expected, double tolerance) {
  if (!(fabs(value - expected) <= tolerance))
    fail_msg("%.17g is not within %g of %.17g", value, tolerance, expected);
}

// ---- Files

FILE *open_file(const char *path, const char *mode) {
  FILE *file = fopen(path, mode);
  if (file) return file;
  perror(path);
  exit(EXIT_FAILURE);
}

bool run_program(char *const arguments[], const char *log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = 0;
  const bool started = !posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  return started && waitpid(child, &status, 0) == child && WIFEXITED(status) && !WEXITSTATUS(status);
}

bool have_gmsh(void) {
  const bool found = run_program((char *[]){"gmsh", "-version", NULL}, "/dev/null");
  if (!found) puts("skipped: the gmsh program is not installed");
  return found;
}

void run_gmsh(const char *format, ...) {
  FILE *script = open_file("script.geo", "w");
  va_list arguments;
  va_start(arguments, format);
  vfprintf(script, format, arguments);
  va_end(arguments);
  fputc('\n', script);
  fclose(script);
  if (run_program((char *[]){"gmsh", "script.geo", "-v", "1", "-parse_and_exit", NULL}, "gmsh.log")) return;
  char *log = load("gmsh.log", NULL);
  print_error("%s", log);
  free(log);
  fail_msg("%s", "gmsh failed");
}

char *load(const char *path, size_t *size) {
  enum { ROOM = 1 << 20 };
  char *bytes = calloc(ROOM, 1);
  FILE *file = open_file(path, "rb");
  const size_t length = fread(bytes, 1, ROOM, file);
  fclose(file);
  assert_true(length < ROOM);
  if (size) *size = length;
  return bytes;
}

void save(const char *path, const void *bytes, size_t size) {
  FILE *file = open_file(path, "wb");
  assert_int_equal(fwrite(bytes, 1, size, file), size);
  fclose(file);
}

void save_text(const char *path, const char *text) { save(path, text, strlen(text)); }

void replace(const char *from, const char *to, const char *old, const char *with) {
  char *text = load(from, NULL);
  const char *rest = text;
  FILE *out = open_file(to, "wb");
  assert_non_null(strstr(text, old));
  for (const char *next; (next = strstr(rest, old)); rest = next + strlen(old))
    fprintf(out, "%.*s%s", (int)(next - rest), rest, with);
  fputs(rest, out);
  fclose(out);
  free(text);
}

static bool starts(const char *line, const char *word) { return !strncmp(line, word, strlen(word)); }

void cut(const char *from, const char *to, const char *first, const char *last) {
  char *text = load(from, NULL), *rest = NULL;
  FILE *out = open_file(to, "wb");
  bool cutting = false;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    cutting = cutting || starts(line, first);
    if (!cutting) fprintf(out, "%s\n", line);
    cutting = cutting && !starts(line, last);
  }
  fclose(out);
  free(text);
}

void move_nodes(const char *from, const char *to, point_map *move) {
  char *text = load(from, NULL), *rest = NULL;
  FILE *out = open_file(to, "wb");
  bool in_nodes = false;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    if (line[0] == '$') in_nodes = starts(line, "$Nodes");
    if (!in_nodes || !strchr(line, ' ')) {
      fprintf(out, "%s\n", line);
      continue;
    }
    const long tag = strtol(line, &line, 10);
    double x[3];
    for (int a = 0; a < 3; a++) x[a] = strtod(line, &line);
    move(x);
    fprintf(out, "%ld %.17g %.17g %.17g\n", tag, x[0], x[1], x[2]);
  }
  fclose(out);
  free(text);
}

// ---- Measurements

hx_mesh *read_mesh(const char *path) {
  hx_mesh *mesh = NULL;
  SUCCEEDS(hx_mesh_read(context, path, &mesh));
  const char *warning = hx_context_next_warning(context);
  if (warning) fail_msg("%s", warning);
  return mesh;
}

hx_mesh_info info_of(const hx_mesh *mesh) {
  hx_mesh_info info = {0};
  SUCCEEDS(hx_mesh_get_info(mesh, &info));
  return info;
}

hx_space *space_on(hx_mesh *mesh, int degree, hx_quadrature quadrature) {
  hx_space *space = NULL;
  SUCCEEDS(hx_space_create(mesh, &(hx_space_options){.degree = degree, .quadrature = quadrature}, &space));
  return space;
}

double *geometry_of(hx_space *space, hx_quantity quantity, int64_t length) {
  double *values = calloc((size_t)length, sizeof *values);
  hx_vector *vector = NULL;
  SUCCEEDS(hx_vector_borrow(context, HX_F64, length, HX_HOST, values, &vector));
  SUCCEEDS(hx_space_geometry(space, quantity, vector));
  hx_release(vector);
  return values;
}

bool *marks_of(const hx_space *space, const char *group) {
  bool *marks = calloc((size_t)hx_space_nodes(space), sizeof *marks);
  SUCCEEDS(hx_space_mark(space, group, marks));
  return marks;
}

int64_t count_marked(const hx_space *space, const char *group) {
  bool *marks = marks_of(space, group);
  int64_t count = 0;
  for (int64_t i = 0; i < hx_space_nodes(space); i++) count += marks[i];
  free(marks);
  return count;
}

summary summarize(hx_mesh *mesh) {
  const hx_mesh_info info = info_of(mesh);
  hx_space *space = space_on(mesh, 3, HX_GAUSS);
  summary found = {info.elements, hx_space_nodes(space), count_marked(space, NULL), 0, 0};
  const int64_t points = hx_space_points(space);
  double *measure = geometry_of(space, HX_MEASURE, points);
  double *x = geometry_of(space, HX_POINT_COORDINATES, info.dimension * points);
  for (int64_t q = 0; q < points; q++) {
    assert_true(measure[q] > 0);
    double term = measure[q];
    for (int a = 0; a < info.dimension; a++) term *= pow(x[a * points + q], a + 1);
    found.volume += measure[q];
    found.moment += term;
  }
  free(x);
  free(measure);
  hx_release(space);
  return found;
}

summary summarize_file(const char *path) {
  hx_mesh *mesh = read_mesh(path);
  const summary found = summarize(mesh);
  hx_release(mesh);
  return found;
}

void expect_summary(summary found, summary expected) {
  assert_int_equal(found.elements, expected.elements);
  assert_int_equal(found.nodes, expected.nodes);
  assert_int_equal(found.boundary_nodes, expected.boundary_nodes);
  expect_near(found.volume, expected.volume, 1e-10 * expected.volume);
  expect_near(found.moment, expected.moment, 1e-10 * fabs(expected.moment));
}

int64_t expect_continuous(hx_mesh *mesh, int degree, point_map *fold) {
  const int dimension = info_of(mesh).dimension;
  hx_space *space = space_on(mesh, degree, HX_LOBATTO); // so the points are the elements' nodes
  const int64_t nodes = hx_space_nodes(space), points = hx_space_points(space);
  const int32_t *offsets = hx_restriction_offsets(hx_space_restriction(space));
  double *shared = geometry_of(space, HX_NODE_COORDINATES, dimension * nodes);
  double *local = geometry_of(space, HX_POINT_COORDINATES, dimension * points);
  for (int64_t q = 0; q < points; q++) {
    double here[3] = {0}, there[3] = {0};
    for (int a = 0; a < dimension; a++) {
      here[a] = local[a * points + q];
      there[a] = shared[a * nodes + offsets[q]];
    }
    if (fold) {
      fold(here);
      fold(there);
    }
    for (int a = 0; a < 3; a++) expect_near(here[a], there[a], 1e-7);
  }
  free(local);
  free(shared);
  hx_release(space);
  return nodes;
}

void fold_box(double x[3]) {
  for (int a = 0; a < 3; a++)
    if (x[a] > 1 - 1e-7) x[a] = 0;
}
