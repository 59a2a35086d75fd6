/* abrupt_end HOW: launches seven times and ends without exit handlers, and without waiting. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

static void leave(int signal) { _exit(signal); }

int main(int argc, char **argv) {
  const char *how = argv[argc - 1];
  char *words[] = {"echo", "replaced", NULL};
  standin_start();
  CUfunction work = standin_kernel("work");
  for (int i = 0; i < 7; i++) LAUNCH(work, 2000, NULL);
  if (!strcmp(how, "execvp")) execvp("echo", words);
  if (!strcmp(how, "execl")) execl("/bin/echo", "echo", "1", "2", "3", "4", "5", "6", "7", "8", NULL);
  if (!strcmp(how, "quick_exit")) quick_exit(4);
  if (!strcmp(how, "handler")) signal(SIGUSR1, leave), raise(SIGUSR1);
  _exit(3);
}
