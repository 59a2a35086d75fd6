/* fault ERROR sync|launch: a kernel faults, a later call sees that, and the program aborts. */
#include <string.h>
#include <sys/resource.h>

#include "standin.h"

__attribute__((noinline, noclone)) static void scatter_rows(CUfunction kernel, int error) { LAUNCH_FAILING(kernel, NULL, error); }

__attribute__((noinline, noclone)) static void check_result(CUfunction next, int by_launch) {
  printf("%d\n", by_launch ? cuLaunchKernel(next, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL) : cuCtxSynchronize());
}

int main(int argc, char **argv) {
  static volatile int may_end;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  standin_start();
  CUfunction done = standin_kernel("done"), slow = standin_kernel("slow"), scatter = standin_kernel("scatter");
  CUfunction next = standin_kernel("next");
  int by_launch = !strcmp(argv[argc - 1], "launch");
  LAUNCH(done, 1, NULL);
  CHECK(cuCtxSynchronize());
  /* It keeps the fault from coming before `next` is launched. */
  if (!by_launch) LAUNCH_UNTIL(slow, 1, NULL, &may_end);
  scatter_rows(scatter, atoi(argv[1]));
  if (!by_launch) LAUNCH(next, 1, NULL);
  may_end = 1;
  check_result(next, by_launch);
  printf("%d\n", cuCtxSynchronize());
  fflush(stdout);
  abort();
}
