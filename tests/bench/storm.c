/* storm THREADS BATCHES BLOCKS: each thread launches BATCHES thousand kernels, after warming up.
 *
 * Launches go round 8 kernels, each from a stack of its own, 20 to 27 frames deep. It prints JSON: the
 * median and mean CPU time of a launch on its own thread, and the resident memory at each tenth.
 * With STANDIN_METER=time, it adds the time that a launch spends in callbacks.
 * Built with -DWATCH and watch.c, it also counts what the profiler does on those threads. */
#include <pthread.h>
#include <time.h>

#include "standin.h"
#include "watch.h"

enum { KERNELS = 8, LEAST_DEPTH = 20, BATCH = 1000, WARM_UP_BATCHES = 20, MOST_THREADS = 64, TENTHS = 10, METERED = 20000 };

static CUcontext context;
static CUfunction kernels[KERNELS];
static long threads, batches, blocks, resident_kb[TENTHS];
static double *batch_ns, *callback_ns;

static double cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static long status_kb(const char *format) {
  FILE *status = fopen("/proc/self/status", "r");
  char line[256];
  long value = -1;
  CHECK(!status);
  while (fgets(line, sizeof line, status) && sscanf(line, format, &value) != 1) continue;
  fclose(status);
  return value;
}

__attribute__((noinline)) static void descend(int depth, CUfunction kernel, CUstream stream) {
  if (depth > 0) descend(depth - 1, kernel, stream);
  else LAUNCH(kernel, (unsigned)blocks, stream);
  /* Keeps the call from becoming a jump. */
  __asm__ volatile("");
}

static void *launch_all(void *index) {
  CUstream stream;
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, 1));
  for (long batch = -WARM_UP_BATCHES; batch < batches; batch++) {
    if (batch == 0) watch_this_thread();
    double start_ns = cpu_ns();
    for (int i = 0; i < BATCH; i++) descend(LEAST_DEPTH + i % KERNELS, kernels[i % KERNELS], stream);
    if (batch < 0) continue;
    batch_ns[(long)index * batches + batch] = cpu_ns() - start_ns;
    if (!index && (batch + 1) % (batches / TENTHS) == 0) resident_kb[batch * TENTHS / batches] = status_kb("VmRSS: %ld");
  }
  unwatch_this_thread();
  for (int i = 0; callback_ns && i < METERED; i++) {
    uint64_t before_ns = standin_meter();
    descend(LEAST_DEPTH + i % KERNELS, kernels[i % KERNELS], stream);
    callback_ns[(long)index * METERED + i] = (double)(standin_meter() - before_ns);
  }
  return NULL;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Without the slowest hundredth, in which the thread was taken off its core. */
static double mean_callback_ns(void) {
  long count = threads * METERED, kept = count - count / 100;
  double total_ns = 0;
  qsort(callback_ns, (size_t)count, sizeof *callback_ns, ascending);
  for (long i = 0; i < kept; i++) total_ns += callback_ns[i];
  return total_ns / (double)kept;
}

static void print_results(void) {
  long count = threads * batches;
  double total_ns = 0;
  qsort(batch_ns, (size_t)count, sizeof *batch_ns, ascending);
  for (long i = 0; i < count; i++) total_ns += batch_ns[i];
  printf("{\"launches\": %ld, \"median_ns\": %.1f, \"mean_ns\": %.1f, ",
         1 + threads * ((batches + WARM_UP_BATCHES) * BATCH + (callback_ns ? METERED : 0)),
         batch_ns[count / 2] / BATCH, total_ns / (double)count / BATCH);
  if (callback_ns) printf("\"callback_ns\": %.1f, ", mean_callback_ns());
  print_watched();
  printf("\"peak_kb\": %ld, \"resident_kb\": [", status_kb("VmHWM: %ld"));
  for (int i = 0; i < TENTHS; i++) printf("%ld%s", resident_kb[i], i + 1 < TENTHS ? ", " : "]}\n");
}

int main(int argc, char **argv) {
  pthread_t others[MOST_THREADS];
  if (argc == 4) threads = atol(argv[1]), batches = atol(argv[2]), blocks = atol(argv[3]);
  if (threads < 1 || threads > MOST_THREADS || batches < 1 || batches % TENTHS || blocks < 1) {
    fprintf(stderr, "usage: storm THREADS BATCHES BLOCKS, with 1 to %d threads and batches in tens\n", MOST_THREADS);
    return 2;
  }
  CHECK(!(batch_ns = calloc((size_t)(threads * batches), sizeof *batch_ns)));
  if (getenv("STANDIN_METER")) CHECK(!(callback_ns = calloc((size_t)(threads * METERED), sizeof *callback_ns)));
  context = standin_start();
  for (int i = 0; i < KERNELS; i++) kernels[i] = standin_kernel((char[]){'k', (char)('0' + i), 0});
  /* Too large for the fine sampling period, so that no change of period is timed. */
  LAUNCH(kernels[0], 2000, NULL);
  for (long i = 1; i < threads; i++) CHECK(pthread_create(&others[i], NULL, launch_all, (void *)i));
  launch_all(NULL);
  for (long i = 1; i < threads; i++) CHECK(pthread_join(others[i], NULL));
  CHECK(cuCtxSynchronize());
  print_results();
}
