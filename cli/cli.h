// What the subcommands share. The command uses the library through its public API alone, and ends at its
// first error.
#ifndef HEXACT_CLI_H
#define HEXACT_CLI_H

#include <getopt.h>
#include <hexact.h>

enum { EXIT_CHECK_FAILED = 1, EXIT_BAD_INPUT = 2 };
enum { MAX_COMPONENTS = 1024 };

// A subcommand gets its own name as argv[0], and returns the exit status.
int info_command(int argc, char **argv);
int check_command(int argc, char **argv);
int solve_command(int argc, char **argv);
int bench_command(int argc, char **argv);

// arguments.c: a parser returns a valid value, or refuses the text in the name of `what`.

// The next option's `val`, or -1 after the last. Answers 'h' with `help`, and refuses what is not listed.
int next_option(int argc, char **argv, const struct option *options, const char *help);

// The one operand that follows the options; with a NULL `what`, checks that there is none.
char *only_operand(int argc, char **argv, const char *what);

bool is_number(const char *text);                                    // as strtod reads them, Inf and NaN too
double parse_real(const char *what, const char *text, double least); // finite
int64_t parse_integer(const char *what, const char *text, int64_t least, int64_t most);
int parse_choice(const char *what, const char *text, const char *const choices[] /* ends with NULL */);
hx_precision parse_precision(const char *text);
const char *precision_name(hx_precision precision);

// Cuts text in place at each separator. Free `items`.
typedef struct {
  char **items;
  int count;
} text_list;
text_list split(char *text, char separator);

// ranks.c, or one_rank.c in a build without MPI

void join_ranks(void); // if a launcher started the command; only the first rank then has standard output
bool is_first_rank(void);
int count_ranks(void);
void keep_largest(double *values, int count); // the first rank's become the largest of all ranks'

// Gives all ranks the text of the first that has any, and returns that rank.
int share_first_text(char *text, int size);

hx_status create_context(hx_context **context);
_Noreturn void end_with_error(int status, const char *message);

// output.c

bool was_launched(void); // by mpirun or the like

// A line on standard error that every rank would print, printed once.
__attribute__((format(printf, 1, 2))) void remark(const char *format, ...);

// Prints the cause on standard error, and exits with EXIT_BAD_INPUT.
__attribute__((format(printf, 1, 2))) _Noreturn void refuse(const char *format, ...);

// The context's message, without the name of the call that it starts with.
const char *cause_of(const hx_context *context);

// Exits with the context's warnings and message unless the status is HX_SUCCESS.
void require(hx_context *context, hx_status status);

// One line on standard error, which the next replaces. Silent unless that is a terminal.
bool progress_is_shown(void);
__attribute__((format(printf, 1, 2))) void show_progress(const char *format, ...);
void clear_progress(void);

// Named values on standard output: a JSON object on one line, or a line for each value.
typedef struct {
  bool json;
  int fields;
  int indent; // of the values in plain text, beyond the usual
} record;
void put_text(record *out, const char *key, const char *text); // NULL is null
void put_texts(record *out, const char *key, text_list texts); // as a JSON list
void put_integer(record *out, const char *key, int64_t value);
void put_real(record *out, const char *key, double value);        // every bit; null in JSON unless finite
void put_measurement(record *out, const char *key, double value); // the same, to five digits
void put_reals(record *out, const char *key, const double *values, int count); // as a list
void put_groups(record *out, const char *key, const hx_mesh_group *groups, int64_t count);
void put_truth(record *out, const char *key, bool value);
void put_digest(record *out, const char *key, uint64_t digest);

// A scalar, a vector or a matrix of a form.
typedef struct {
  hx_form_item item;
  double *values; // by rows; NULL is null
} tensor;
void put_tensors(record *out, const char *key, const tensor *tensors, int count); // by name, as nested lists
void put_tensor_list(record *out, const char *key, const tensor *tensors,
                     int count); // in JSON, with no names
void end_record(record *out);

double wall_seconds(void);

// warnings.c

__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);
void relay_warnings(hx_context *context); // collective: those that wait in it, on any rank
void put_warnings(record *out);           // all so far, if it is JSON

// objects.c: constructors that succeed or exit.

void *allocate(int64_t count, size_t size); // zeroed
hx_context *open_context(void);

// Refuses at once work that keeps this many bytes in the context's memory, over all ranks, if that is the
// host's and too small. A device refuses for itself, where a host would grant the memory and then kill the
// command.
void require_memory(const hx_context *context, double bytes);

hx_vector *new_vector(hx_context *context, hx_precision precision, int64_t length);
hx_vector *new_view(hx_context *context, hx_vector *whole, int64_t start, int64_t length);
hx_vector *new_part(hx_context *context, hx_vector *whole, int index,
                    int parts); // a view of one of equal parts

// Transfers between doubles on the host and a vector of either precision. Free what is read.
void write_doubles(hx_context *context, hx_vector *vector, const double *values);
double *read_doubles(hx_context *context, const hx_vector *vector);

size_t entry_size(hx_precision precision);

#endif
