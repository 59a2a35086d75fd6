/* Does each of its arguments in turn, mostly before or without CUDA. A step that waits prints
 * for how many milliseconds. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "standin.h"
#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

#define NAMED __attribute__((noipa))

enum { STEP_MS = 300 };

static char **steps;

static long ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline __attribute__((always_inline)) void spin_ms(long span) {
  for (long end = ms(CLOCK_THREAD_CPUTIME_ID) + span; ms(CLOCK_THREAD_CPUTIME_ID) < end;)
    for (volatile int turn = 0; turn < 100000; turn++) {}
}

NAMED static void spin(void) { spin_ms(STEP_MS); }

NAMED static void spin_more(void) { spin_ms(STEP_MS + 1); }

NAMED static void nap(void) {
  long start = ms(CLOCK_MONOTONIC);
  CHECK(usleep(STEP_MS * 1000));
  printf("%ld\n", ms(CLOCK_MONOTONIC) - start);
}

static void *use_cuda(void *unused) {
  standin_start();
  LAUNCH(standin_kernel("work"), 100, NULL);
  CHECK(cuCtxSynchronize());
  return unused;
}

static void *use_cuda_between_naps(void *unused) {
  usleep(STEP_MS * 1000);
  use_cuda(NULL);
  usleep(STEP_MS * 1000);
  return unused;
}

NAMED static void wait_through_start(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, use_cuda_between_naps, NULL));
  long start = ms(CLOCK_MONOTONIC);
  CHECK(pthread_join(thread, NULL));
  printf("%ld\n", ms(CLOCK_MONOTONIC) - start);
}

static int entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void take_stock(void) {
  int handlers = 0;
  for (int number = 1; number < NSIG; number++) {
    struct sigaction action;
    handlers += !sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL;
  }
  printf("%d %d %d\n", entries("/proc/self/task"), entries("/proc/self/fd"), handlers);
}

static void through_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  CHECK(!plugin);
  ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(*path == '.' && path[2] == 'f' ? spin : spin_more);
  CHECK(dlclose(plugin));
}

static void *run(void *unused) {
  for (const char *step; (step = *steps++); fflush(stdout)) {
    pthread_t thread;
    if (!strcmp(step, "spin")) spin();
    if (!strcmp(step, "spin-more")) spin_more();
    if (!strcmp(step, "nap")) nap();
    if (!strcmp(step, "cuda")) use_cuda(NULL);
    if (!strcmp(step, "cuda-beside")) wait_through_start();
    if (!strcmp(step, "stock")) take_stock();
    if (strstr(step, ".so")) through_plugin(step);
    if (!strcmp(step, "hide")) CHECK(prctl(PR_SET_DUMPABLE, 0));
    if (!strcmp(step, "kill")) raise(SIGKILL);
    if (!strcmp(step, "raw-exit")) syscall(SYS_exit_group, 0);
    if (!strcmp(step, "exec")) CHECK(execv("/proc/self/exe", steps - 1));
    if (!strcmp(step, "leave") && !pthread_create(&thread, NULL, run, NULL)) pthread_exit(NULL);
#ifdef WITH_NVTX
    if (!strcmp(step, "push")) nvtxRangePushA("outer");
    if (!strcmp(step, "pop")) nvtxRangePop();
    if (!strcmp(step, "name")) nvtxNameOsThreadA(gettid(), "given");
    for (int turn = 0; !strcmp(step, "many") && turn < 150000; turn++) nvtxRangePushA("inner"), nvtxRangePop();
#endif
  }
  return unused;
}

int main(int count, char **arguments) {
  steps = arguments + (count > 0);
  run(NULL);
  return 0;
}
