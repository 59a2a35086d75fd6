/* The PMUs: what an event is, which events fit together, and how they take turns. */
#include "standin.h"

static struct rule rules[MAX_RULES];
static int rule_count;

static void read_rules(void) {
  FILE *file = rule_count ? NULL : machine_file("rules", "r");
  if (!file) return;
  for (struct rule *rule = rules;
       rule_count < MAX_RULES && fscanf(file, "%li %15s %li %li", &rule->type, rule->word, &rule->a, &rule->b) == 4; rule++)
    rule_count++;
  fclose(file);
}

#define EACH_RULE(rule, pmu, name)                                  \
  for (struct rule *rule = rules; rule < rules + rule_count; rule++) \
    if (((pmu) < 0 || rule->type == (pmu)) && !strcmp(rule->word, name))

/* B of the rule whose A is `a`. */
static long look_up(long pmu, const char *word, long a, long otherwise) {
  EACH_RULE(rule, pmu, word) if (rule->a == a) return rule->b;
  return otherwise;
}

static long first_pmu(void) {
  EACH_RULE(rule, -1, "counters") return rule->type;
  return 0;
}

/* Returns an errno. */
int identify(struct counter *counter) {
  read_rules();
  long type = counter->attr.type, config = counter->attr.config;
  if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT || type == PERF_TYPE_BREAKPOINT) return 0;
  if (look_up(type, "all-modes", 0, 0))
    return counter->attr.exclude_user || counter->attr.exclude_kernel || counter->attr.sample_period ? EINVAL : 0;
  bool is_generic = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
  counter->pmu = is_generic && config >> 32 ? config >> 32 : is_generic || type == PERF_TYPE_RAW ? first_pmu() : type;
  if (!look_up(counter->pmu, "counters", 0, 0)) return ENOENT;
  if (machine_number("busy", 0)) return EBUSY;
  if (counter->attr.precise_ip > look_up(counter->pmu, "precise", 0, 0)) return EOPNOTSUPP;
  counter->code = config;
  if (type == PERF_TYPE_HARDWARE) counter->code = look_up(counter->pmu, "generic", (uint32_t)config, -1);
  if (type == PERF_TYPE_HW_CACHE)
    counter->code = (config & 0xff) == PERF_COUNT_HW_CACHE_NODE ? -1 : (long)(uint32_t)config << 8 | 0x51;
  if (counter->code < 0) return ENOENT;
  long leader = look_up(counter->pmu, "led-by", counter->code, 0);
  return leader && (counter->leader < 0 || counters[counter->leader].code != leader) ? EINVAL : 0;
}

struct demand {
  long general, low;
  bool fixed_taken[MAX_RULES];
};

static void ask(struct demand *demand, long pmu, long code) {
  if (look_up(pmu, "led-by", code, 0)) return;
  EACH_RULE(rule, pmu, "fixed") {
    if (rule->a == code && !demand->fixed_taken[rule - rules]) {
      demand->fixed_taken[rule - rules] = true;
      return;
    }
  }
  long select = code & 0xf000000ff;
  demand->general += 1 + look_up(pmu, "pair", select, 0);
  if (look_up(pmu, "anywhere", select, 0)) return;
  EACH_RULE(rule, pmu, "low-four") demand->low += rule->a <= select && select <= rule->b;
}

/* Whether the groups of these leaders, and one more counter, have room together. */
bool fits(long pmu, const bool *leaders, const struct counter *more, bool with_watchdog) {
  struct demand demand = {0};
  if (with_watchdog) ask(&demand, pmu, look_up(pmu, "generic", PERF_COUNT_HW_CPU_CYCLES, 0));
  if (more) ask(&demand, pmu, more->code);
  for (struct counter *counter = counters; counter < counters + MAX_FILES; counter++)
    if (counter->open && counter->pmu == pmu && leaders[counter->leader]) ask(&demand, pmu, counter->code);
  return demand.general <= machine_number("counters", look_up(pmu, "counters", 0, 0)) && demand.low <= 4;
}

static int by_order(const void *one, const void *other) {
  return counters[*(const int *)one].order < counters[*(const int *)other].order ? -1 : 1;
}

/* At each tick Linux takes the pinned groups, then the others until one does not fit; then it rotates those by one. */
static void take_turns(long pmu, long ticks) {
  static bool on_pmu[MAX_FILES], running[MAX_FILES], pinned[MAX_FILES];
  static int flexible[MAX_FILES];
  bool watchdog = machine_number("proc/sys/kernel/nmi_watchdog", 0);
  int count = 0;
  memset(on_pmu, 0, sizeof on_pmu), memset(pinned, 0, sizeof pinned);
  for (int file = 0; file < MAX_FILES; file++)
    if (counters[file].open && counters[file].pmu == pmu) on_pmu[counters[file].leader] = true;
  for (int file = 0; file < MAX_FILES; file++) {
    if (!on_pmu[file]) continue;
    counters[file].ticks = 0;
    if (!counters[file].attr.pinned) flexible[count++] = file;
    else pinned[file] = true, pinned[file] = fits(pmu, pinned, NULL, watchdog);
    if (pinned[file]) counters[file].ticks = ticks;
  }
  qsort(flexible, count, sizeof *flexible, by_order);
  for (int first = 0; first < count; first++) {
    memcpy(running, pinned, sizeof running);
    for (int step = 0; step < count; step++) {
      int file = flexible[(first + step) % count];
      running[file] = true;
      if (!fits(pmu, running, NULL, watchdog)) break;
      counters[file].ticks += ticks / count + (first < ticks % count);
    }
  }
}

/* Gives each leader the ticks for which its group ran. */
void run(void) {
  for (int file = 0; file < MAX_FILES; file++) counters[file].ticks = TICKS;
  long only = machine_number("affinity", 0);
  EACH_RULE(rule, -1, "counters")
  take_turns(rule->type, only ? (only == rule->type) * TICKS : look_up(rule->type, "ticks", 0, TICKS));
}

/* Events a tick, in all modes. */
uint64_t rate(const struct counter *counter) {
  const struct perf_event_attr *attr = &counter->attr;
  if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK) return TICK_NS;
  if (!counter->pmu) return attr->config % 97 + 1;
  return look_up(counter->pmu, "rate", counter->code, counter->code % 97 + 1) * 1000;
}
