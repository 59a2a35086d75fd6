/* Four threads load, run and unload 500 builds of `tuned`. Build N is all on line N, and takes
 * 100 + N microseconds. */
#include <pthread.h>

#include "standin.h"

static CUcontext context;

static void *tune(void *first) {
  CUstream stream;
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuStreamCreate(&stream, 0));
  for (unsigned line = (unsigned)(size_t)first; line <= 500; line += 4) {
    char ptx[200];
    CUmodule module;
    CUfunction tuned;
    snprintf(ptx, sizeof ptx, ".version 8.0\n.file 1 \"tuned.cu\"\n.entry tuned()\n{\n.loc 1 %u 0\nret;\n}\n", line);
    CHECK(cuModuleLoadData(&module, ptx));
    CHECK(cuModuleGetFunction(&tuned, module, "tuned"));
    LAUNCH(tuned, 100 + line, stream);
    CHECK(cuStreamSynchronize(stream));
    CHECK(cuModuleUnload(module));
  }
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  context = standin_start();
  for (size_t i = 0; i < 4; i++) pthread_create(&threads[i], NULL, tune, (void *)(i + 1));
  for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL);
}
