/* Shows the imitated machine's files in place of those in /proc and /sys that tell of counters. */
#include "standin.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

static const char *const IMITATED[] = {
    "/proc/cpuinfo",        "/proc/self/status",   "/proc/self/uid_map", "/proc/sys/kernel/perf_event_paranoid",
    "/sys/bus/event_source", "/sys/kernel/tracing", "/sys/kernel/debug",  "/proc/sys/kernel/nmi_watchdog",
};

static bool starts(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }

FILE *machine_file(const char *name, const char *mode) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", getenv("STANDIN_PMU_ROOT"), name);
  return fopen(path, mode);
}

long machine_number(const char *name, long otherwise) {
  FILE *file = machine_file(name, "r");
  long number;
  if (!file) return otherwise;
  if (fscanf(file, "%li", &number) != 1) number = otherwise;
  fclose(file);
  return number;
}

bool is_privileged(void) { return machine_number("privileged", 0); }

/* As in Linux: tracefs's top folder has the mount's mode, each `id` has 0440, and all belong to root and the mount's group. */
static int tracefs_error(const char *path) {
  long mode = machine_number("tracefs/mode", -1);
  if (mode < 0) return ENOENT;
  if (is_privileged()) return 0;
  bool in_group = machine_number("tracefs/gid", -1) == (long)getgid();
  bool is_id = !strcmp(strrchr(path, '/'), "/id");
  return (mode & (in_group ? 010 : 001)) && (in_group || !is_id) ? 0 : EACCES;
}

/* NULL, with errno set, for a path that may not be seen. */
static const char *shown(const char *path, char *buffer) {
  if (!path) return errno = EFAULT, NULL;
  for (size_t place = 0; place < sizeof IMITATED / sizeof *IMITATED; place++) {
    if (!starts(path, IMITATED[place])) continue;
    int error = starts(path, "/sys/kernel/tracing/") ? tracefs_error(path) : 0;
    if (error) return errno = error, NULL;
    bool as_root = !strcmp(path, "/proc/self/status") && is_privileged();
    snprintf(buffer, PATH_MAX, "%s%s%s", getenv("STANDIN_PMU_ROOT"), path, as_root ? ".root" : "");
    return buffer;
  }
  return path;
}

#define OPEN(name)                                                                     \
  int name(const char *path, int flags, ...) {                                         \
    char buffer[PATH_MAX];                                                             \
    va_list more;                                                                      \
    va_start(more, flags);                                                             \
    int mode = va_arg(more, int);                                                      \
    va_end(more);                                                                      \
    return (path = shown(path, buffer)) ? NEXT(name)(path, flags, mode) : -1;          \
  }
OPEN(open)
OPEN(open64)

DIR *opendir(const char *path) {
  char buffer[PATH_MAX];
  return (path = shown(path, buffer)) ? NEXT(opendir)(path) : NULL;
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *out) {
  char buffer[PATH_MAX];
  return (path = shown(path, buffer)) ? NEXT(statx)(folder, path, flags, mask, out) : -1;
}
