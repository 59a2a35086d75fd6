/* A 40 ms kernel, a pause, a 20 µs kernel, two that overlap, and a 1 MB copy.
 * With an argument it then waits until that file exists, having made "counting". */
#include <unistd.h>

#include "standin.h"

int main(int count, char **words) {
  CUcontext context = standin_start();
  CUstream streams[2];
  CUdeviceptr device;
  static char host[1000000];

  LAUNCH(standin_kernel("long_one"), 40000, NULL);
  CHECK(cuCtxSynchronize());
  usleep(20000);
  LAUNCH(standin_kernel("short_one"), 20, NULL);
  CHECK(cuCtxSynchronize());
  usleep(5000);

  CUfunction cover = standin_kernel("cover"), covered = standin_kernel("covered");
  CHECK(cuStreamCreate(&streams[0], 1));
  CHECK(cuStreamCreate(&streams[1], 1));
  LAUNCH(cover, 400000, streams[0]);
  LAUNCH(covered, 10000, streams[1]);
  CHECK(cuCtxSynchronize());

  CHECK(cuMemAlloc_v2(&device, sizeof host));
  CHECK(cuMemcpyHtoD_v2(device, host, sizeof host));
  if (count > 1) {
    fclose(fopen("counting", "w"));
    while (access(words[1], F_OK)) usleep(5000);
  }
  CHECK(cuCtxDestroy_v2(context));
  return 0;
}
