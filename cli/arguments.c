// Strict parsing of the command line.
#include "cli.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const precision_names[] = {[HX_F64] = "f64", [HX_F32] = "f32", NULL};

int next_option(int argc, char **argv, const struct option *options, const char *help) {
  const int option = getopt_long(argc, argv, "h", options, NULL);
  if (option == '?') refuse("see 'hexact %s --help'", argv[0]); // getopt_long has named the cause
  if (option == 'h') {
    fputs(help, stdout);
    exit(0);
  }
  return option;
}

char *only_operand(int argc, char **argv, const char *what) {
  const int end = optind + (what ? 1 : 0);
  if (argc < end) refuse("%s needs %s; see 'hexact %s --help'", argv[0], what, argv[0]);
  if (argc > end) refuse("unexpected argument '%s'; see 'hexact %s --help'", argv[end], argv[0]);
  return argv[optind];
}

bool is_number(const char *text) {
  char *end = NULL;
  (void)strtod(text, &end);
  return end != text && !*end && !isspace((unsigned char)*text);
}

static double to_number(const char *text) { return is_number(text) ? strtod(text, NULL) : (double)NAN; }

double parse_real(const char *what, const char *text, double least) {
  const double value = to_number(text);
  if (!isfinite(value)) refuse("%s must be a finite number, not '%s'", what, text);
  if (value < least) refuse("%s must be at least %g, not '%s'", what, least, text);
  return value;
}

// By way of a double, so that 2e7 is an integer.
int64_t parse_integer(const char *what, const char *text, int64_t least, int64_t most) {
  const double value = to_number(text);
  if (value != floor(value) || value < (double)least || value > (double)most)
    refuse("%s must be an integer from %" PRId64 " to %" PRId64 ", not '%s'", what, least, most, text);
  return (int64_t)value;
}

int parse_choice(const char *what, const char *text, const char *const choices[]) {
  char listed[256] = "";
  for (int i = 0; choices[i]; i++) {
    if (strcmp(text, choices[i]) == 0) return i;
    const size_t used = strlen(listed);
    const char *joint = choices[i + 1] ? ", " : " or ";
    snprintf(listed + used, sizeof listed - used, "%s%s", i > 0 ? joint : "", choices[i]);
  }
  refuse("%s must be %s, not '%s'", what, listed, text);
}

hx_precision parse_precision(const char *text) {
  return (hx_precision)parse_choice("--precision", text, precision_names);
}

const char *precision_name(hx_precision precision) { return precision_names[precision]; }

text_list split(char *text, char separator) {
  text_list list = {(char **)allocate((int64_t)strlen(text) + 1, sizeof(char *)), 0};
  while (text) {
    list.items[list.count++] = text;
    text = strchr(text, separator);
    if (text) *text++ = '\0';
  }
  return list;
}
