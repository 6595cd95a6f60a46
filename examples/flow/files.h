// What a run reads from disk, and leaves there.
#ifndef HEXACT_EXAMPLE_FILES_H
#define HEXACT_EXAMPLE_FILES_H

#include "flow.h"

hx_form *read_case(hx_space *space, const char *path);

// Adds u, p and the case's `nodes` results to a series.
void write_fields(const flow *f, const char *path);

// Ends the run now if its first checkpoint would fail later, or replace another kind of file. Any old one
// stays as it is.
void try_checkpoint(const flow *f, const char *path);

void write_checkpoint(const flow *f, const char *path);
void read_checkpoint(flow *f, const char *path);

#endif
