// Checkpoints in one process. tests/mpi/checkpoint.c has the restarts, and tests/python reads them with h5py.
#include "core/support.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char path[] = "checkpoint.h5";

// ---- A state with an item of each kind. version-1.h5 holds that of seed 1, so leave this as it is.

enum { VECTORS = 4, ITEMS = 6, HISTORY = 3 };

typedef struct {
  hx_space *space;
  hx_checkpoint_item items[ITEMS];
  hx_vector *vectors[VECTORS];
  double *time;
} simulation;

static hx_solver *solver_on(hx_space *space, int history, bool is_masked) {
  const bool *mask = is_masked ? boundary_of(space, 1) : NULL;
  hx_solver *solver = NULL;
  ok(hx_solver_create(helmholtz(space, (hx_helmholtz_options){1, 1, .mask = mask}),
                      &(hx_solver_options){.rtol = 1e-12, .history = history}, &solver));
  return keep(solver);
}

// For a seeded source, from zero.
static hx_solver_result solve(hx_space *space, hx_solver *solver, int seed, hx_vector **x) {
  hx_vector *b = vector_of(HX_F64, hx_space_nodes(space), NULL), *own = copy_of(b);
  hx_solver_result result;
  ok(hx_restriction_randomize(hx_space_restriction(space), seed, b));
  ok(hx_solver_solve(solver, b, own, &result));
  if (x) *x = own;
  return result;
}

// Seed 0 leaves it empty.
static simulation make_simulation(int seed) {
  const hx_box_options box = {{2, 2}, .order = 2, .warp = 0.5};
  hx_space *space = box_space(box, (hx_space_options){.degree = 2}),
           *linear = box_space(box, (hx_space_options){.degree = 1});
  simulation s = {space,
                  .vectors = {vector_of(HX_F64, 2 * 25, NULL), vector_of(HX_F32, 9, NULL),
                              vector_of(HX_F64, 3 * 4 * 16, NULL), vector_of(HX_F32, 4, NULL)},
                  .time = zeroed(1, sizeof(double))};
  const hx_checkpoint_item items[] = {{"velocity", .at_nodes = s.vectors[0]},
                                      {"pressure", .at_nodes = s.vectors[1], .space = linear},
                                      {"strain ε", .at_points = s.vectors[2]},
                                      {"k", .per_element = s.vectors[3]},
                                      {"time", .scalar = s.time},
                                      {"solver", .solver = solver_on(space, HISTORY, false)}};
  memcpy(s.items, items, sizeof items);
  if (!seed) return s;
  ok(hx_restriction_randomize(hx_space_restriction(space), seed, s.vectors[0]));
  ok(hx_restriction_randomize(hx_space_restriction(linear), seed, s.vectors[1]));
  ok(hx_vector_randomize(s.vectors[2], 4, 16, seed));
  for (int e = 0; e < 4; e++)
    set(s.vectors[3], e, (double[]){-0.0, HUGE_VAL, (double)NAN, seed * 0x1p-140}[e]);
  *s.time = seed / 3.0;
  for (int n = 0; n < 2; n++) solve(space, items[5].solver, 10 * seed + n, NULL);
  return s;
}

static void assert_same_values(const simulation *a, const simulation *b) {
  for (int n = 0; n < VECTORS; n++) assert_same(a->vectors[n], b->vectors[n]);
  assert_bits(*a->time, *b->time);
}

static bool remembers(hx_space *space, hx_solver *solver, int seed) {
  const hx_solver_result result = solve(space, solver, seed, NULL);
  return result.first_residual < 1e-9 * result.rhs_norm;
}

static void assert_holds(const char *file, int seed) {
  const simulation found = make_simulation(0), expected = make_simulation(seed);
  ok(hx_checkpoint_read(found.space, file, ITEMS, found.items));
  assert_same_values(&found, &expected);
  for (int n = 0; n < 2; n++) assert_true(remembers(found.space, found.items[5].solver, 10 * seed + n));
  assert_null(hx_context_next_warning(context));
}

static simulation write_simulation(int seed) {
  const simulation s = make_simulation(seed);
  ok(hx_checkpoint_write(s.space, path, ITEMS, s.items));
  return s;
}

// ---- Files

enum { MOST_BYTES = 1 << 15 };

static size_t read_file(char *bytes) {
  FILE *file = fopen(path, "rb");
  const size_t size = file ? fread(bytes, 1, MOST_BYTES, file) : 0;
  assert_true(file && size < MOST_BYTES && fclose(file) == 0);
  return size;
}

static void write_file(const char *name, const char *bytes, size_t size) {
  remove(name);
  FILE *file = fopen(name, "wb");
  assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static size_t remove_drafts(void) {
  glob_t drafts = {0};
  glob("checkpoint.h5.*", 0, NULL, &drafts);
  const size_t count = drafts.gl_pathc;
  for (size_t n = 0; n < count; n++) remove(drafts.gl_pathv[n]);
  globfree(&drafts);
  return count;
}

// ---- The tests

TEST(every_kind_of_item_comes_back) {
  write_simulation(2);
  assert_holds(path, 2);
  const simulation some = make_simulation(0);
  ok(hx_checkpoint_read(some.space, path, 2, (hx_checkpoint_item[]){some.items[4], some.items[0]}));
  assert_bits(*some.time, 2 / 3.0);
}

TEST(format_version_1_opens) { assert_holds(STORED "/version-1.h5", 1); }

TEST(another_solver_takes_the_newest_solutions_under_its_own_mask) {
  hx_space *space = write_simulation(1).space;
  hx_solver *shorter = solver_on(space, 1, false), *masked = solver_on(space, HISTORY, true);
  ok(hx_checkpoint_read(space, path, 1, &(hx_checkpoint_item){"solver", .solver = shorter}));
  assert_true(remembers(space, shorter, 11) && !remembers(space, shorter, 10));
  ok(hx_checkpoint_read(space, path, 1, &(hx_checkpoint_item){"solver", .solver = masked}));
  hx_vector *x = NULL;
  solve(space, masked, 11, &x);
  const bool *mask = boundary_of(space, 1);
  for (int i = 0; i < hx_space_nodes(space); i++) assert_true(mask[i] == (at(x, i) == 0));
}

static hx_status read_nodal(hx_space *space, const char *name, hx_precision precision, int components) {
  hx_vector *u = vector_of(precision, components * hx_space_nodes(space), NULL);
  return hx_checkpoint_read(space, path, 1, &(hx_checkpoint_item){name, .at_nodes = u});
}

#define unfit(call, words) fails(call, HX_ERROR_FILE, words)

TEST(what_does_not_fit_is_refused_with_the_cause) {
  const simulation s = write_simulation(1);
  const hx_box_options box = {{2, 2}, .order = 2, .warp = 0.5};
  const struct {
    hx_box_options box;
    int degree;
    const char *cause;
  } others[] = {{{{2, 3}, .order = 2}, 2, "another mesh, whose geometry has 4 elements, not 6"},
                {{{2, 2}, .order = 2, .warp = 0.501}, 2, "another mesh, whose element 0 lies elsewhere"},
                {{{2, 2}, .order = 1}, 2, "another mesh, whose geometry has 9 points in an element, not 4"},
                {{{2, 2, 1}, .order = 2}, 2, "another mesh, whose geometry has 2 components, not 3"},
                {{{2, 2}, 2, {true}, 0.5}, 2, "another mesh: its elements share other nodes"},
                {box, 3, "its \"velocity\" has degree 2, not 3"}};
  for (int n = 0; n < COUNT(others); n++)
    unfit(read_nodal(box_space(others[n].box, (hx_space_options){.degree = others[n].degree}), "velocity",
                     HX_F64, 2),
          others[n].cause);
  unfit(read_nodal(s.space, "velocity", HX_F32, 2), "is in double, not float");
  unfit(read_nodal(s.space, "velocity", HX_F64, 1), "has 2 components, not 1");
  unfit(read_nodal(s.space, "strain ε", HX_F64, 3), "is not at the nodes");
  unfit(read_nodal(s.space, "speed", HX_F64, 1), "it has no item \"speed\", but has \"k\", \"pressure\", "
                                                 "\"solver\", \"strain ε\", \"time\", \"velocity\"");
  unfit(read_nodal(s.space, "time", HX_F64, 1), "its \"time\" is no field");
  unfit(read_nodal(s.space, "solver", HX_F64, 1), "its \"solver\" is no field");
  unfit(hx_checkpoint_read(s.space, path, 1, &(hx_checkpoint_item){"k", .scalar = s.time}), "is no scalar");
  unfit(hx_checkpoint_read(s.space, path, 1, &(hx_checkpoint_item){"k", .solver = s.items[5].solver}),
        "is no solver");
  hx_space *lobatto = box_space(box, (hx_space_options){2, 4, .quadrature = HX_LOBATTO});
  unfit(hx_checkpoint_read(lobatto, path, 1, &s.items[2]), "at other places");
  ok(read_nodal(lobatto, "velocity", HX_F64, 2));

  unfit(hx_checkpoint_read(s.space, "absent.h5", 1, s.items), "cannot read absent.h5: No such file");
  unfit(hx_checkpoint_read(s.space, ".", 1, s.items), "not a plain file");
  unfit(hx_checkpoint_read(s.space, STORED "/checkpoint.c", 1, s.items), "no HDF5 file");
  unfit(hx_checkpoint_write(s.space, "absent/x.h5", 1, s.items), "cannot write absent/x.h5: No such file");
}

// Two lines, whose nodes have the given numbers and interleaved components.
static hx_space *own_space(const int32_t offsets[4], double middle) {
  hx_restriction *restriction = NULL;
  hx_space *space = NULL;
  ok(hx_restriction_create(context, &(hx_restriction_options){2, 2, offsets, 8, 1, .components = 2},
                           &restriction));
  ok(hx_space_from_arrays(keep(restriction), lagrange((hx_lagrange_options){1, .nodes = 2}),
                          &(hx_geometry_options){.coordinates = (double[]){0, middle, middle, 1}}, &space));
  return keep(space);
}

TEST(neither_the_numbering_nor_rounding_of_the_mesh_locks_a_file) {
  hx_checkpoint_item u = {"u", .at_nodes = vector_of(HX_F64, 8, (double[]){1, 2, 3, 4, 5, 6, 7, 8})};
  ok(hx_checkpoint_write(own_space((int32_t[]){0, 2, 2, 4}, 0.3), path, 1, &u));
  ok(hx_checkpoint_read(own_space((int32_t[]){6, 0, 0, 2}, 0.1 + 0.2), path, 1, &u));
  assert_same(u.at_nodes, vector_of(HX_F64, 8, (double[]){3, 4, 5, 6, 5, 6, 1, 2}));
  assert_non_null(strstr(hx_context_next_warning(context), "differs from this one by rounding"));
}

// Damage is refused, and nothing changes; or else it lies where the file holds nothing.
static bool is_refused(const char *bytes, size_t size, const simulation *good, const simulation *blank,
                       const simulation *into) {
  write_file(path, bytes, size);
  for (int n = 0; n < VECTORS; n++) ok(hx_vector_fill(into->vectors[n], 0));
  *into->time = 0;
  const hx_status status = hx_checkpoint_read(into->space, path, ITEMS, into->items);
  if (status != HX_SUCCESS) unfit(status, "damaged");
  assert_same_values(into, status == HX_SUCCESS ? good : blank);
  return status != HX_SUCCESS;
}

TEST(damage_anywhere_is_refused) {
  const simulation good = write_simulation(1), blank = make_simulation(0), into = make_simulation(0);
  char *bytes = zeroed(MOST_BYTES, 1), *damaged = zeroed(MOST_BYTES, 1);
  const size_t size = read_file(bytes);
  size_t refusals = 0, trials = 0;
  for (size_t i = 0; i < size; i += 7, trials++) {
    memcpy(damaged, bytes, size);
    damaged[i] = (char)(damaged[i] ^ 1 << i % 8);
    refusals += is_refused(damaged, size, &good, &blank, &into);
  }
  assert_true(refusals > trials / 2);
  for (size_t i = 0; i < size; i += 512) {
    assert_true(is_refused(bytes, i, &good, &blank, &into));
    memset((char *)memcpy(damaged, bytes, size) + i, 0, 512);
    is_refused(damaged, size, &good, &blank, &into);
  }
}

// A child ends through exit, so that HDF5 shuts down. LLVM's OpenMP has lost memory in the fork by then.
static bool is_child;
// NOLINTBEGIN(bugprone-reserved-identifier): LeakSanitizer asks this
HX_API int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void) { return is_child; }
// NOLINTEND(bugprone-reserved-identifier)

// Writes in a child whose files may have only so many bytes, and returns how it ended. Past them, a write
// fails as on a full disk, or else a signal kills the child.
static int write_within(const simulation *s, rlim_t bytes, bool kills) {
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    is_child = true;
    signal(SIGXFSZ, kills ? SIG_DFL : SIG_IGN);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
    const hx_status status = hx_checkpoint_write(s->space, path, ITEMS, s->items);
    exit(status == HX_ERROR_FILE && !strstr(hx_context_message(context), "File too large") ? 99
                                                                                           : (int)status);
  }
  int ending = 0;
  assert_int_equal(waitpid(child, &ending, 0), child);
  return WIFEXITED(ending) ? WEXITSTATUS(ending) : -WTERMSIG(ending);
}

TEST(a_full_disk_or_a_kill_leaves_the_last_file) {
  write_simulation(1);
  const simulation next = make_simulation(2);
  remove_drafts();
  rlim_t bytes = 0;
  for (int ending; (ending = write_within(&next, bytes, false)) != HX_SUCCESS; bytes += 10000) {
    assert_int_equal(ending, HX_ERROR_FILE);
    assert_int_equal(remove_drafts(), 0);
    assert_int_equal(write_within(&next, bytes, true), -SIGXFSZ);
    assert_int_equal(remove_drafts(), 1);
    assert_holds(path, 1);
  }
  assert_true(bytes > 0);
  assert_holds(path, 2);

  char stale[64]; // of a killed process that had this one's number
  snprintf(stale, sizeof stale, "%s.%ld.part", path, (long)getpid());
  write_file(stale, "half", 4);
  write_simulation(3);
  assert_holds(path, 3);
  assert_int_equal(remove_drafts(), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {ENTRY(every_kind_of_item_comes_back),
                                     ENTRY(format_version_1_opens),
                                     ENTRY(another_solver_takes_the_newest_solutions_under_its_own_mask),
                                     ENTRY(what_does_not_fit_is_refused_with_the_cause),
                                     ENTRY(neither_the_numbering_nor_rounding_of_the_mesh_locks_a_file),
                                     ENTRY(a_full_disk_or_a_kill_leaves_the_last_file),
                                     ENTRY(damage_anywhere_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
