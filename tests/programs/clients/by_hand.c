/* A client in the style of 2011. It opens the driver itself and insists on functions that it never
 * calls. Its PTX 1.4 was built on Windows, and its one launch is short. */
#include <dlfcn.h>

#include "standin.h"

static const char PTX[] =
    "\t.version 1.4\n\t.target sm_10, map_f64_to_f32\n"
    "\t.file\t1\t\"C:/Program Files/toolkit\\bin/../include\\host_defines.h\"\n"
    "\t.file\t16\t\"c:\\work\\old sample\\blend_kernel.cu\"\n"
    "\t.entry blend (\n\t\t.param .u64 __cudaparm_blend_x)\n\t{\n\t.reg .f32 %f<2>;\n"
    "\t.loc\t16\t40\t0\n$LDWbegin_blend:\n\tld.param.u64 \t%rd1, [__cudaparm_blend_x];\n"
    "\t.loc\t16\t42\t0\n\tld.global.f32 \t%f1, [%rd1+0];\n"
    "\t.loc\t16\t43\t0\n\texit;\n$LDWend_blend:\n\t}\n";

static void *driver;

static void *find(const char *name) {
  void *function = dlsym(driver, name);
  if (!function) printf("no %s\n", name), exit(1);
  return function;
}

#define CALL(name, ...) CHECK(((__typeof__(&name))find(#name))(__VA_ARGS__))

int main(void) {
  const char *unused[] = {"cuDeviceGetProperties", "cuCtxAttach", "cuTexRefCreate", "cuParamSetv", "cuCtxDestroy",
                          "cuMemcpyAtoA_v2", "cuTexRefSetAddress2D_v3", "cuGraphicsMapResources"};
  char log[1024] = "";
  CUjit_option keys[] = {CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER, CU_JIT_MAX_REGISTERS};
  void *values[] = {(void *)sizeof log, log, (void *)32};
  CUcontext context;
  CUmodule module;
  CUfunction blend;
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  for (size_t i = 0; i < sizeof unused / sizeof *unused; i++) find(unused[i]);
  CALL(cuInit, 0);
  CALL(cuCtxCreate_v2, &context, 0, 0);
  CALL(cuModuleLoadDataEx, &module, PTX, 3, keys, values);
  CALL(cuModuleGetFunction, &blend, module, "blend");
  CALL(cuLaunchKernel, blend, 4, 6, 1, 32, 32, 1, 0, NULL, NULL, NULL);  // launch
  CALL(cuCtxSynchronize);
  CALL(cuCtxDestroy_v2, context);
  puts("wrong product");
  return 1;
}
