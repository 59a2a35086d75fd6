/* Loads 40 builds each of `tuned` and `chosen`. Build N has a load on line 7, and one on line
 * 10 + N. Runs every build of `tuned`, and build 15 of `chosen`. */
#include "standin.h"

static CUfunction build(const char *name, unsigned number) {
  char ptx[300];
  CUmodule module;
  CUfunction function;
  snprintf(ptx, sizeof ptx,
           ".version 8.0\n.file 1 \"tuned.cu\"\n.entry %s()\n{\n.loc 1 7 0\nld.global.f32 %%f1, [%%rd1];\n"
           ".loc 1 %u 0\nld.global.f32 %%f2, [%%rd2];\nret;\n}\n",
           name, 10 + number);
  CHECK(cuModuleLoadData(&module, ptx));
  CHECK(cuModuleGetFunction(&function, module, name));
  return function;
}

int main(void) {
  CUfunction tuned[40], chosen[40];
  standin_start();
  for (unsigned i = 0; i < 40; i++) tuned[i] = build("tuned", i), chosen[i] = build("chosen", i);
  for (unsigned i = 0; i < 40; i++) LAUNCH(tuned[i], 2000, NULL);
  LAUNCH(chosen[15], 2000, NULL);
  CHECK(cuCtxSynchronize());
}
