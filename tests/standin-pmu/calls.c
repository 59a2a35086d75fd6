/* perf_event_open, and the calls on what it returns. Only one thread of a process may open counters. */
#include "standin.h"

#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

struct counter counters[MAX_FILES];
static bool has_run;

static bool is_counter(int file) { return file >= 0 && file < MAX_FILES && counters[file].open; }

static void log_line(const char *word, const struct counter *counter) {
  FILE *log = machine_file("log", "a");
  if (!log) return;
  fprintf(log, "%s %ld %#lx\n", word, counter->pmu ? counter->pmu : counter->attr.type,
          counter->pmu ? counter->code : (long)counter->attr.config);
  fclose(log);
}

/* As in Linux, a group is tried on an empty PMU: the watchdog's counter is not taken into account. */
static int check_group(const struct counter *counter) {
  static bool leaders[MAX_FILES];
  if (counter->leader < 0) return 0;
  if (!is_counter(counter->leader) || counter->attr.pinned || counter->attr.exclusive) return EINVAL;
  if (!counter->pmu) return 0;
  for (struct counter *other = counters; other < counters + MAX_FILES; other++)
    if (other->open && other->leader == counter->leader && other->pmu && other->pmu != counter->pmu) return EINVAL;
  memset(leaders, 0, sizeof leaders);
  leaders[counter->leader] = true;
  return fits(counter->pmu, leaders, counter, false) ? 0 : EINVAL;
}

static int open_counter(const struct perf_event_attr *attr, int leader) {
  static uint64_t opened;
  struct counter counter = {.open = true, .attr = *attr, .leader = leader, .order = opened++};
  long paranoid = is_privileged() ? -1 : machine_number("proc/sys/kernel/perf_event_paranoid", 2);
  int error = paranoid > (attr->exclude_kernel ? 2 : 1) ? EACCES : identify(&counter);
  if (error || (error = check_group(&counter))) return errno = error, -1;
  log_line("open", &counter);
  int file = eventfd(0, EFD_CLOEXEC);
  if (file >= MAX_FILES) return close(file), errno = EMFILE, -1;
  if (file < 0) return -1;
  if (leader < 0) counter.leader = file;
  counters[file] = counter;
  has_run = false;
  return file;
}

long syscall(long number, ...) {
  long arguments[6];
  va_list list;
  va_start(list, number);
  for (int place = 0; place < 6; place++) arguments[place] = va_arg(list, long);
  va_end(list);
  /* An event that wants samples goes to the real kernel. */
  const struct perf_event_attr *attr = (void *)arguments[0];
  if (number == SYS_perf_event_open && !attr->sample_type) return open_counter(attr, (int)arguments[3]);
  static long (*next)(long, ...);
  if (!next) next = NEXT(syscall);
  return next(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

ssize_t read(int file, void *buffer, size_t bytes) {
  if (!is_counter(file)) return NEXT(read)(file, buffer, bytes);
  if (!has_run) run();
  has_run = true;
  const struct counter *counter = &counters[file], *leader = &counters[counter->leader];
  log_line("read", counter);
  if (leader->attr.pinned && !leader->ticks) return 0;
  /* A tenth of a core's events happen in the kernel. */
  int tenths = counter->pmu ? 9 * !counter->attr.exclude_user + !counter->attr.exclude_kernel : 10;
  uint64_t words[] = {rate(counter) * leader->ticks * tenths / 10, (uint64_t)TICKS * TICK_NS, leader->ticks * TICK_NS};
  if (bytes < sizeof words) return errno = ENOSPC, -1;
  memcpy(buffer, words, sizeof words);
  return sizeof words;
}

int ioctl(int file, unsigned long request, ...) {
  va_list list;
  va_start(list, request);
  void *argument = va_arg(list, void *);
  va_end(list);
  return is_counter(file) ? 0 : NEXT(ioctl)(file, request, argument);
}

int close(int file) {
  if (is_counter(file)) {
    counters[file].open = false;
    /* The members of a group whose leader is gone are each on their own. */
    for (int other = 0; other < MAX_FILES; other++)
      if (counters[other].open && counters[other].leader == file) counters[other].leader = other;
  }
  return NEXT(close)(file);
}
