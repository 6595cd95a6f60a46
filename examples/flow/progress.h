// A table on the standard output, with a line for each report.
#ifndef HEXACT_EXAMPLE_PROGRESS_H
#define HEXACT_EXAMPLE_PROGRESS_H

#include "flow.h"
#include "options.h"

typedef struct {
  hx_form *measures;
  double volume;
  hx_probes *probes;
  int probe_count;
  double clock;  // at the last line
  int64_t steps; // likewise
  bool has_checked_balance;
} progress;

// Prints the names of the columns, and the first line.
progress progress_begin(const flow *f, const repeated *probes);

void progress_report(progress *table, const flow *f);

// Ends the run if the flow has blown up.
void progress_check_stable(const progress *table, const flow *f);

// Prints the digest of u and p.
void progress_end(progress *table, const flow *f);

#endif
