// Makes a program of some statements of a form, and says what each of its inputs and outputs is.
//
// All programs work in reference modes: mode 0 is a value, and mode 1 + r its derivative by the reference
// coordinate r. The weight and the geometry are part of the program, so a residual is E' B' (program) B E.
#ifndef HX_FORM_LOWER_H
#define HX_FORM_LOWER_H

#include "form/program.h"
#include "form/script.h"

typedef enum {
  HX_READ_NODAL,            // item, component, mode: an unknown or a nodal field
  HX_READ_DIRECTION,        // item, component, mode: the vector that a Jacobian or its transpose acts on
  HX_READ_POINT_FIELD,      // item, component
  HX_READ_ELEMENT_FIELD,    // item, component
  HX_READ_PARAM,            // item, component
  HX_READ_POSITION,         // component i
  HX_READ_JACOBIAN,         // component r dimension + i: dx_i/dr, in the frame of the modes
  HX_READ_ELEMENT_JACOBIAN, // the same in the element's own frame, which a face's need not be
  HX_READ_WEIGHT,           // of the reference cell or face; 1 on the face of a line
  HX_READ_REFERENCE_NORMAL, // component r: the outward unit normal of the reference element's side
  HX_READ_INSIDE,           // 1 if the element is in script->insides[item], else 0
  HX_READ_KEPT,             // component n: output n of the program `kept`
  HX_READ_TEST, // item, component, mode: what an expression is transposed by, so no finished program has it
} hx_reading_kind;

// Members that do not apply are 0.
typedef struct {
  hx_reading_kind kind;
  int item, component, mode;
} hx_reading;

typedef struct {
  int item, component, mode;
  int in_item, in_component, in_mode; // for HX_FOR_ENTRIES: the unknown's
} hx_writing;

// The first four take `residual` and `energy` statements of one place. Their outputs ascend by item, mode and
// component, and then by in_item, in_mode and in_component. Structural zeros are left out, so there may be no
// output at all. In a form with no tests, read "unknown" for "test".
typedef enum {
  HX_FOR_RESIDUAL,  // writes the coefficients of the tests
  HX_FOR_JACOBIAN,  // reads a direction of the unknowns, and writes as the residual does
  HX_FOR_TRANSPOSE, // reads a direction of the tests, and writes coefficients of the unknowns
  HX_FOR_ENTRIES,   // writes the entries of the Jacobian's D
  // Takes any other statements that have a colon, and writes, in order, every component of each result or
  // each that a `fix` or `start` sets. Those of an integral hold the measure, and only need adding up.
  HX_FOR_VALUES,
} hx_purpose;

// What it costs to read one component at a point, in operations. If a load has a price, then a residual keeps
// what pays of its geometry, and a Jacobian of all but its direction.
typedef struct {
  int load;               // of a plane in memory
  int value, gradient;    // of a nodal field; a gradient's price is for all its derivatives
  int position, jacobian; // likewise, of a coordinate
} hx_prices;

typedef struct {
  hx_purpose purpose;
  int count;
  const int *statements; // [count], ascending
  bool is_on_faces;      // ignored for `fix`
  // The one output is 0 where the purpose's results are finite. Elsewhere it is 1 + the number of the
  // statement that first made the NaN or infinity. It reads no direction.
  bool is_trace;
  hx_prices prices;
} hx_request;

typedef struct hx_lowered {
  hx_program *program;
  int read_count, write_count;
  hx_reading *reads;       // [read_count]: the program's inputs, in its order
  hx_writing *writes;      // [write_count]
  struct hx_lowered *kept; // makes the planes that this one reads as HX_READ_KEPT; or NULL
} hx_lowered;

// Refuses `normal` off faces, and fields at points on them. After a failure the result is all zero. The bits
// depend only on the request and the statements that it uses.
hx_lowered hx_script_lower(hx_report *report, const hx_script *script, hx_request request);
void hx_lowered_clear(hx_lowered *lowered);

#endif
