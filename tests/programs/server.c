/* Serves requests until the file "stop" exists. Once "later" does, it launches another kernel. */
#include <unistd.h>

#include "standin.h"

static void tell(const char *line) {
  puts(line);
  fflush(stdout);
}

int main(void) {
  standin_start();
  CUfunction early = standin_kernel("early"), later = standin_kernel("later"), kernel = early;
  /* Under --capture request this opens nothing. */
  CHECK(cuProfilerStart());
  for (int served = 0; access("stop", F_OK); served++) {
    int is_news = kernel == early && !access("later", F_OK);
    if (is_news) kernel = later;
    LAUNCH(kernel, 4000, NULL);
    CHECK(cuCtxSynchronize());
    if (served == 0) tell("serving");
    if (is_news) tell("serving later");
    usleep(1000);
  }
  tell("stopped");
  return 3;
}
