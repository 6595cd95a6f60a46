#include "random_form.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum { SCALAR, VECTOR, MATRIX, SHAPES, ROUNDS = 3 };

// In a pattern, $s, $w and $m stand for an earlier scalar, vector and matrix, and $n for a number in (0, 1).
// A kink lies at a random number, so that data meet it only by chance.
static const char *const scalars[] = {
    "$s * $s - $n * $s",
    "fma($s, $s, -$n) / (1 + $s^2)",
    "sqrt($n + $s^2) - $s",
    "exp(tanh($s)) * $n",
    "expm1($n * sin($s)) + cos($s)",
    "log(1 + $n + sin($s)) - log1p($s^2)",
    "pow(1 + $n * cos($s), sin($s))",
    "tan($n * sin($s)) + atan2($s, 2 + cos($s))",
    "abs($s - $n) - min($s, $n) * max($n, $s)",
    "where($s > $n or not $s <= -$n and k != 0, $s^3, -$s) / 4",
    "where(p >= $n, sqrt(p - $n / 1000), (2 + sin($s))^-2)",
    "dot($w, $w) + inner($m, $m) / 4",
    "norm($w + b) - trace($m) / 2",
    "det(I + $n * $m) / 4",
    "blend($s, ($s < $n) + (k == k)) + $m[dim - 1][0] * $w[0]",
};
static const char *const vectors[] = {
    "$s * $w - $n * $w",
    "$m * $w / 2 + b",
    "blend($w, $m[0])",
    "where($s < $n, $w, -$w)",
    "grad(sin(p * x + $n) * dot(u, b)) / (1 + norm(G) + norm(g))",
    "div(outer(u, position)) / (1 + norm(G))",
};
static const char *const matrices[] = {
    "$m * $m / 2",
    "outer($w, $w) - $s * identity(dim)",
    "sym($m) + $n * transpose($m)",
    "inv(I + outer(u, u) + $n * transpose(m0) * m0)",
    "blend($m, jacobian / (1 + norm(jacobian)))",
};

typedef struct {
  random_form form;
  uint64_t state;
  int defined[SHAPES];
} writer;

// The high bits of Knuth's 64-bit linear congruential generator.
static int below(writer *w, int end) {
  w->state = w->state * 6364136223846793005U + 1442695040888963407U;
  return (int)((w->state >> 33) % (uint64_t)end);
}

// Half of the names are the newest of their shape, so that definitions build on each other.
static void expand(writer *w, const char *pattern) {
  static const char letters[] = "swm";
  for (const char *c = pattern; *c; c++) {
    const size_t used = strlen(w->form.text), room = sizeof w->form.text - used;
    char *end = w->form.text + used;
    if (*c != '$') {
      snprintf(end, room, "%c", *c);
    } else if (*++c == 'n') {
      snprintf(end, room, "0.%03d", 100 + below(w, 800));
    } else {
      const int count = w->defined[strchr(letters, *c) - letters];
      snprintf(end, room, "%c%d", *c, below(w, 2) ? count - 1 : below(w, count));
    }
  }
}

static void define(writer *w, int shape, const char *pattern) {
  char name[24];
  snprintf(name, sizeof name, "%c%d = ", "swm"[shape], w -> defined[shape]);
  expand(w, name);
  expand(w, pattern);
  expand(w, "\n");
  w->defined[shape]++;
}

random_form make_random_form(uint64_t seed, bool has_fields) {
  writer w = {.state = seed * 0x9E3779B97F4A7C15U};
  expand(&w, "unknown u[dim]\nunknown p\ntest v[dim]\ntest q\nparam k = $n\nparam b[dim] = $n\n");
  if (has_fields) expand(&w, "field c\nfield h at points\nfield e per element\n");
  expand(&w, "def blend(a, b) = $n * a - b * k\nG = grad(u)\ng = grad(p)\n");
  define(&w, SCALAR, "k * sin(pi * x) + y * z / degree");
  define(&w, SCALAR, has_fields ? "p + c * e + tanh(grad(c)[0])" : "p");
  define(&w, VECTOR, "g / sqrt(1 + dot(g, g))");
  define(&w, VECTOR, "u");
  define(&w, MATRIX, "G / sqrt(1 + inner(G, G))");
  for (int round = 0; round < ROUNDS; round++) {
    define(&w, SCALAR, scalars[below(&w, COUNT(scalars))]);
    define(&w, VECTOR, vectors[below(&w, COUNT(vectors))]);
    define(&w, SCALAR, scalars[below(&w, COUNT(scalars))]);
    define(&w, MATRIX, matrices[below(&w, COUNT(matrices))]);
  }
  expand(&w, "residual: inner($m, grad(v)) + dot($w, v) - $s * div(v) + dot($w, grad(q)) + $s * q\n");
  if (has_fields) expand(&w, "residual: h * p * q\n");
  expand(&w, "energy: $s + $n * cross([p, x], [$s, k])\n"
             "residual on boundary: $s * dot(normal, v) + dot($w, grad(v) * normal)\n"
             "fix p on boundary: sin($n + x) * k\n"
             "start u: $n * position\n"
             "integral total: $w\n"
             "integral flux on boundary: dot($w, normal)\n"
             "maximum most: $s\n"
             "minimum least on boundary: $w\n"
             "points sample: $m\n"
             "nodes field: $s\n");
  return w.form;
}
