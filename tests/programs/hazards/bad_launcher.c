/* bad_launcher SIGNAL: stops or kills its parent halfway through 2,000 launches. */
#include <signal.h>
#include <unistd.h>

#include "standin.h"

int main(int argc, char **argv) {
  pid_t launcher = getppid();
  standin_start();
  CUfunction work = standin_kernel("work");
  for (int i = 0; i < 2000; i++) {
    if (i == 1000) kill(launcher, atoi(argv[argc - 1]));
    LAUNCH(work, 10, NULL);
    usleep(1000);
  }
  CHECK(cuCtxSynchronize());
  kill(launcher, SIGCONT);
  puts("done");
}
