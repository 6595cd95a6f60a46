// Chooses the values of a program that are cheaper to keep from one run to the next than to work out again.
// No choice changes a bit.
#ifndef HX_FORM_KEEP_H
#define HX_FORM_KEEP_H

#include "form/program.h"

typedef enum {
  HX_UNIFORM, // the same at every point and in every run
  HX_STEADY,  // the same in every run
  HX_CHANGING
} hx_variation;

// Inputs come in bundles, such as the entries of a gradient: reading any of them costs the bundle's price.
typedef struct {
  hx_variation variation;
  int bundle, price;
} hx_supply;

// Prices are in operations at a point.
typedef struct {
  int load; // of a kept value
  int bundles;
  hx_supply (*supply)(void *user, int64_t key);
  void *user;
  int64_t first_key; // kept value n becomes the input with the key first_key + n
} hx_market;

enum { HX_MAX_KEPT = 1024 };

// Writes the wires to keep and returns their count. The values become the same ones, made from those inputs.
// It keeps nothing of a program that is too large to search quickly.
int hx_keep(hx_builder *builder, const hx_market *market, int count, hx_wire *values,
            hx_wire kept[HX_MAX_KEPT]);

#endif
