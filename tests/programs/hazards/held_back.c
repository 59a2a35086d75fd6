/* held_back busy|recapture|retired: keeps CUPTI from delivering records, or gives it none to deliver. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

int main(int argc, char **argv) {
  const char *how = argv[argc - 1];
  standin_start();
  CUfunction work = standin_kernel("work");
  CUstream stream;
  CHECK(cuStreamCreate(&stream, 1));
  if (!strcmp(how, "busy")) {
    /* The newest kernel has never finished, up to the kill. */
    CUevent done[2];
    for (int i = 0; i < 2; i++) CHECK(cuEventCreate(&done[i], 0));
    for (int i = 0; i < 100; i++) {
      LAUNCH(work, 40000, stream);
      CHECK(cuEventRecord(done[i % 2], stream));
      CHECK(cuEventSynchronize(done[(i + 1) % 2]));
    }
    raise(SIGKILL);
  } else if (!strcmp(how, "recapture")) {
    CUgraph graph;
    CUgraphExec executable;
    for (int again = 0; again < 2; again++) {
      CHECK(again ? cuStreamBeginRecaptureToGraph(stream, 0, graph, NULL, NULL) : cuStreamBeginCapture_v2(stream, 0));
      for (int i = 0; i < 20; i++) LAUNCH(work, 10, stream);
      CHECK(cuStreamEndCapture(stream, &graph));
    }
    CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK(cuGraphLaunch(executable, stream));
    LAUNCH(work, 10, stream);
  } else {
    CUfunction later = standin_kernel("later");
    LAUNCH(work, 2000, stream);
    CHECK(cuCtxSynchronize());
    for (int i = 0; i < 100 && standin_subscriptions(); i++) {
      usleep(500000);
      LAUNCH(later, 1, stream);
    }
    printf("%u\n", standin_subscriptions());
    LAUNCH(work, 2000, stream);
  }
  CHECK(cuCtxSynchronize());
}
