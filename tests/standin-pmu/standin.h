/* What the parts of the stand-in for perf_event_open share: see docs/standin.md. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define INNER __attribute__((visibility("hidden")))

enum { MAX_RULES = 64, MAX_FILES = 4096, TICKS = 1000, TICK_NS = 1000000 };

/* A line of a machine's `rules`: PMU-TYPE WORD A B. */
struct rule {
  long type, a, b;
  char word[16];
};

struct counter {
  bool open;
  struct perf_event_attr attr;
  int leader;
  /* The type of its core's PMU and its raw code there; 0 for an event that takes no hardware counter. */
  long pmu, code;
  uint64_t ticks, order;
};

extern INNER struct counter counters[MAX_FILES];

/* files.c */
INNER FILE *machine_file(const char *name, const char *mode);
INNER long machine_number(const char *name, long otherwise);
INNER bool is_privileged(void);

/* pmu.c */
INNER int identify(struct counter *counter);
INNER bool fits(long pmu, const bool *leaders, const struct counter *more, bool with_watchdog);
INNER void run(void);
INNER uint64_t rate(const struct counter *counter);
