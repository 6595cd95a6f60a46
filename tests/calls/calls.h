// Every public call that returns a status, with good arguments and with a list of bad ones for each. The
// tests in this folder make each of them under some hardship.
#ifndef HEXACT_TESTS_CALLS_H
#define HEXACT_TESTS_CALLS_H

#include <hexact.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { GOOD = -1, SKIPPED = 77 };
enum { MEMORY_VALUES = 4096, MAX_OBJECTS = 64 };

// All that a call may write, and its inputs.
typedef struct {
  double inputs[MEMORY_VALUES], outputs[MEMORY_VALUES];
  union {
    int64_t indices[2][MEMORY_VALUES];
    bool marks[MEMORY_VALUES];
    uint64_t digest;
    hx_cg_result solved;
    hx_solver_result solved_by_object;
    hx_newton_result solved_by_newton;
    hx_difference difference;
    hx_mesh_info info;
    hx_sum sum;
  };
  union { // these hold addresses, which differ from run to run
    hx_basis_tables tables;
    hx_share share;
    hx_form_item item;
    hx_mesh_group group;
  };
  void *made;
} caller_memory;

// A context and the objects that one call needs, each made on first use. A thread has one at a time.
typedef struct {
  hx_context *context, *foreign;
  caller_memory memory;
  char mesh_path[64], output_path[64], checkpoint_path[64];

  int fault;         // how many bad arguments to pass over before one is used, or GOOD
  bool is_faulty;    // whether one was
  bool is_silent;    // whether it left the call no handle, and so no message
  bool is_preparing; // whether the library is working for the arguments, and not for the call

  int inputs_used, outputs_used;
  void *objects[MAX_OBJECTS];
  int object_count;
  hx_mesh *mesh;
  hx_space *space;
  hx_operator *op, *own, *singular, *parted, *varying[2];
  hx_csr *csr;
  hx_form *form;
  hx_operator *jacobian;
  hx_solver *solver;
  hx_probes *probes;
} world;

extern _Thread_local world here;

// ---- world.c

// A back end that is missing ends the program as SKIPPED.
void open_world(const char *backend);

// Releases the objects, the context among them, in an order that the seed picks.
void close_world(unsigned seed);

// Returns the caller's memory to its first state, and releases what the last call made.
void reset_memory(void);

uint64_t digest_of_memory(void); // all but the addresses

// Ends the program with a failure unless the condition holds.
__attribute__((format(printf, 2, 3))) void expect(bool condition, const char *format, ...);

// ---- table.c

typedef struct {
  const char *name; // NULL past the last call
  hx_status status;
} outcome;

outcome make_call(int index, int fault);

// ---- arguments.c: each returns a good argument, unless it is the turn of one of its bad ones.

int pick(int bad); // 0 for the good one, or 1 to `bad`

#define OR(type, ...) ((type[]){__VA_ARGS__})[pick(COUNT(((type[]){__VA_ARGS__})) - 1)]

void *given(const void *pointer); // or NULL
void *only(void *handle);         // the same for a call's only handle
void *made(void);                 // where a new handle goes

// The ways in which a vector may be wrong.
enum {
  MISSING = 1,
  SHORT = 2,
  FLOAT = 4,
  FOREIGN = 8,
  ALIASED = 16,
  ANY = MISSING | SHORT | FLOAT | FOREIGN
};

hx_vector *input(int length, int faults);
hx_vector *output(int length, int faults); // ALIASED puts it on the inputs

void *keep(hx_status status, void *const *object); // an object that must be made, until the world closes

// A box of 2 x 2 x 1 curved elements, with Lobatto points at its 3^3 nodes.
enum { ELEMENTS = 4, WIDTH = 3, ELEMENT_NODES = 27, NODES = 75, POINTS = ELEMENTS * ELEMENT_NODES };
enum { LINE_NODES = 260 };

hx_mesh *mesh(void);
hx_space *space(void);
hx_operator *helmholtz(void);        // with a mask
hx_operator *own_operator(void);     // with one plane of factors
hx_operator *singular(void);         // on a line that is long enough for multigrid to aggregate
hx_operator *parted(void);           // on two lines of 2 nodes, and so small that a solve changes its units
hx_operator *varying(bool convects); // convection, or diffusion, with values at the points
hx_csr *csr(void);
extern const char form_text[];
hx_form *form(void); // of that text, with its field bound
hx_operator *jacobian(void);
hx_solver *solver(void);      // GMRES, with short cycles
hx_probes *probes(void);      // two
const char *checkpoint(void); // the path of one that holds the nodal "u" and the scalar "t"

#endif
