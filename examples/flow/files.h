// What a run leaves on disk.
#ifndef HEXACT_EXAMPLE_FILES_H
#define HEXACT_EXAMPLE_FILES_H

#include "flow.h"

// Adds u, p and the case's `nodes` results to a series.
void write_fields(const flow *f, const char *path);

// Ends the run now if its first checkpoint would fail later. Any old one stays as it is.
void try_checkpoint(const flow *f, const char *path);

void write_checkpoint(const flow *f, const char *path);
void read_checkpoint(flow *f, const char *path);

#endif
