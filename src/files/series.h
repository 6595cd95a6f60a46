// A .pvd file lists the files of a time series. It is all the state that a series has, so any run can go on
// with one. Its text stays as it is, but for the steps that come and go. The thread's locale must be "C".
#ifndef HX_FILES_SERIES_H
#define HX_FILES_SERIES_H

#include "core/runtime/report.h"

#include <stdio.h>

typedef struct {
  char *text;     // for hx_free; without the steps that are dropped
  bool drops;     // whether any are
  int64_t number; // for the new step: one past the highest in the names of the others
} hx_series;

// Reads the file, if there is one, for a new step at this time.
hx_series hx_series_open(hx_report *report, const char *path, double time);

// With the new step, unless its file's name is NULL.
void hx_series_write(FILE *file, const hx_series *series, double time, const char *name);

#endif
