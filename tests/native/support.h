// Runs a piece of work in a new context, and tells what came of it.
#ifndef TESTS_NATIVE_SUPPORT_H
#define TESTS_NATIVE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <hexact.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

typedef enum { CONVECT, INTERPOLATE, GRADIENT, HELMHOLTZ, FORM, SOLVE } work_kind;

// On a box of `elements` hexahedra. Convection takes the nodes as its points. A form gives its result f, or
// else its residual, for two values of its param k. A solve is six iterations of CG on Helmholtz.
typedef struct {
  work_kind kind;
  int nodes, points, elements;
  hx_action action;
  hx_precision precision;
  int fields;  // of convection; default 1
  bool curved; // to the order of the nodes
  const char *form;
  hx_preconditioner preconditioner;
} work;

typedef struct {
  hx_status status;
  uint64_t bits; // a hash of the output
  double first_input;
  char message[1024], description[256], strategy[32];
} outcome;

outcome run(const char *backend, work w);

// Runs the work and requires ref's bits.
outcome run_exactly(const char *backend, work w);

// The lines of the emulator's log that start so, for the last run; -1 if there is no log.
int events(const char *start);

int64_t blocks_launched(void); // in the last run

void assert_holds(const char *text, const char *part);

// A test that starts with an empty cache, in the folder $HEXACT_CACHE_DIR, and with no other setting.
int set_up(void **state);
int tear_down(void **state);
#define COLD_TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

#endif
