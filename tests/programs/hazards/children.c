/* Makes children in every way after CUDA has started, with a launch after each. */
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

extern char **environ;
static CUfunction work;

static void reap(pid_t child) {
  int status;
  waitpid(child, &status, 0);
  printf("%d\n", status);
  fflush(stdout);
  LAUNCH(work, 2000, NULL);
}

int main(void) {
  char *words[] = {"true", NULL};
  pid_t child;
  standin_start();
  work = standin_kernel("work");
  LAUNCH(work, 2000, NULL);
  if (!(child = fork())) exit(1);
  reap(child);
  if (!(child = fork())) _exit(cuCtxSynchronize());
  reap(child);
  if (!(child = vfork())) _exit(execlp("true", "true", NULL));
  reap(child);
  if (!(child = vfork())) _exit(execv("/missing", words));
  reap(child);
  CHECK(posix_spawnp(&child, "true", NULL, NULL, words, environ));
  reap(child);
  if (!(child = fork())) for (;;) pause();
  CHECK(child < 0 || kill(child, SIGTERM));
  reap(child);
  printf("%d %d\n", system("exit 4"), execv("/missing", words));
  LAUNCH(standin_kernel("after_failed_exec"), 2000, NULL);
  CHECK(cuCtxSynchronize());
}
