// The elementary functions as programs, within 2 ulp in either precision, and with the special values of C.
//
// Each reduces its argument, sums a Taylor series there, and selects the special cases at the end. A pair
// stands in where one real is not accurate enough; whatever part of it goes unused is dropped as dead code.
// The sign and payload of a NaN reach no result but a NaN.
#include "form/builder.h"

#include "core/runtime/device.h"

#include <math.h>

typedef struct {
  int digits, most_exponent; // of its significands and of its normal numbers
  double exp_limit;          // past which exp overflows, and below whose negative it is 0
  double circle_limit;       // the largest argument of sin, cos and tan
  int exp_terms, log_terms, wide_log_terms, circle_terms, atan_terms;
} format;

// clang-format off
static const format formats[] = {
    [HX_F64] = {.digits = 53, .most_exponent = 1023, .exp_limit = 750, .circle_limit = 0x1p40,
                .exp_terms = 12, .log_terms = 10, .wide_log_terms = 12, .circle_terms = 8, .atan_terms = 20},
    [HX_F32] = {.digits = 24, .most_exponent = 127, .exp_limit = 110, .circle_limit = 0x1p20,
                .exp_terms = 7, .log_terms = 4, .wide_log_terms = 6, .circle_terms = 5, .atan_terms = 9}};
// clang-format on

// Constants, each as a sum of three doubles.
static const double log_2[3] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const double half_pi[3] = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
static const double third[3] = {0x1.5555555555555p-2, 0x1.5555555555555p-56};

// ---- Notation, for a builder named b

#define FORMAT (formats[b->precision])
#define NUMBER(value) hx_constant(b, (double)(value))
#define ADD(x, y) hx_add(b, x, y)
#define SUB(x, y) hx_subtract(b, x, y)
#define MUL(x, y) hx_multiply(b, x, y)
#define DIV(x, y) hx_quotient(b, x, y)
#define FMA(x, y, z) hx_multiply_add(b, x, y, z)
#define NEG(x) hx_negate(b, x)
#define ABS(x) hx_unary(b, HX_OP_ABS, x)
#define LESS(x, y) hx_binary(b, HX_OP_LESS, x, y)
#define EQUALS(x, value) hx_binary(b, HX_OP_EQUAL, x, NUMBER(value))
#define COPY_SIGN(x, y) hx_binary(b, HX_OP_COPY_SIGN, x, y)
#define TWO_TO(k) hx_unary(b, HX_OP_TWO_TO, k)
#define IF(condition, yes, no) hx_select(b, condition, yes, no)

// Term n of a constant as a sum of reals.
static hx_wire part(hx_builder *b, const double constant[3], int n) {
  double rest[3] = {constant[0], constant[1], constant[2]};
  for (; n > 0; n--) {
    rest[0] -= hx_round(b->precision, rest[0] + rest[1]);
    if (rest[0] == 0) rest[0] = rest[1], rest[1] = rest[2], rest[2] = 0;
  }
  return NUMBER(rest[0] + rest[1]);
}

// x within +-limit. A NaN stays.
static hx_wire clamp(hx_builder *b, hx_wire x, double limit) {
  return IF(LESS(NUMBER(limit), ABS(x)), COPY_SIGN(NUMBER(limit), x), x);
}

// The integer nearest to x factor, for a product below 2^(digits - 2).
static hx_wire nearest(hx_builder *b, hx_wire x, double factor) {
  const hx_wire shift = NUMBER(ldexp(1.5, FORMAT.digits - 1));
  return SUB(FMA(x, NUMBER(factor), shift), shift);
}

static double inverse(int n) { return 1.0 / n; }

static double inverse_factorial(int n) {
  double product = 1; // exact up to 22!
  while (n > 1) product *= n--;
  return 1 / product;
}

// The sum over k < terms of coefficient(first + k step) x^k, by Horner's rule.
static hx_wire series(hx_builder *b, hx_wire x, double (*coefficient)(int), int first, int step, int terms) {
  hx_wire sum = NUMBER(coefficient(first + (terms - 1) * step));
  for (int k = terms - 2; k >= 0; k--) sum = FMA(sum, x, NUMBER(coefficient(first + k * step)));
  return sum;
}

// ---- Pairs: hi + lo, with lo far below hi

typedef struct {
  hx_wire hi, lo;
} pair;

static pair single(hx_wire x) { return (pair){x, HX_ZERO}; }
static hx_wire rounded(hx_builder *b, pair x) { return ADD(x.hi, x.lo); }

static pair choose(hx_builder *b, hx_wire condition, pair yes, pair no) {
  return (pair){IF(condition, yes.hi, no.hi), IF(condition, yes.lo, no.lo)};
}

// x + y exactly, for x = 0 or |x| >= |y|.
static pair fast_two_sum(hx_builder *b, hx_wire x, hx_wire y) {
  const hx_wire sum = ADD(x, y);
  return (pair){sum, SUB(y, SUB(sum, x))};
}

// x + y exactly.
static pair two_sum(hx_builder *b, hx_wire x, hx_wire y) {
  const hx_wire sum = ADD(x, y), of_y = SUB(sum, x);
  return (pair){sum, ADD(SUB(x, SUB(sum, of_y)), SUB(y, of_y))};
}

static pair pair_sum(hx_builder *b, pair x, pair y) {
  const pair sum = two_sum(b, x.hi, y.hi);
  return (pair){sum.hi, ADD(sum.lo, ADD(x.lo, y.lo))};
}

static pair pair_product(hx_builder *b, pair x, pair y) {
  const hx_wire product = MUL(x.hi, y.hi);
  return (pair){product, FMA(x.hi, y.lo, FMA(x.lo, y.hi, FMA(x.hi, y.hi, NEG(product))))};
}

static pair pair_quotient(hx_builder *b, pair x, pair y) {
  const hx_wire q = DIV(x.hi, y.hi), remainder = FMA(NEG(q), y.lo, ADD(FMA(NEG(q), y.hi, x.hi), x.lo));
  return (pair){q, DIV(remainder, y.hi)};
}

// ---- Exponentials

// exp(x) = scale[0] scale[1] (1 + r + tail). The power of 2 is split, so that each half is a normal number.
typedef struct {
  hx_wire scale[2], r, tail;
} exponential;

// x = k log 2 + r + c, where r is exact and |r| < 0.35.
static exponential reduce_exp(hx_builder *b, pair x) {
  const hx_wire within = clamp(b, x.hi, FORMAT.exp_limit), k = nearest(b, within, 1 / log_2[0]);
  const hx_wire r = FMA(NEG(k), part(b, log_2, 0), within), c = FMA(NEG(k), part(b, log_2, 1), x.lo);
  const hx_wire t = ADD(r, c), half = nearest(b, k, 0.5);
  return (exponential){.scale = {TWO_TO(half), TWO_TO(SUB(k, half))},
                       .r = r,
                       .tail = FMA(MUL(t, t), series(b, t, inverse_factorial, 2, 1, FORMAT.exp_terms), c)};
}

static hx_wire exp_of(hx_builder *b, pair x) {
  const exponential e = reduce_exp(b, x);
  return MUL(MUL(ADD(NUMBER(1), ADD(e.r, e.tail)), e.scale[0]), e.scale[1]);
}

enum { SATURATED = 40 }; // from here on, exp(x) - 1 rounds as exp(x) does

// exp(x) - 1, up to x = 2 SATURATED.
static pair wide_expm1(hx_builder *b, hx_wire x) {
  const exponential e = reduce_exp(b, single(x));
  const hx_wire scale = MUL(e.scale[0], e.scale[1]);
  const pair head = two_sum(b, SUB(scale, NUMBER(1)), MUL(scale, e.r));
  return fast_two_sum(b, head.hi, FMA(scale, e.tail, head.lo));
}

// For a function that is 0 at 0, with the sign of that zero.
static hx_wire keeping_zeros(hx_builder *b, hx_wire x, hx_wire value) { return IF(x, value, x); }

static hx_wire expm1_of(hx_builder *b, hx_wire x) {
  return keeping_zeros(b, x, IF(LESS(x, NUMBER(SATURATED)), wide_expm1(b, x).hi, exp_of(b, single(x))));
}

// E / (E + 2), with E = exp(2 |x|) - 1.
static hx_wire tanh_of(hx_builder *b, hx_wire x) {
  const pair e = wide_expm1(b, clamp(b, MUL(NUMBER(2), ABS(x)), SATURATED));
  return COPY_SIGN(rounded(b, pair_quotient(b, e, pair_sum(b, e, single(NUMBER(2))))), x);
}

// ---- Logarithms, from log(1 + f) = 2 atanh(s) = 2 s (1 + s^2 / 3 + s^4 / 5 + ...) with s = f / (2 + f)

// x = 2^e (1 + f) exactly, with 1 + f within a factor of sqrt 2 from 1, for a finite x > 0.
typedef struct {
  hx_wire e, f;
} logarithm;

static logarithm reduce_log(hx_builder *b, hx_wire x) {
  const hx_wire is_subnormal = LESS(x, NUMBER(ldexp(1, 1 - FORMAT.most_exponent)));
  const hx_wire normal = IF(is_subnormal, MUL(x, NUMBER(ldexp(1, FORMAT.digits))), x);
  const hx_wire m = hx_unary(b, HX_OP_SIGNIFICAND, normal), is_high = LESS(NUMBER(0x1.6a09e6p0), m);
  const hx_wire e = FMA(is_subnormal, NUMBER(-FORMAT.digits), hx_unary(b, HX_OP_EXPONENT, normal));
  return (logarithm){.e = ADD(e, is_high), .f = SUB(IF(is_high, MUL(m, NUMBER(0.5)), m), NUMBER(1))};
}

// `value` for a finite x > 0, and else the logarithm's special value.
static hx_wire with_log_limits(hx_builder *b, hx_wire x, hx_wire value) {
  return IF(LESS(NUMBER(0), x), IF(EQUALS(x, INFINITY), x, value), IF(x, NUMBER(NAN), NUMBER(-INFINITY)));
}

// log(x) + small. Since 2 s = f - s f, the leading term is exact.
static hx_wire log_of(hx_builder *b, hx_wire x, hx_wire small) {
  const logarithm l = reduce_log(b, x);
  const hx_wire s = DIV(l.f, ADD(NUMBER(2), l.f)), z = MUL(s, s);
  const hx_wire rest = FMA(MUL(NUMBER(-2), z), series(b, z, inverse, 3, 2, FORMAT.log_terms), l.f);
  const hx_wire head = FMA(l.e, part(b, log_2, 0), l.f),
                lost = ADD(FMA(l.e, part(b, log_2, 0), NEG(head)), l.f);
  const hx_wire tail = FMA(NEG(s), rest, FMA(l.e, part(b, log_2, 1), ADD(lost, small)));
  return with_log_limits(b, x, ADD(head, tail));
}

// Where 1 + x rounds to 1, so does log(1 + x) / x.
static hx_wire log1p_of(hx_builder *b, hx_wire x) {
  const pair u = two_sum(b, NUMBER(1), x);
  return IF(EQUALS(u.hi, 1), x, log_of(b, u.hi, DIV(u.lo, u.hi)));
}

// log(x), with as many more bits as exp_limit has, for a finite x > 0.
static pair wide_log(hx_builder *b, hx_wire x) {
  const logarithm l = reduce_log(b, x);
  const pair s = pair_quotient(b, single(l.f), fast_two_sum(b, NUMBER(2), l.f)), z = pair_product(b, s, s);
  const hx_wire higher = series(b, z.hi, inverse, 5, 2, FORMAT.wide_log_terms - 1);
  const pair factor = fast_two_sum(b, part(b, third, 0), FMA(z.hi, higher, part(b, third, 1)));
  const pair atanh = pair_sum(b, s, pair_product(b, pair_product(b, s, z), factor));
  const pair whole = pair_product(b, single(l.e), (pair){part(b, log_2, 0), part(b, log_2, 1)});
  return pair_sum(b, whole, (pair){ADD(atanh.hi, atanh.hi), ADD(atanh.lo, atanh.lo)});
}

// For x >= 0. Infinity counts as an integer.
static hx_wire is_integer(hx_builder *b, hx_wire x) {
  const hx_wire shift = NUMBER(ldexp(1, FORMAT.digits - 1));
  return IF(LESS(shift, x), NUMBER(1), hx_binary(b, HX_OP_EQUAL, SUB(ADD(x, shift), shift), x));
}

// exp(y log |x|), with the sign of x if y is odd.
static hx_wire pow_of(hx_builder *b, hx_wire x, hx_wire y) {
  const pair log_x = wide_log(b, ABS(x));
  const pair power = pair_product(b, single(y), (pair){with_log_limits(b, ABS(x), log_x.hi), log_x.lo});
  const hx_wire lo = IF(LESS(ABS(power.hi), NUMBER(FORMAT.exp_limit)), power.lo, NUMBER(0));
  const hx_wire size = IF(EQUALS(ABS(x), 1), NUMBER(1), exp_of(b, (pair){power.hi, lo}));
  const hx_wire of_integer = IF(is_integer(b, MUL(ABS(y), NUMBER(0.5))), size, COPY_SIGN(size, x));
  const hx_wire of_fraction = IF(LESS(x, NUMBER(0)), IF(EQUALS(x, -INFINITY), size, NUMBER(NAN)), size);
  return IF(y, IF(is_integer(b, ABS(y)), of_integer, of_fraction), NUMBER(1));
}

// ---- Circular functions

// x = k pi / 2 + r. Beyond circle_limit, three reals would not hold enough of pi, and k is NaN.
typedef struct {
  hx_wire k;
  pair sin, cos; // of r
} angle;

static angle reduce_angle(hx_builder *b, hx_wire x) {
  const hx_wire k = IF(LESS(NUMBER(FORMAT.circle_limit), ABS(x)), NUMBER(NAN), nearest(b, x, 1 / half_pi[0]));
  const pair less = pair_sum(b, single(FMA(NEG(k), part(b, half_pi, 0), x)), // which is exact
                             pair_product(b, single(NEG(k)), single(part(b, half_pi, 1))));
  const pair r = two_sum(b, less.hi, FMA(NEG(k), part(b, half_pi, 2), less.lo));

  const pair z = pair_product(b, r, r), head = fast_two_sum(b, NUMBER(1), MUL(NUMBER(-0.5), z.hi));
  const hx_wire w = NEG(z.hi), odd = series(b, w, inverse_factorial, 3, 2, FORMAT.circle_terms),
                even = series(b, w, inverse_factorial, 4, 2, FORMAT.circle_terms - 1);
  return (angle){.k = k,
                 .sin = fast_two_sum(b, r.hi, FMA(MUL(r.hi, w), odd, MUL(r.lo, head.hi))),
                 .cos = fast_two_sum(b, head.hi, FMA(MUL(w, w), even, FMA(NUMBER(-0.5), z.lo, head.lo)))};
}

// k less the nearest multiple of n.
static hx_wire modulo(hx_builder *b, hx_wire k, int n) { return FMA(nearest(b, k, 1.0 / n), NUMBER(-n), k); }

// sin(x + quarters pi / 2)
static hx_wire sin_of(hx_builder *b, hx_wire x, hx_wire quarters) {
  const angle a = reduce_angle(b, x);
  const hx_wire q = modulo(b, ADD(a.k, quarters), 4);
  return IF(EQUALS(ABS(q), 1), MUL(q, a.cos.hi), IF(q, NEG(a.sin.hi), a.sin.hi));
}

static hx_wire tan_of(hx_builder *b, hx_wire x) {
  const angle a = reduce_angle(b, x);
  const hx_wire is_odd = modulo(b, a.k, 2);
  const hx_wire ratio =
      rounded(b, pair_quotient(b, choose(b, is_odd, a.cos, a.sin), choose(b, is_odd, a.sin, a.cos)));
  return keeping_zeros(b, x, IF(is_odd, NEG(ratio), ratio));
}

// The lesser and the greater of |x| and |y|, scaled so that the greater is finite and neither huge nor tiny.
static void scale_legs(hx_builder *b, hx_wire x, hx_wire y, hx_wire *lesser, hx_wire *greater) {
  const hx_wire n = hx_binary(b, HX_OP_MIN, ABS(x), ABS(y)), d = hx_binary(b, HX_OP_MAX, ABS(x), ABS(y));
  const hx_wire scale = TWO_TO(NEG(clamp(b, hx_unary(b, HX_OP_EXPONENT, d), FORMAT.most_exponent - 1)));
  *lesser = IF(EQUALS(d, INFINITY), EQUALS(n, INFINITY), MUL(n, scale));
  *greater = IF(EQUALS(d, INFINITY), NUMBER(1), IF(d, MUL(d, scale), NUMBER(1)));
}

// eighths pi / 4 + sign atan(t), with |t| <= tan(pi / 8). Above that, atan(n / d) is pi / 4 + atan((n - d) /
// (n + d)).
static hx_wire atan2_of(hx_builder *b, hx_wire y, hx_wire x) {
  hx_wire n, d;
  scale_legs(b, x, y, &n, &d);
  const hx_wire is_far = LESS(MUL(d, NUMBER(0x1.a8279ap-2)), n), is_steep = LESS(ABS(x), ABS(y));
  const pair t = pair_quotient(b, choose(b, is_far, fast_two_sum(b, NEG(d), n), single(n)),
                               choose(b, is_far, fast_two_sum(b, d, n), single(d)));
  const hx_wire w = NEG(MUL(t.hi, t.hi));
  const hx_wire tail = FMA(MUL(t.hi, w), series(b, w, inverse, 3, 2, FORMAT.atan_terms), t.lo);

  const hx_wire side = COPY_SIGN(NUMBER(1), x), sign = IF(is_steep, NEG(side), side);
  const hx_wire on_right = IF(is_steep, SUB(NUMBER(2), is_far), is_far);
  const hx_wire eighths = IF(LESS(side, NUMBER(0)), SUB(NUMBER(4), on_right), on_right);
  const pair base =
      pair_product(b, single(MUL(eighths, NUMBER(0.5))), (pair){part(b, half_pi, 0), part(b, half_pi, 1)});
  return COPY_SIGN(rounded(b, pair_sum(b, base, (pair){MUL(sign, t.hi), MUL(sign, tail)})), y);
}

hx_wire hx_expand(hx_builder *builder, hx_operation function, hx_wire x, hx_wire y) {
  switch (function) {
  case HX_OP_EXP: return exp_of(builder, single(x));
  case HX_OP_EXPM1: return expm1_of(builder, x);
  case HX_OP_LOG: return log_of(builder, x, HX_ZERO);
  case HX_OP_LOG1P: return log1p_of(builder, x);
  case HX_OP_SIN: return keeping_zeros(builder, x, sin_of(builder, x, HX_ZERO));
  case HX_OP_COS: return sin_of(builder, x, HX_ONE);
  case HX_OP_TAN: return tan_of(builder, x);
  case HX_OP_TANH: return tanh_of(builder, x);
  case HX_OP_POW: return pow_of(builder, x, y);
  default: return atan2_of(builder, x, y);
  }
}
