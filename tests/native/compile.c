// A module's own compiler as a command, which needs no device: compile ARCHITECTURE WARP < PROGRAM > BINARY
#include "native/driver.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  char *program = NULL;
  if (argc != 3 || getdelim(&program, &(size_t){0}, '\0', stdin) < 0) {
    free(program);
    return 2;
  }
  hx_report report = {0};
  hx_target target = {.name = "the GPU", .warp = (int)strtol(argv[2], NULL, 10)};
  snprintf(target.architecture, sizeof target.architecture, "%s", argv[1]);
  hx_driver_aim(&report, &target);
  const hx_blob binary = hx_ok(&report) ? hx_driver_compile(&report, &target, program) : (hx_blob){0};
  if (hx_ok(&report)) fwrite(binary.bytes, 1, binary.size, stdout);
  else fprintf(stderr, "%s\n", report.message);
  hx_free(binary.bytes);
  free(program);
  return !hx_ok(&report);
}
