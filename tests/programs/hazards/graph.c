/* Captures three kernels, and then replays them 1,000 times in a capture window: directly, on the
 * per-thread stream, and through the entry point that the runtime asks the driver for. */
#include "standin.h"

int main(void) {
  CUstream stream;
  CUgraph graph;
  CUgraphExec replay;
  __typeof__(&cuGraphLaunch) looked_up;
  standin_start();
  CUfunction kernels[] = {standin_kernel("first"), standin_kernel("second"), standin_kernel("third")};
  CHECK(cuGetProcAddress_v2("cuGraphLaunch", (void **)&looked_up, 12000, 0, NULL));
  CHECK(cuStreamCreate(&stream, 0));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  for (int i = 0; i < 3; i++) LAUNCH(kernels[i], 100, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
  CHECK(cuProfilerStart());
  for (int i = 0; i < 1000; i++)
    CHECK(i % 3 == 0 ? cuGraphLaunch(replay, stream) : i % 3 == 1 ? cuGraphLaunch_ptsz(replay, NULL) : looked_up(replay, stream));
  CHECK(cuCtxSynchronize());
  CHECK(cuProfilerStop());
}
