/* workloads NAME: patterns of GPU use that the sampler must get through. */
#include <pthread.h>
#include <string.h>

#include "standin.h"

static CUcontext context;
static CUfunction small, large;

static void *launch_and_wait(void *unused) {
  CUstream stream;
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, 0));
  for (int i = 0; i < 100; i++) {
    LAUNCH(large, 2000, stream);
    if (i % 10 == 9) CHECK(cuStreamSynchronize(stream));
  }
  return unused;
}

static void four_threads(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, launch_and_wait, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}

__attribute__((noinline)) static CUgraphExec capture_two(CUstream stream) {
  CUgraph graph;
  CUgraphExec replay;
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  LAUNCH(large, 1000, stream);
  LAUNCH(large, 1000, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
  return replay;
}

static void on_second_gpu(void) {
  static char host[1 << 20];
  CUcontext second;
  CUdeviceptr here, there;
  LAUNCH(large, 5000, NULL);
  CHECK(cuMemAlloc_v2(&here, sizeof host));
  CHECK(cuMemcpyHtoD_v2(here, host, sizeof host));
  CHECK(cuMemsetD8_v2(here, 0, 4096));
  CHECK(cuCtxSynchronize());
  CHECK(cuCtxCreate_v2(&second, 0, 1));
  CHECK(cuMemAlloc_v2(&there, sizeof host));
  CHECK(cuMemcpyPeer(there, second, here, context, 1000));
  LAUNCH(standin_kernel("far"), 5000, NULL);
}

static void use_unified_memory(void) {
  CUdeviceptr managed;
  LAUNCH(large, 2000, NULL);
  CHECK(cuCtxSynchronize());
  CHECK(cuMemAllocManaged(&managed, 100 << 20, 1));
  LAUNCH(large, 2000, NULL);
}

int main(int argc, char **argv) {
  const char *name = argv[argc - 1];
  context = standin_start();
  small = standin_kernel("small");
  large = standin_kernel("large");
  if (strstr(name, "warm")) LAUNCH(small, 6, NULL);
  if (strstr(name, "legacy")) CHECK(cuLaunchGrid(small, 3, 2));
  if (strstr(name, "managed")) use_unified_memory();
  if (strstr(name, "again")) {
    CHECK(cuCtxSynchronize());
    LAUNCH(large, 6, NULL);
  }
  if (strstr(name, "long")) launch_and_wait(NULL);
  if (strstr(name, "threads")) four_threads();
  if (strstr(name, "gpus")) on_second_gpu();
  if (strstr(name, "graph")) {
    CUstream stream;
    CHECK(cuStreamCreate(&stream, 0));
    CUgraphExec replay = capture_two(stream);
    for (int i = 0; i < 10; i++) CHECK(cuGraphLaunch(replay, stream));
  }
  CHECK(cuCtxSynchronize());
}
