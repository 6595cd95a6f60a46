// Usage: test_misuse BACKEND [HEADER...]
// Each bad argument of each call is refused, with a message and with nothing written, and the context still
// works. Each call that the headers declare must be in the table.
#include "calls.h"

#include <stdio.h>
#include <string.h>

static bool is_named(const hx_context *context, const char *call) {
  return strstr(hx_context_message(context), call);
}

// False once the call has no more bad arguments.
static bool is_refused(const char *backend, int index, int fault, uint64_t good_digest) {
  open_world(backend);
  const uint64_t before = digest_of_memory();
  const outcome bad = make_call(index, fault);
  const bool is_faulty = here.is_faulty;
  if (is_faulty) {
    expect(bad.status == HX_ERROR_ARGUMENT || bad.status == HX_ERROR_MEMORY,
           "%s takes its bad argument %d: %s", bad.name, fault, hx_status_name(bad.status));
    expect(here.is_silent || bad.status == HX_ERROR_MEMORY || is_named(here.context, bad.name) ||
               is_named(here.foreign, bad.name),
           "%s leaves no message on its bad argument %d", bad.name, fault);
    expect(digest_of_memory() == before, "%s writes after its bad argument %d", bad.name, fault);
    reset_memory();
    expect(make_call(index, GOOD).status == HX_SUCCESS && digest_of_memory() == good_digest,
           "%s does not recover from its bad argument %d", bad.name, fault);
  }
  close_world((unsigned)fault);
  return is_faulty;
}

static void expect_covered(const char *header, const char *tested) {
  FILE *file = fopen(header, "r");
  expect(file, "cannot read %s", header);
  for (char line[256], name[64], word[70]; file && fgets(line, sizeof line, file);) {
    if (sscanf(line, "HX_API hx_status %63[a-z_]", name) != 1 || strstr(name, "hx_context_create")) continue;
    char *wrapped = strstr(name, "_sized");
    if (wrapped) *wrapped = '\0';
    snprintf(word, sizeof word, " %s ", name);
    expect(strstr(tested, word), "%s is not in table.c", name);
  }
  if (file) fclose(file);
}

static void misuse_creation(const char *backend) {
  static const char *const names[] = {"ref:-1", "ref:99999999999", "verify:", "verify:verify:ref", "../ref",
                                      "cpu:1"};
  expect(hx_context_create(backend, NULL) == HX_ERROR_ARGUMENT, "a context goes nowhere");
  for (int n = 0; n < COUNT(names); n++) {
    hx_context *context = NULL;
    expect(hx_context_create(names[n], &context) == HX_ERROR_BACKEND && *hx_context_message(context) &&
               hx_context_synchronize(context) == HX_ERROR_BACKEND,
           "there is a back end %s", names[n]);
    hx_release(context);
  }
}

static void query_nothing(void) {
  expect(!hx_vector_length(NULL) && !hx_vector_precision(NULL) && !hx_vector_memory(NULL) &&
             !hx_vector_data(NULL) && !hx_restriction_length(NULL) && !hx_restriction_elements(NULL) &&
             !hx_restriction_element_nodes(NULL) && !hx_restriction_offsets(NULL) &&
             !hx_space_restriction(NULL) && !hx_space_basis(NULL) && !hx_space_nodes(NULL) &&
             !hx_space_points(NULL) && !hx_operator_rows(NULL) && !hx_operator_columns(NULL) &&
             !hx_operator_elements(NULL) && hx_coo_entries(NULL, 0, 0) < 0 && !hx_csr_rows(NULL) &&
             !hx_csr_entries(NULL) && !hx_form_items(NULL) && !hx_form_mask(NULL) &&
             !hx_probes_elements(NULL) && !hx_form_length(NULL, NULL) && !*hx_context_backend(NULL) &&
             !*hx_context_description(NULL) && !*hx_context_strategy(NULL) &&
             !hx_context_next_warning(NULL) && !hx_context_memory(NULL) && !hx_backend_name(-1) &&
             !hx_backend_name(99) && hx_sum_value(NULL) != 0,
         "a query finds something in nothing");
}

int main(int argc, char **argv) {
  expect(argc >= 2, "which back end?");
  char tested[4096] = " ";
  int refusals = 0;
  for (int index = 0;; index++) {
    open_world(argv[1]);
    const outcome good = make_call(index, GOOD);
    expect(good.status == HX_SUCCESS, "%s fails", good.name);
    const uint64_t digest = digest_of_memory();
    close_world(0);
    if (!good.name) break;
    for (int fault = 0; is_refused(argv[1], index, fault, digest); fault++) refusals++;
    snprintf(tested + strlen(tested), sizeof tested - strlen(tested), "%s ", good.name);
  }
  for (int n = 2; n < argc; n++) expect_covered(argv[n], tested);
  misuse_creation(argv[1]);
  query_nothing();
  printf("%d bad arguments were refused\n", refusals);
}
