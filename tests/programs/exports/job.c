/* One rank of a job with something of all that an export holds: two threads, ranges that nest and
 * ranges that cross, copies, a graph, and host work. RANK picks its GPU. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <time.h>

#include "standin.h"

static CUcontext context;
static CUfunction large, small, node;

__attribute__((noinline)) static void prepare(void) {
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 20;)
    for (volatile int i = 0; i < 100000; i++) {}
}

__attribute__((noinline)) static void forward(void) {
  nvtxRangePushA("forward");
  for (int i = 0; i < 4; i++) LAUNCH(large, 2000, NULL);
  nvtxRangePop();
}

static void *worker(void *unused) {
  CUstream stream;
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, 0));
  for (int i = 0; i < 5; i++) LAUNCH(small, 500, stream);
  CHECK(cuStreamSynchronize(stream));
  return unused;
}

__attribute__((noinline)) static CUgraphExec capture(CUstream stream) {
  CUgraph graph;
  CUgraphExec replay;
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  for (int i = 0; i < 2; i++) LAUNCH(node, 100, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
  return replay;
}

int main(void) {
  static char batch[1 << 20];
  CUdeviceptr memory;
  CUstream stream;
  pthread_t thread;
  CHECK(cuInit(0));
  CHECK(cuCtxCreate_v2(&context, 0, getenv("RANK") ? atoi(getenv("RANK")) : 0));
  large = standin_kernel("large"), small = standin_kernel("small"), node = standin_kernel("node");
  CHECK(cuMemAlloc_v2(&memory, sizeof batch));
  CHECK(cuStreamCreate(&stream, 0));
  CUgraphExec replay = capture(stream);

  nvtxRangeId_t early = nvtxRangeStartA("early");
  CHECK(cuMemsetD8_v2(memory, 0, 4096));
  nvtxRangeId_t late = nvtxRangeStartA("late");
  CHECK(pthread_create(&thread, NULL, worker, NULL));
  nvtxRangeEnd(early);
  CHECK(pthread_join(thread, NULL));
  nvtxRangeEnd(late);

  for (int step = 0; step < 3; step++) {
    nvtxRangePushA("step");
    prepare();
    CHECK(cuMemcpyHtoD_v2(memory, batch, sizeof batch));
    forward();
    CHECK(cuGraphLaunch(replay, stream));
    CHECK(cuMemcpyDtoHAsync_v2(batch, memory, 1000, stream));
    CHECK(cuCtxSynchronize());
    nvtxRangePop();
  }
}
