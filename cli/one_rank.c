// What stands in for ranks.c in a build without MPI.
#include "cli.h"

#include <stdlib.h>

void join_ranks(void) {
  if (was_launched())
    refuse("this hexact was built without MPI, so every rank would solve the whole problem: install MPI and "
           "METIS and build it again, or run it without a launcher");
}

bool is_first_rank(void) { return true; }

int count_ranks(void) { return 1; }

// NOLINTNEXTLINE(readability-non-const-parameter): as in ranks.c
void keep_largest(double *values, int count) { (void)values, (void)count; }

// NOLINTNEXTLINE(readability-non-const-parameter): as in ranks.c
int share_first_text(char *text, int size) {
  (void)text, (void)size;
  return 0;
}

hx_status create_context(hx_context **context) { return hx_context_create(NULL, context); }

void end_with_error(int status, const char *message) {
  remark("%s", message);
  exit(status);
}
