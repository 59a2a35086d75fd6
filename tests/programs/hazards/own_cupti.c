/* With -DLIBRARY, a library under CUPTI's soname. Otherwise a program that loads it after cuInit. */
#ifdef LIBRARY
int bundled_answer(void) { return 42; }
#else
#include <dlfcn.h>

#include "standin.h"

int main(void) {
  standin_start();
  LAUNCH(standin_kernel("work"), 2000, NULL);
  int (*answer)(void);
  *(void **)&answer = dlsym(dlopen("libcupti.so.13", RTLD_NOW), "bundled_answer");
  printf("%d\n", answer ? answer() : -1);
  CHECK(cuCtxSynchronize());
}
#endif
