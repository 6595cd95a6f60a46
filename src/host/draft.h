// Replaces a file whole or not at all: a draft is written beside it, and then takes its name. Symbolic links
// to it stay, and so do its permissions and, if this user may give them, its owner and group.
//
// Each function returns NULL, or why it failed.
#ifndef HX_HOST_DRAFT_H
#define HX_HOST_DRAFT_H

#include <limits.h>
#include <stdio.h>

typedef struct {
  FILE *file;
  char target[PATH_MAX];    // where the links lead
  char path[PATH_MAX + 32]; // "" unless the draft exists
} hx_draft;

// Finds what would stop hx_draft_open, and writes nothing.
const char *hx_draft_check(const char *path);

// These come in this order. After a failure, or in place of publishing, discard the draft.
const char *hx_draft_open(hx_draft *draft, const char *path);
const char *hx_draft_close(hx_draft *draft);
const char *hx_draft_publish(hx_draft *draft);

// Does nothing to one that is published, or all zeros.
void hx_draft_discard(hx_draft *draft);

#endif
