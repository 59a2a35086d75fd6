/* window api|timed: launches `inside` within capture windows and `outside` around them. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static CUcontext context;
static CUfunction inside, outside;

static void burst(CUfunction kernel) {
  for (int i = 0; i < 5; i++) LAUNCH(kernel, 2000, NULL);
}

static void *one_window(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  burst(outside);
  CHECK(cuProfilerStart());
  burst(inside);
  CHECK(cuCtxSynchronize());
  CHECK(cuProfilerStop());
  burst(outside);
  return unused;
}

int main(int argc, char **argv) {
  context = standin_start();
  inside = standin_kernel("inside");
  outside = standin_kernel("outside");
  if (!strcmp(argv[argc - 1], "api")) {
    pthread_t thread;
    one_window(NULL);
    sleep(2);
    pthread_create(&thread, NULL, one_window, NULL);
    pthread_join(thread, NULL);
  } else {
    burst(outside);
    sleep(3);
    burst(inside);
    sleep(3);
    burst(outside);
  }
  CHECK(cuCtxSynchronize());
}
