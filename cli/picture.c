#include "picture.h"

#include "host/draft.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = 24, BAR_WIDTH = 20, LEAST_BAR_HEIGHT = 240, TICKS = 5, LABEL_LETTERS = 11 };
enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, ZOOM = 3, LETTER = (GLYPH_WIDTH + 1) * ZOOM };

typedef struct {
  unsigned char channel[3];
} colour;

typedef struct {
  int width, height;
  colour *pixels;
} canvas;

// From dark violet through teal to yellow, ever lighter, for 0 <= t <= 1.
static colour colour_of(double t) {
  static const double stops[][3] = {
      {60, 10, 90}, {58, 82, 140}, {32, 145, 140}, {95, 200, 100}, {250, 230, 40}};
  const int stop = (int)fmin(4 * t, 3);
  colour c;
  for (int n = 0; n < 3; n++)
    c.channel[n] =
        (unsigned char)round(stops[stop][n] + (4 * t - stop) * (stops[stop + 1][n] - stops[stop][n]));
  return c;
}

static void fill(const canvas *c, int left, int top, int width, int height, colour paint) {
  for (int y = top; y < top + height; y++)
    for (int x = left; x < left + width; x++) c->pixels[y * c->width + x] = paint;
}

// An octal digit is a row of a glyph.
static void write_number(const canvas *c, int left, int top, double number) {
  static const char letters[] = "0123456789.-+e";
  static const int glyphs[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757,
                               071111, 075757, 075717, 000002, 000700, 002720, 074647};
  char text[32];
  snprintf(text, sizeof text, "%.4g", number);
  for (const char *letter = text; *letter && strchr(letters, *letter); letter++, left += LETTER)
    for (int bit = 0; bit < GLYPH_WIDTH * GLYPH_HEIGHT; bit++)
      if (glyphs[strchr(letters, *letter) - letters] >> (GLYPH_WIDTH * GLYPH_HEIGHT - 1 - bit) & 1)
        fill(c, left + bit % GLYPH_WIDTH * ZOOM, top + bit / GLYPH_WIDTH * ZOOM, ZOOM, ZOOM, (colour){{0}});
}

static void draw_bar(const canvas *c, int left, int height, double least, double most) {
  for (int y = 0; y < height; y++) fill(c, left, MARGIN + y, BAR_WIDTH, 1, colour_of(1 - y / (height - 1.0)));
  for (int tick = 0; tick < TICKS && least <= most; tick++) {
    const int y = MARGIN + (height - 1) * tick / (TICKS - 1);
    const double t = (double)tick / (TICKS - 1);
    fill(c, left + BAR_WIDTH, y, ZOOM * 2, 1, (colour){{0}});
    write_number(c, left + BAR_WIDTH + LETTER, y - GLYPH_HEIGHT * ZOOM / 2, (1 - t) * most + t * least);
  }
}

static void save(const canvas *c, const char *path) {
  png_image image = {
      .version = PNG_IMAGE_VERSION, .width = c->width, .height = c->height, .format = PNG_FORMAT_RGB};
  hx_draft draft;
  const char *cause = hx_draft_open(&draft, path);
  if (!cause && !png_image_write_to_stdio(&image, draft.file, 0, c->pixels, 0, NULL)) cause = image.message;
  if (!cause) cause = hx_draft_close(&draft);
  if (!cause) cause = hx_draft_publish(&draft);
  hx_draft_discard(&draft);
  if (cause) refuse("cannot write %s: %s", path, cause);
}

void write_picture(const section *s, const char *path) {
  double least = HUGE_VAL, most = -HUGE_VAL;
  for (int i = 0; i < s->width * s->height; i++)
    if (isfinite(s->values[i])) least = fmin(least, s->values[i]), most = fmax(most, s->values[i]);
  const int bar = 2 * MARGIN + s->width, height = s->height > LEAST_BAR_HEIGHT ? s->height : LEAST_BAR_HEIGHT;
  canvas c = {bar + BAR_WIDTH + (1 + LABEL_LETTERS) * LETTER, .height = height + 2 * MARGIN};
  c.pixels = allocate((int64_t)c.width * c.height, sizeof *c.pixels);
  fill(&c, 0, 0, c.width, c.height, (colour){{255, 255, 255}});
  for (int i = 0; i < s->width * s->height; i++)
    if (isfinite(s->values[i]))
      fill(&c, MARGIN + i % s->width, MARGIN + (height - s->height) / 2 + i / s->width, 1, 1,
           colour_of(least < most ? (s->values[i] / 2 - least / 2) / (most / 2 - least / 2) : 0.5));
  draw_bar(&c, bar, height, least, most);
  save(&c, path);
  free(c.pixels);
}
