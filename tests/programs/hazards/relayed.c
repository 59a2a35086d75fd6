/* Prints its pid, and then each signal that it gets, with the value of a queued one. SIGTERM ends it. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  sigset_t awaited;
  siginfo_t details;
  sigfillset(&awaited);
  sigdelset(&awaited, SIGTSTP);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  setlinebuf(stdout);
  printf("%d\n", getpid());
  for (;;) {
    if (sigwaitinfo(&awaited, &details) < 0) continue;
    if (details.si_signo == SIGTERM) return 0;
    printf("%d %d\n", details.si_signo, details.si_code == SI_QUEUE ? details.si_value.sival_int : 0);
  }
}
