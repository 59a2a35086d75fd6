/* A library for python_launches.py. Like PyTorch's autograd engine, it launches on a thread of its own. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <semaphore.h>

#include "standin.h"

static CUcontext context;
static CUfunction kernel;
static sem_t asked, done;
static int launches;

__attribute__((noipa)) static void *engine_thread(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  while (!sem_wait(&asked)) {
    for (; launches; launches--) LAUNCH(kernel, 100, NULL);
    sem_post(&done);
  }
  return unused;
}

void engine_start(void) {
  pthread_t thread;
  CHECK(cuCtxGetCurrent(&context));
  kernel = standin_kernel("gradient");
  CHECK(sem_init(&asked, 0, 0) || sem_init(&done, 0, 0) || pthread_create(&thread, NULL, engine_thread, NULL));
}

void engine_run(int count) {
  launches = count;
  CHECK(sem_post(&asked) || sem_wait(&done));
}

void range_push(const char *name) { nvtxRangePushA(name); }

void range_pop(void) { nvtxRangePop(); }
