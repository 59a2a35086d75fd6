/* threads HOW: uses CUDA from threads that have little stack, are cancelled, or end oddly. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static void work(int launches) {
  CUcontext context = standin_start();
  CUfunction kernel = standin_kernel("work");
  CUstream stream;
  CUgraph graph;
  CUgraphExec executable;
  CUdeviceptr memory;
  CHECK(cuStreamCreate(&stream, 1));
  CHECK(cuMemAllocManaged(&memory, 64, 1));
  CHECK(cuProfilerStart());
  for (int i = 1; i < launches; i++) LAUNCH(kernel, launches > 100 ? 1 : 2000, stream);
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  LAUNCH(kernel, 2000, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK(cuGraphLaunch(executable, stream));
  CHECK(cuMemsetD8_v2(memory, 0, 64));
  CHECK(cuCtxSynchronize());
  CHECK(cuProfilerStop());
  if (launches <= 100) CHECK(cuCtxDestroy_v2(context));
}

static void *measure_stack(void *unused) {
  work(10);
  fprintf(stderr, "stack bytes: %llu\n", (unsigned long long)standin_meter());
  return unused;
}

/* No driver call is a cancellation point, so the thread gets to the end of its work. */
static void *with_cancellation_pending(void *unused) {
  standin_start();
  CUfunction kernel = standin_kernel("work");
  pthread_cancel(pthread_self());
  for (int i = 0; i < 10; i++) LAUNCH(kernel, 1, NULL);
  standin_kernel("other");
  pthread_testcancel();
  return unused;
}

static void say_goodbye(void) { puts("exit handlers ran"); }

static void *outlive_main(void *launches) {
  usleep(200000);
  work((int)(intptr_t)launches);
  usleep(400000);
  puts("the last thread ended");
  return NULL;
}

static void leave(int signal) { exit(signal); }

int main(int argc, char **argv) {
  const char *how = argv[argc - 1];
  pthread_t thread;
  void *result = NULL;
  if (!strncmp(how, "main-exits", 10)) {
    atexit(say_goodbye);
    pthread_create(&thread, NULL, outlive_main, (void *)(intptr_t)(how[10] ? 20000 : 10));
    pthread_exit(NULL);
  }
  if (!strcmp(how, "exit-in-malloc")) {
    standin_start();
    CUfunction kernel = standin_kernel("work");
    for (int i = 0; i < 10; i++) LAUNCH(kernel, 1, NULL);
    signal(SIGALRM, leave);
    ualarm(30000, 0);
    for (void *volatile block;; free(block)) block = malloc(50000);
  }
  pthread_create(&thread, NULL, strcmp(how, "stack") ? with_cancellation_pending : measure_stack, NULL);
  pthread_join(thread, &result);
  puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");
}
