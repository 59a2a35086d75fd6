/* Leaves the GPU idle in a known function. `host_idle spin|sleep|read|mixed|kernel|crowd` */
#define _GNU_SOURCE
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "standin.h"

#define NAMED __attribute__((noipa))

enum { ROUNDS = 20, PAUSE_MS = 25, SLEEPERS = 500 };

static CUfunction kernel;
static int requests[2], replies[2];

static long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin_ms(long ms) {
  for (long end = cpu_ms() + ms; cpu_ms() < end;)
    for (volatile int turn = 0; turn < 100000; turn++) {}
}

NAMED static void prepare_batch(void) { spin_ms(PAUSE_MS); }

/* Leaves frames behind in the space that its caller's next callee does not overwrite. */
NAMED static int litter(int depth) {
  char text[64];
  return depth ? litter(depth - 1) + snprintf(text, sizeof text, "%d", depth) : 0;
}

NAMED static void take_a_nap(void) {
  char unused[2000];
  __asm__ volatile("" : : "r"(unused));
  for (int nap = 0; nap < PAUSE_MS; nap++) CHECK(usleep(1000));
}

NAMED static void wait_for_loader(void) {
  char byte = 0;
  CHECK(write(requests[1], &byte, 1) != 1 || read(replies[0], &byte, 1) != 1);
}

NAMED static void short_nap(void) { CHECK(usleep(PAUSE_MS * 100)); }

static void compute_then_nap(void) {
  prepare_batch();
  short_nap();
}

static void call_the_kernel_then_nap(void) {
  static char bytes[4 << 20];
  for (long end = cpu_ms() + PAUSE_MS; cpu_ms() < end;) CHECK(getrandom(bytes, sizeof bytes, 0) < 0);
  short_nap();
}

static void *loader(void *unused) {
  for (char byte; read(requests[0], &byte, 1) == 1;) CHECK(usleep(PAUSE_MS * 1000) || write(replies[1], &byte, 1) != 1);
  return unused;
}

static void *sleeper(void *unused) {
  pause();
  return unused;
}

NAMED static void late_work(void) { spin_ms(200); }

NAMED static void *late_thread(void *unused) {
  pthread_setname_np(pthread_self(), "latecomer");
  late_work();
  __asm__ volatile("");
  return unused;
}

NAMED static void train(void (*between_steps)(void)) {
  for (int round = 0; round < ROUNDS; round++) {
    LAUNCH(kernel, 500, NULL);
    CHECK(cuCtxSynchronize());
    litter(20);
    between_steps();
  }
}

int main(int count, char **arguments) {
  const char *mode = arguments[count - 1];
  pthread_t thread;
  standin_start();
  kernel = standin_kernel("step");
  if (!strcmp(mode, "crowd")) {
    for (int index = 0; index < SLEEPERS; index++) CHECK(pthread_create(&thread, NULL, sleeper, NULL));
    CHECK(pthread_create(&thread, NULL, late_thread, NULL) || pthread_join(thread, NULL));
  }
  if (!strcmp(mode, "read")) CHECK(pipe(requests) || pipe(replies) || pthread_create(&thread, NULL, loader, NULL));
  train(!strcmp(mode, "sleep")    ? take_a_nap
        : !strcmp(mode, "read")   ? wait_for_loader
        : !strcmp(mode, "mixed")  ? compute_then_nap
        : !strcmp(mode, "kernel") ? call_the_kernel_then_nap
                                  : prepare_batch);
  puts("done");
  return 0;
}
