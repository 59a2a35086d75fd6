/* jit WAY: compiles PTX without line info in one of several ways, launches it, and prints what the
 * driver wrote to the options. */
#include <dlfcn.h>
#include <string.h>

#include "standin.h"

static const char ptx[] = ".version 8.0\n.target sm_90\n.visible .entry work()\n{\nld.global.f32 %f1, [%rd1];\nret;\n}\n";

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  char log[256] = "";
  CUjit_option options[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_WALL_TIME, CU_JIT_MAX_REGISTERS};
  void *values[] = {log, (void *)sizeof log, NULL, (void *)4};
  __typeof__(&cuModuleLoadDataEx) load = cuModuleLoadDataEx;
  CUmodule module;
  CUfunction work;
  standin_start();
  if (!strcmp(way, "dlsym")) *(void **)&load = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuModuleLoadDataEx");
  if (!strcmp(way, "procaddress")) CHECK(cuGetProcAddress_v2("cuModuleLoadDataEx", (void **)&load, 12000, 0, NULL));
  if (!strcmp(way, "optimized")) options[3] = CU_JIT_OPTIMIZATION_LEVEL;
  if (!strcmp(way, "invalid")) return load(&module, "STANDIN_INVALID_PTX", 4, options, values);
  if (!strcmp(way, "link")) {
    CUlinkState link;
    void *cubin;
    size_t size;
    CHECK(cuLinkCreate_v2(4, options, values, &link));
    CHECK(cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "work.ptx", 0, NULL, NULL));
    CHECK(cuLinkComplete(link, &cubin, &size));
    CHECK(load(&module, cubin, 0, NULL, NULL));
    CHECK(cuLinkDestroy(link));
  } else if (!strcmp(way, "library")) {
    CUlibrary library;
    CHECK(cuLibraryLoadData(&library, ptx, options, values, 4, NULL, NULL, 0));
    CHECK(cuLibraryGetModule(&module, library));
  } else {
    CHECK(load(&module, strcmp(way, "fragile") ? ptx : ".entry work()\n{\nret; // STANDIN_FAILS_WITH_DEBUG\n}\n", 4, options, values));
  }
  CHECK(cuModuleGetFunction(&work, module, "work"));
  LAUNCH(work, 6, NULL);
  CHECK(cuCtxSynchronize());
  printf("log size %s, wall time %s, last option %d\n", (size_t)values[1] < sizeof log ? "written" : "kept",
         values[2] ? "written" : "kept", (int)(size_t)values[3]);
}
