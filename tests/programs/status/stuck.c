/* stuck wait|events|rank|storm|deaf: stays in one state until the file `stop` appears, and then ends with status 3. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

#define OWN_FRAME __attribute__((noinline, noclone))

static CUcontext context;
static volatile int is_over;

OWN_FRAME static void load_batch(void) {
  while (access("stop", F_OK)) usleep(20000);
  is_over = 1;
}

OWN_FRAME static void start_solver(CUfunction kernel, CUstream stream) { LAUNCH_UNTIL(kernel, 1, stream, &is_over); }

OWN_FRAME static void await_result(CUstream stream) { CHECK(cuStreamSynchronize(stream)); }

OWN_FRAME static void *spin(void *unused) {
  while (!is_over) continue;
  return unused;
}

static void *work(void *unused) {
  CUstream stream;
  pthread_setname_np(pthread_self(), "worker");
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, 0));
  CUfunction done = standin_kernel("done"), solve = standin_kernel("_Z5solvePf"), queued = standin_kernel("queued");
  LAUNCH(done, 1, stream);
  CHECK(cuStreamSynchronize(stream));
  start_solver(solve, stream);
  LAUNCH(queued, 1, stream);
  await_result(stream);
  return unused;
}

/* Only events show that `first` and `second` have finished. */
static void events(void) {
  CUstream one, other;
  CUevent between, after;
  CUfunction first = standin_kernel("first"), second = standin_kernel("second"), solve = standin_kernel("solve");
  CHECK(cuStreamCreate(&one, 0) || cuStreamCreate(&other, 0) || cuEventCreate(&between, 0) || cuEventCreate(&after, 0));
  LAUNCH(first, 1, one);
  CHECK(cuEventRecord(between, one) || cuStreamWaitEvent(other, between, 0));
  LAUNCH(second, 1, other);
  CHECK(cuEventRecord(after, other));
  start_solver(solve, other);
  while (cuEventQuery(after)) usleep(100);
}

static void *stop_later(void *unused) { return load_batch(), unused; }

static void on_signal(int signal) { (void)signal; }

/* It survives SIGTERM, and then leaves its pid in the file `ready`. */
static void deaf(void) {
  FILE *file = fopen("pid", "w");
  signal(SIGTERM, on_signal);
  start_solver(standin_kernel("solve"), NULL);
  fprintf(file, "%d", getpid());
  fclose(file);
  rename("pid", "ready");
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  pthread_t threads[2];
  context = standin_start();
  if (!strcmp(mode, "wait")) {
    pthread_create(&threads[0], NULL, work, NULL);
    pthread_create(&threads[1], NULL, spin, NULL);
  } else if (!strcmp(mode, "events")) {
    events();
  } else if (!strcmp(mode, "deaf")) {
    deaf();
  } else if (!strcmp(mode, "storm")) {
    CUfunction quick = standin_kernel("quick"), solve = standin_kernel("solve");
    start_solver(solve, NULL);
    for (int i = 0; i < 3000; i++) LAUNCH(quick, 1, NULL);
  } else if (atoi(getenv("PMI_RANK")) != 2) {
    pthread_create(&threads[0], NULL, stop_later, NULL);
    start_solver(standin_kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL"), NULL);
    await_result(NULL);
  }
  load_batch();
  CHECK(cuCtxSynchronize());
  if (!strcmp(mode, "wait")) pthread_join(threads[0], NULL);
  puts("stopped");
  return 3;
}
