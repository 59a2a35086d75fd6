/* subscriber before|after: subscribes to CUPTI around cuInit, as a profiler in the program would. */
#include <string.h>

#include "standin.h"

int cuptiSubscribe(void **subscriber, void (*callback)(void), void *user_data);

static void ignore(void) {}

int main(int argc, char **argv) {
  void *subscriber;
  int before = !strcmp(argv[argc - 1], "before");
  if (before) printf("%d\n", cuptiSubscribe(&subscriber, ignore, NULL));
  standin_start();
  if (!before) printf("%d\n", cuptiSubscribe(&subscriber, ignore, NULL));
  LAUNCH(standin_kernel("work"), 2000, NULL);
  CHECK(cuCtxSynchronize());
}
