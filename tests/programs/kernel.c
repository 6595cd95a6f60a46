// A back end runs programs, and finds extremes, with the bits of the host: test_programs_kernel BACKEND
#include "core/vector/extremes.h"
#include "form/builder.h"
#include "support.h"

static hx_context *context;

// Three inputs with a stride of each kind, and an output for each operation.
enum { POINTS = SPECIALS + 1, ELEMENTS = SPECIALS + 9, OUTPUTS = HX_OP_ATAN2 - HX_OP_ADD + 2 };
enum { AT_POINTS, PER_ELEMENT, TABLE, RESULTS = HX_MAX_ARRAYS - 1 };

static hx_program *every_operation(hx_precision precision) {
  hx_builder *b = hx_builder_create(&context->report, precision);
  hx_wire outputs[OUTPUTS];
  const hx_wire x[3] = {hx_variable(b, PER_ELEMENT), hx_variable(b, TABLE), hx_variable(b, AT_POINTS)};
  for (hx_operation operation = HX_OP_ADD; operation <= HX_OP_ATAN2; operation++) {
    const int count = hx_operand_count(operation);
    // These would show the sign or the payload of a NaN, which are not promised.
    const bool reads_bits = operation > HX_OP_SELECT && operation < HX_OP_EXP;
    outputs[operation - HX_OP_ADD] = reads_bits ? HX_ONE
                                     : count == 1
                                         ? hx_unary(b, operation, x[2])
                                         : hx_ternary(b, operation, x[0], x[1], count > 2 ? x[2] : HX_ZERO);
  }
  outputs[OUTPUTS - 1] =
      hx_negate(b, hx_multiply_add(b, x[0], x[1], hx_negate(b, x[0]))); // -0 where it cancels
  hx_program *program = hx_finish(b, OUTPUTS, outputs);
  hx_builder_release(b);
  return program;
}

static void *upload(hx_precision precision, const double *values, int count) {
  void *host = test_malloc(count * sizeof(double));
  for (int i = 0; i < count; i++) hx_host_set(host, precision, i, values[i]);
  void *array = hx_device_clone(context->device, host, count, hx_real_size(precision));
  test_free(host);
  return array;
}

// The specials, and then ordinary numbers.
static void fill(hx_precision precision, double *values, int count) {
  uint64_t seed = (uint64_t)count;
  for (int i = 0; i < count; i++) values[i] = i < SPECIALS ? special(precision, i) : between(&seed, -3, 9);
}

// The results go to [element][plane][point], and then to [element][point][plane]. Their plane 0 is left
// alone.
static void check_program(hx_precision precision) {
  enum { PLANES = OUTPUTS + 1, LENGTH = ELEMENTS * POINTS * PLANES };
  static double at_points[ELEMENTS * POINTS], per_element[ELEMENTS], table[2 * POINTS], results[LENGTH];
  hx_device *device = context->device;
  fill(precision, at_points, ELEMENTS * POINTS);
  fill(precision, per_element, ELEMENTS);
  fill(precision, table + POINTS, POINTS);
  hx_plane_place places[OUTPUTS];
  for (int n = 0; n < OUTPUTS; n++) places[n] = (hx_plane_place){RESULTS, 1 + n};
  hx_program *program = every_operation(precision);
  hx_routine routine = hx_routine_make(
      device, program, (hx_plane_place[]){{AT_POINTS, 0}, {PER_ELEMENT, 0}, {TABLE, 1}}, OUTPUTS, places);
  hx_program_job job = {.code = routine.code, .elements = ELEMENTS, .points = POINTS};
  job.arrays[AT_POINTS] = (hx_plane_array){upload(precision, at_points, ELEMENTS * POINTS), 0, POINTS, 1};
  job.arrays[PER_ELEMENT] = (hx_plane_array){upload(precision, per_element, ELEMENTS), 0, 1, 0};
  job.arrays[TABLE] = (hx_plane_array){upload(precision, table, 2 * POINTS), POINTS, 0, 1};

  for (int interleaved = 0; interleaved < 2; interleaved++) {
    memset(results, 0, sizeof results);
    const hx_plane_array out = job.arrays[RESULTS] =
        (hx_plane_array){upload(precision, results, LENGTH), interleaved ? 1 : POINTS,
                         (int64_t)POINTS * PLANES, interleaved ? PLANES : 1};
    HX_RUN(device, precision, program, &job);
    hx_device_copy(device, HX_TO_HOST, results, out.data, LENGTH * hx_real_size(precision));
    hx_device_release(device, out.data);
    if (!hx_ok(device->report)) fail_msg("%s", device->report->message);
    for (int i = 0; i < ELEMENTS * POINTS; i++) {
      const int e = i / POINTS, q = i % POINTS;
      double expected[PLANES] = {0};
      hx_program_evaluate(device->report, program,
                          (double[]){at_points[i], per_element[e], table[POINTS + q]}, expected + 1);
      for (int n = 0; n < PLANES; n++) {
        const double got = hx_host_get(results, precision,
                                       n * out.plane_stride + e * out.element_stride + q * out.point_stride);
        if (!same_bits(got, expected[n]))
          fail_msg("plane %d at (%d, %d) is %a, not %a", n, e, q, got, expected[n]);
      }
    }
  }
  for (int a = AT_POINTS; a <= TABLE; a++) hx_device_release(device, job.arrays[a].data);
  hx_routine_release(device, &routine);
  hx_free(program);
}

static double fold(hx_scratch s, hx_extreme which, double so_far, const void *array, int64_t length) {
  void *extreme = upload(s.precision, &so_far, 1);
  union {
    double f64;
    float f32;
  } found = {0};
  hx_fold_extreme(s, which, array, length, extreme);
  hx_device_copy(s.device, HX_TO_HOST, &found, extreme, hx_real_size(s.precision));
  hx_device_release(s.device, extreme);
  return hx_host_get(&found, s.precision, 0);
}

// One entry stands out from the rest, at either end of the array and about its middle.
static void check_extremes(hx_precision precision) {
  enum { LENGTH = 4099 };
  static const struct {
    double rest, one, least, greatest;
  } cases[] = {{2, 3, 2, 3},
               {2, -3, -3, 2},
               {0, -0.0, -0.0, 0},
               {-0.0, 0, -0.0, 0},
               {1, (double)NAN, (double)NAN, (double)NAN}};
  static double values[LENGTH];
  const hx_scratch s = hx_scratch_of(&context->arena, precision);
  for (int n = 0; n < 5 * 3; n++) {
    for (int i = 0; i < LENGTH; i++)
      values[i] = i == n % 3 * (LENGTH / 2) ? cases[n / 3].one : cases[n / 3].rest;
    void *array = upload(precision, values, LENGTH);
    assert_true(
        same_bits(fold(s, HX_LEAST, hx_extreme_of_none(HX_LEAST), array, LENGTH), cases[n / 3].least));
    assert_true(same_bits(fold(s, HX_GREATEST, -1, array, LENGTH), cases[n / 3].greatest));
    assert_true(fold(s, HX_GREATEST, 7, array, 0) == 7);
    hx_device_release(s.device, array);
  }
}

static void in_both_precisions(void (*check)(hx_precision)) {
  hx_call call;
  assert_true(hx_begin(&call, context, __func__));
  check(HX_F64);
  check(HX_F32);
  assert_int_equal(hx_end(&call), HX_SUCCESS);
}

static void test_every_operation(void **state) {
  (void)state;
  in_both_precisions(check_program);
}

static void test_extremes(void **state) {
  (void)state;
  in_both_precisions(check_extremes);
}

// GCC 12 makes a plain copy of two bare casts like these.
static void round_pair(double *restrict out, const double *in) {
  out[0] = hx_round(HX_F32, in[0]);
  out[1] = hx_round(HX_F32, in[1]);
}

static void test_rounding_survives_the_vectoriser(void **state) {
  (void)state;
  void (*volatile const opaque)(double *, const double *) = round_pair;
  double out[2];
  opaque(out, (const double[]){1 + 0x1p-30, 2 + 0x1p-30});
  assert_true(out[0] == 1 && out[1] == 2);
}

int main(int argc, char **argv) {
  const hx_status status = hx_context_create(argc > 1 ? argv[1] : "ref", &context);
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_operation), cmocka_unit_test(test_extremes),
                                     cmocka_unit_test(test_rounding_survives_the_vectoriser)};
  if (status) puts(hx_context_message(context));
  const int failures = status ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
  hx_release(context);
  return status == HX_ERROR_BACKEND ? 77 : failures;
}
