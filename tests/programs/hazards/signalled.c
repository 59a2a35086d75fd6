/* signalled HOW SIGNAL: launches 20 kernels, and then meets the signal in one of several ways. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

static struct sigaction before;
static int number;

static void chain(int signal) {
  if (before.sa_handler != SIG_DFL) before.sa_handler(signal);
}

static void say_action(void) {
  struct sigaction action;
  sigaction(number, NULL, &action);
  puts(action.sa_handler == SIG_DFL ? "default" : action.sa_handler == SIG_IGN ? "ignored" : "caught");
  fflush(stdout);
}

static void *kill_and_exit(void *unused) {
  kill(getpid(), number);
  exit(0);
  return unused;
}

int main(int argc, char **argv) {
  const char *how = argv[1];
  number = atoi(argv[argc - 1]);
  signal(number, strcmp(how, "ignored") ? SIG_DFL : SIG_IGN);
  if (!strcmp(how, "before-cuda")) say_action();
  standin_start();
  CUfunction work = standin_kernel("work");
  CUstream stream;
  CUgraph graph;
  CUgraphExec executable;
  CHECK(cuStreamCreate(&stream, 1));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  for (int i = 0; i < 3; i++) LAUNCH(work, 1000, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < 4; i++) CHECK(cuGraphLaunch(executable, stream));
  if (!strcmp(how, "after-failed-exec")) execl("/nowhere", "nowhere", NULL);
  for (int i = 0; i < 8; i++) LAUNCH(work, 1000, stream);
  CHECK(cuCtxSynchronize());

  if (!strcmp(how, "exit_group")) syscall(SYS_exit_group, 0);
  if (!strcmp(how, "chained")) sigaction(number, &(struct sigaction){.sa_handler = chain}, &before);
  if (!strcmp(how, "asked")) return say_action(), 0;
  if (!strcmp(how, "child")) {
    int status;
    if (!fork()) say_action(), raise(number), _exit(0);
    wait(&status);
    return WTERMSIG(status);
  }
  if (!strcmp(how, "racing-exit")) {
    pthread_t thread;
    pthread_create(&thread, NULL, kill_and_exit, NULL);
    pthread_join(thread, NULL);
  }
  raise(number);
  puts("went on");
}
