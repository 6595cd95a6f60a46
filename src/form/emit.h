// Writes a program's code as C, for a back end with a compiler.
#ifndef HX_FORM_EMIT_H
#define HX_FORM_EMIT_H

#include "hexact/common.h"
#include "point/program.h"

enum { HX_EMITTED_BYTES = 128 }; // the most that an instruction takes

// Writes the statements for one point, which hold only our own names and numbers. They need
// point/operations.h, and the macros HX_LOAD(array, plane) and HX_STORE(array, plane, value).
// Returns the end of the text.
char *hx_emit(char *text, hx_precision precision, const hx_code *code);

#endif
