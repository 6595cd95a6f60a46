// The table of subcommands.
#include "cli.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} commands[] = {
    {"info", info_command,
     "list the back ends present and say why each other one is not, or describe a mesh"},
    {"check", check_command, "compare every back end present with ref, bit for bit"},
    {"solve", solve_command, "solve a form of your own, or -div(k grad u) + m u = f, on a mesh"},
    {"bench", bench_command, "time a kernel against a copy of memory"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

static void print_help(FILE *stream) {
  fputs("Usage: hexact COMMAND [OPTIONS]\n\n"
        "High-order finite element kernels that return the same bits on every back end.\n\n",
        stream);
  for (int i = 0; i < COMMAND_COUNT; i++)
    fprintf(stream, "  %-7s%s\n", commands[i].name, commands[i].summary);
  fputs("\n'hexact COMMAND --help' gives a command's options, and 'hexact --version' the version.\n"
        "HEXACT_BACKEND names the back end; the default is the fastest present.\n"
        "Exit status: 0 success, 1 not converged or a check failed, 2 bad input or a missing back end.\n",
        stream);
}

static int dispatch(int argc, char **argv) {
  if (argc == 0) {
    print_help(stderr);
    return EXIT_BAD_INPUT;
  }
  if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
    print_help(stdout);
    return 0;
  }
  if (strcmp(argv[0], "--version") == 0) {
    printf("hexact %s\n", hx_version());
    return 0;
  }
  for (int i = 0; i < COMMAND_COUNT; i++)
    if (strcmp(argv[0], commands[i].name) == 0) return commands[i].run(argc, argv);
  refuse("unknown command '%s'; see 'hexact --help'", argv[0]);
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8"); // how put_text decodes names
  return dispatch(argc - 1, argv + 1);
}
