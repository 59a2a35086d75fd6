// teardown HOW: untidy ways to be done with CUDA. Each launches `work` 50 times from the main thread.
#include <unistd.h>

#include <string>
#include <thread>

#include "standin.h"

static void launch(int times, const char *name = "work") {
  CUfunction kernel = standin_kernel(name);
  for (int i = 0; i < times; i++) LAUNCH(kernel, 2000, nullptr);
  CHECK(cuCtxSynchronize());
}

static struct Late {
  int launches = 0;
  ~Late() { if (launches) launch(launches); }
} late;

int main(int argc, char **argv) {
  std::string how = argv[argc - 1];
  CUcontext context = standin_start();
  if (how == "busy-thread") {
    std::thread([context, other = standin_kernel("other")] {
      cuCtxSetCurrent(context);
      for (;;) cuLaunchKernel(other, 1000, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr), cuStreamSynchronize(nullptr);
    }).detach();
    usleep(100000);
    launch(50);
  } else if (how == "destructor") {
    launch(30);
    late.launches = 20;
  } else if (how == "reset") {
    for (int round = 0; round < 2; round++) {
      CHECK(cuDevicePrimaryCtxRetain(&context, 0));
      CHECK(cuCtxSetCurrent(context));
      launch(25);
      CHECK(cuDevicePrimaryCtxReset_v2(0));
    }
  } else {
    for (int round = 0; round < 50; round++) {
      CHECK(cuCtxCreate_v2(&context, 0, 0));
      launch(1);
      CHECK(cuCtxDestroy_v2(context));
    }
  }
}
