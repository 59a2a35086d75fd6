/* killed SIGNAL [group]: launches nine times, lingers, and is killed. */
#include <signal.h>
#include <unistd.h>

#include "standin.h"

int main(int argc, char **argv) {
  standin_start();
  CUfunction work = standin_kernel("work");
  for (int i = 0; i < 9; i++) LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
  sleep(2);
  kill(argc > 2 ? 0 : getpid(), atoi(argv[1]));
  sleep(60);
}
