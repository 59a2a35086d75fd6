/* late_subscriber WAY: finds CUPTI's subscribe function in some way once CUDA has started, and calls
 * it. Built with -DPLUGIN, it is a library that links CUPTI and subscribes as it is loaded. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

#include "standin.h"

static void *subscriber;

static void ignore(void) {}

#ifdef PLUGIN
int cuptiSubscribe(void **subscriber, void (*callback)(void), void *user_data);

__attribute__((constructor)) static void start(void) { printf("%d\n", cuptiSubscribe(&subscriber, ignore, NULL)); }

#else
int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  standin_start();
  LAUNCH(standin_kernel("work"), 10, NULL);
  CHECK(cuCtxSynchronize());
  if (!strcmp(way, "plugin")) return !dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND);
  void *scope = dlopen("libcupti.so.13", RTLD_NOW | (strcmp(way, "handle") ? RTLD_GLOBAL : 0));
  if (!strcmp(way, "default")) scope = RTLD_DEFAULT;
  if (!strcmp(way, "next")) scope = RTLD_NEXT;
  int (*subscribe)(void **, void (*)(void), void *);
  *(void **)&subscribe = dlsym(scope, "cuptiSubscribe");
  printf("%d\n", subscribe(&subscriber, ignore, NULL));
}
#endif
