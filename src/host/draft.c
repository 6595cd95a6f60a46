#include "host/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// Follows links, even to a file that is not there yet. Then old->st_mode is 0.
static const char *find_target(const char *path, char target[PATH_MAX], struct stat *old) {
  enum { MOST_LINKS = 40 };
  *old = (struct stat){0};
  if (stat(path, old) != 0 && errno != ENOENT) return strerror(errno);
  if (old->st_mode && !S_ISREG(old->st_mode)) return "it is not a plain file";
  snprintf(target, PATH_MAX, "%s", path);
  for (int links = 0; links <= MOST_LINKS; links++) {
    char link[PATH_MAX] = "";
    const ssize_t length = readlink(target, link, sizeof link - 1);
    if (length < 0) return NULL;
    const char *slash = strrchr(target, '/');
    const ssize_t folder = slash && *link != '/' ? slash + 1 - target : 0;
    if (folder + length >= PATH_MAX) return strerror(ENAMETOOLONG);
    memcpy(target + folder, link, (size_t)length + 1);
  }
  return strerror(ELOOP);
}

const char *hx_draft_check(const char *path) {
  char target[PATH_MAX];
  const char *cause = find_target(path, target, &(struct stat){0});
  return cause || access(dirname(target), W_OK | X_OK) == 0 ? cause : strerror(errno);
}

// With an access list, the group's bits of a mode bound the whole list. So they pass on only with the same
// list and the same group. A file system that has no modes may refuse, and the draft then stays private.
static void inherit_access(int draft, const char *target, const struct stat *old) {
  static const char name[] = "system.posix_acl_access";
  char list[4096];
  const ssize_t size = getxattr(target, name, list, sizeof list);
  const bool same_list = size < 0 ? errno != ERANGE : fsetxattr(draft, name, list, (size_t)size, 0) == 0;
  if (size < 0) fremovexattr(draft, name); // the folder's default
  const bool same_group =
      fchown(draft, old->st_uid, old->st_gid) == 0 || fchown(draft, (uid_t)-1, old->st_gid) == 0;
  fchmod(draft, old->st_mode & (S_IRWXU | S_IRWXO | (same_list && same_group ? S_IRWXG : 0)));
}

const char *hx_draft_open(hx_draft *draft, const char *path) {
  *draft = (hx_draft){0};
  struct stat old;
  const char *cause = find_target(path, draft->target, &old);
  if (cause) return cause;
  int descriptor;
  long number = getpid();
  do { // a killed process leaves its draft, and in a container the next one may have the same number
    snprintf(draft->path, sizeof draft->path, "%s.%ld.part", draft->target, number++);
    descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old.st_mode ? 0600 : 0666);
  } while (descriptor < 0 && errno == EEXIST);
  if (descriptor < 0) {
    *draft->path = '\0';
    return strerror(errno);
  }
  if (old.st_mode) inherit_access(descriptor, draft->target, &old);
  draft->file = fdopen(descriptor, "wb");
  if (draft->file) return NULL;
  cause = strerror(errno);
  close(descriptor);
  return cause;
}

const char *hx_draft_close(hx_draft *draft) {
  const bool written = !ferror(draft->file), closed = fclose(draft->file) == 0;
  draft->file = NULL;
  return written && closed ? NULL : strerror(errno);
}

const char *hx_draft_publish(hx_draft *draft) {
  if (rename(draft->path, draft->target) != 0) return strerror(errno);
  *draft->path = '\0';
  return NULL;
}

void hx_draft_discard(hx_draft *draft) {
  if (draft->file) hx_draft_close(draft);
  if (*draft->path) remove(draft->path);
  *draft->path = '\0';
}
