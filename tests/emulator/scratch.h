// A temporary folder, in which the host's compiler works on the embedded sources.
#ifndef EMULATOR_SCRATCH_H
#define EMULATOR_SCRATCH_H

#include "native/driver.h"

typedef struct {
  char text[1024];
} scratch_path;

scratch_path scratch_create(hx_report *report);
void scratch_remove(const scratch_path *folder);
scratch_path scratch_file(const scratch_path *folder, const char *name);

// Adds to a file, making it and its folders if need be.
void scratch_append(hx_report *report, const scratch_path *folder, const char *name, const void *bytes,
                    size_t size);

// A whole file and a zero after it, for hx_free.
hx_blob scratch_read(hx_report *report, const scratch_path *folder, const char *name);

// Runs a command in the folder. If it fails, its output is the report's message.
void scratch_run(hx_report *report, const scratch_path *folder, const char *const command[]);

#endif
