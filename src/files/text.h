// Users' names and paths, on their way into a file.
#ifndef HX_FILES_TEXT_H
#define HX_FILES_TEXT_H

#include "core/runtime/report.h"
#include "host/names.h"

#include <stdio.h>

bool hx_check_name(hx_report *report, const char *name); // that it is text, and not empty

void hx_write_escaped(FILE *file, const char *text, size_t length); // for an attribute of XML

// Reports why a draft has failed, unless that is NULL.
bool hx_check_written(hx_report *report, const char *path, const char *cause);

#endif
