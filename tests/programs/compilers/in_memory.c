/* in_memory cubin|ptx SOURCE...: compiles each source as a nameless program before CUDA starts, and
 * only then loads each and launches its kernel `work`: the first once, the second twice, and so on. */
#include <string.h>

#include "nvrtc.h"
#include "standin.h"

int main(int argc, char **argv) {
  const char *header = "__device__ inline float wave(float x) {\n  return __sinf(x);\n}\n", *name = "parts/wave.h";
  char *options[] = {"-arch=sm_90"};
  for (int index = 2; index < argc; index++) {
    void *program;
    size_t bytes;
    CHECK(nvrtcCreateProgram(&program, argv[index], NULL, 1, &header, &name));
    CHECK(nvrtcCompileProgram(program, 1, options));
    argv[index] = strcmp(argv[1], "ptx") ? OUTPUT(nvrtcGetCUBINSize, nvrtcGetCUBIN, program, bytes)
                                         : OUTPUT(nvrtcGetPTXSize, nvrtcGetPTX, program, bytes);
    CHECK(nvrtcDestroyProgram(&program));
  }
  standin_start();
  for (int index = 2; index < argc; index++) {
    CUmodule module;
    CUfunction work;
    CHECK(cuModuleLoadData(&module, argv[index]));
    CHECK(cuModuleGetFunction(&work, module, "work"));
    for (int launch = 1; launch < index; launch++) LAUNCH(work, 2000, NULL);
  }
  CHECK(cuCtxSynchronize());
}
