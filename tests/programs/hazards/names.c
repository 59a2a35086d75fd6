/* Launches six kernels with names that are hard to show. */
#include <string.h>

#include "standin.h"

int main(void) {
  static char long_a[20001], long_b[20001];
  memset(long_a, 'k', 20000);
  memset(long_b, 'k', 20000);
  long_b[10000] = 'x';
  const char *names[] = {long_a, long_b, "=quoted\",'name|</script>", "bell\a\033[31m\n\302\233", "bad\377", "bad\376"};
  CUmodule module;
  standin_start();
  CHECK(cuModuleLoadData(&module, ".version 8.0\n"));
  for (int i = 0; i < 6; i++) {
    CUfunction kernel;
    CHECK(cuModuleGetFunction(&kernel, module, names[i]));
    LAUNCH(kernel, 2000, NULL);
  }
  CHECK(cuCtxSynchronize());
}
