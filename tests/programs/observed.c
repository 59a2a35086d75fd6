/* observed MODE: programs whose right figures are known, for windows, the cap and ranges. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static CUcontext context;
static CUfunction work;
static sem_t asked, answered;
static atomic_int stop;

static void launch(int count, unsigned microseconds) {
  while (count--) LAUNCH(work, microseconds, NULL);
}

static void behind_a_queue(void) {
  launch(30, 100000);
  CHECK(cuProfilerStart());
  launch(20, 5000);
  CHECK(cuProfilerStop());
}

static void starved_in_a_window(void) {
  CHECK(cuProfilerStart());
  for (int i = 0; i < 30; i++) usleep(20000), launch(1, 200);
  CHECK(cuProfilerStop());
}

static void many_steps(void) {
  for (int i = 0; i < 20000; i++) nvtxRangePushA("step"), launch(2, 5), nvtxRangePop();
}

static void *engine(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  for (int step = 0; step < 8; step++) sem_wait(&asked), launch(6, 300), sem_post(&answered);
  return unused;
}

static void training(void) {
  pthread_t thread;
  CHECK(sem_init(&asked, 0, 0) || sem_init(&answered, 0, 0) || pthread_create(&thread, NULL, engine, NULL));
  for (int step = 0; step < 8; step++) {
    char name[32];
    snprintf(name, sizeof name, "iteration #%d", step);
    nvtxRangePushA(name);
    launch(3, 1000);
    CHECK(cuCtxSynchronize());
    nvtxRangePushA("backward");
    sem_post(&asked), sem_wait(&answered);
    nvtxRangePop();
    nvtxRangePop();
  }
  pthread_join(thread, NULL);
}

static void *background(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  while (!stop) launch(1, 100), usleep(1000);
  return unused;
}

static void beside_a_stranger(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, background, NULL));
  for (int i = 0; i < 10; i++) nvtxRangePushA("rest"), usleep(30000), nvtxRangePop();
  stop = 1;
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  context = standin_start();
  work = standin_kernel("work");
  if (!strcmp(mode, "queue")) behind_a_queue();
  if (!strcmp(mode, "starved")) starved_in_a_window();
  if (!strcmp(mode, "steps")) many_steps();
  if (!strcmp(mode, "training")) training();
  if (!strcmp(mode, "stranger")) beside_a_stranger();
  CHECK(cuCtxSynchronize());
}
