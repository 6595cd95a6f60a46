// What the tests of the numerical core share. Each test has a fresh `context` on ref, and all that these
// helpers return lasts until the test ends.
#ifndef HEXACT_TESTS_CORE_SUPPORT_H
#define HEXACT_TESTS_CORE_SUPPORT_H

#include <hexact.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define TEST(name) static void name(void **state __attribute__((unused)))
#define ENTRY(name) cmocka_unit_test_setup_teardown(name, begin_test, end_test)
#define EACH_PRECISION(name) for (hx_precision name = HX_F64; (name) <= HX_F32; (name)++)

#define EACH_PRECONDITIONER(name)                                                                            \
  for (hx_preconditioner name = HX_PRECONDITIONER_NONE; (name) <= HX_PRECONDITIONER_MULTIGRID; (name)++)

typedef long double wide;

extern hx_context *context;
int begin_test(void **state);
int end_test(void **state);

// ---- Assertions, which report the caller's line

#define ok(call) expect_at(call, HX_SUCCESS, "", __FILE__, __LINE__)
#define fails(call, status, words) expect_at(call, status, words, __FILE__, __LINE__)
#define refused(call, words) fails(call, HX_ERROR_ARGUMENT, words)
#define assert_near(got, expected, tolerance)                                                                \
  near_at((wide)(got), (wide)(expected), (wide)(tolerance), __FILE__, __LINE__)
#define assert_bits(got, expected) bits_at(got, expected, __FILE__, __LINE__)
#define assert_same(got, expected) same_at(got, expected, __FILE__, __LINE__)

void expect_at(hx_status got, hx_status expected, const char *words, const char *file, int line);
void near_at(wide got, wide expected, wide tolerance, const char *file, int line);
void bits_at(double got, double expected, const char *file, int line); // all NaNs are equal
void same_at(const hx_vector *got, const hx_vector *expected, const char *file, int line);

// ---- Data

void *zeroed(int64_t count, size_t size);
void *keep(void *object);

double epsilon(hx_precision precision);
int power(int base, int exponent);
uint64_t random_bits(void);
double random_real(void); // in [-1, 1)
double *random_reals(int64_t count);

hx_vector *vector_of(hx_precision precision, int64_t length, const double *values /* or NULL: +0 */);
hx_vector *random_vector(hx_precision precision, int64_t length);
hx_vector *copy_of(const hx_vector *vector);
hx_vector *part_of(const hx_vector *whole, int index, int parts); // shares its memory
hx_vector **parts_of(const hx_vector *whole, int parts);

double at(const hx_vector *vector, int64_t i);
void set(hx_vector *vector, int64_t i, double value);
wide inner(const hx_vector *a, const hx_vector *b);
double largest(const hx_vector *vector); // in magnitude

// ---- Objects

hx_basis *lagrange(hx_lagrange_options options);
hx_basis_tables tables_of(const hx_basis *basis);
hx_space *box_space(hx_box_options box, hx_space_options options);
hx_vector *geometry_of(hx_space *space, hx_precision precision, hx_quantity quantity);
bool *boundary_of(const hx_space *space, int components);
hx_operator *helmholtz(hx_space *space, hx_helmholtz_options options);
hx_operator *sum_of(hx_operator *a, hx_operator *b);
hx_vector *act(hx_operator *op, hx_action action, const hx_vector *in); // not an adding action

#endif
