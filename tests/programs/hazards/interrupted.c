/* interrupted group|launcher|daemon: counts the SIGINTs that it gets from one sent to its process
 * group or to its parent, or leaves a daemon behind that goes on using the GPU. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static volatile sig_atomic_t interrupts;
static void count(int signal) { interrupts += signal == SIGINT; }

static void run_daemon(int ready) {
  for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
  standin_start();
  CUfunction work = standin_kernel("in_daemon");
  LAUNCH(work, 2000, NULL);
  sleep(2);
  close(ready);
  for (int i = 0; i < 6000 && access("stop", F_OK); i++) usleep(50000);
  LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
  exit(0);
}

int main(int argc, char **argv) {
  const char *how = argv[argc - 1];
  int ready[2];
  if (!strcmp(how, "daemon")) {
    CHECK(pipe(ready));
    if (!fork()) run_daemon(ready[1]);
    close(ready[1]);
    CHECK((int)read(ready[0], ready, 1));
  }
  standin_start();
  CUfunction work = standin_kernel("work");
  signal(SIGINT, count);
  LAUNCH(work, 2000, NULL);
  if (strcmp(how, "daemon")) {
    kill(strcmp(how, "group") ? getppid() : 0, SIGINT);
    while (!interrupts) usleep(1000);
    sleep(1);
  }
  LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
  printf("%d\n", interrupts);
}
