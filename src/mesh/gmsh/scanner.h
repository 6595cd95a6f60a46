// The bytes of a Gmsh file, and the numbers in them, as text or in binary. After a failure every number
// reads as zero, so a caller tests for failure only in its loops.
#ifndef HX_MESH_GMSH_SCANNER_H
#define HX_MESH_GMSH_SCANNER_H

#include "mesh/source.h"

typedef struct {
  hx_source source;
  char *bytes; // with a NUL after the last
  int64_t size;
  int64_t at, last;          // the next byte, and where the last item began
  char section[64];          // the one being read, such as "Nodes"
  bool binary;               // the file; even then some sections are text
  bool raw;                  // whether numbers are binary at this point
  bool swapped;              // whether they have the other byte order
  int size_bytes, tag_bytes; // in binary
} hx_scanner;

// Reads the file into bytes, for hx_free. Of one that cannot be Gmsh's it reads only the start.
bool hx_scan_open(hx_scanner *scanner, hx_report *report, const char *path, FILE *file);

#define hx_scan_fail(scanner, ...) hx_refuse_mesh(&(scanner)->source, __VA_ARGS__)

static inline bool hx_scan_ok(const hx_scanner *scanner) { return hx_ok(scanner->source.report); }

int32_t hx_scan_int(hx_scanner *scanner);
int64_t hx_scan_size(hx_scanner *scanner);   // a count: 0 to 2^63 - 1
int64_t hx_scan_tag(hx_scanner *scanner);    // the same for a tag, which in format 4.0 is shorter
int64_t hx_scan_signed(hx_scanner *scanner); // of 8 bytes in binary
double hx_scan_real(hx_scanner *scanner);    // the thread's locale must be "C"

// Skips blanks, and then the word if it is next.
bool hx_scan_word(hx_scanner *scanner, const char *word);

// Skips the rest of the line, after which binary data begin.
void hx_scan_line(hx_scanner *scanner);

// Skips a name in double quotes, and returns where it starts. Its closing quote becomes a NUL.
int64_t hx_scan_name(hx_scanner *scanner);

// Reads the line that opens a section. False at the end of the file, or on failure.
bool hx_scan_begin_section(hx_scanner *scanner);

// Reads the word that closes it, which must be next unless the section is skipped.
void hx_scan_end_section(hx_scanner *scanner, bool skip);

#endif
