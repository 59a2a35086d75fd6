/* The part of the CUDA driver API that the stand-in serves, for test programs. Link with -lcuda. */
#ifndef STANDIN_H
#define STANDIN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int CUresult, CUdevice, CUjit_option;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUmodule, *CUfunction, *CUlibrary, *CUkernel, *CUlinkState, *CUstream, *CUevent,
    *CUgraph, *CUgraphExec;
typedef struct { unsigned char bytes[16]; } CUuuid;
typedef struct {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
  CUstream hStream;
  void *attrs;
  unsigned numAttrs;
} CUlaunchConfig;

enum {
  CU_JIT_MAX_REGISTERS = 0,
  CU_JIT_WALL_TIME = 2,
  CU_JIT_INFO_LOG_BUFFER = 3,
  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES = 4,
  CU_JIT_ERROR_LOG_BUFFER = 5,
  CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
  CU_JIT_OPTIMIZATION_LEVEL = 7,
  CU_JIT_GENERATE_DEBUG_INFO = 11,
  CU_JIT_GENERATE_LINE_INFO = 13,
};
enum { CU_JIT_INPUT_CUBIN = 0, CU_JIT_INPUT_PTX = 1 };
#define CU_STREAM_PER_THREAD ((CUstream)2)

CUresult cuInit(unsigned flags);
CUresult cuDriverGetVersion(int *version);
CUresult cuGetProcAddress(const char *name, void **function, int version, uint64_t flags);
CUresult cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *status);
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

CUresult cuDeviceGet(CUdevice *, int ordinal);
CUresult cuDeviceGetCount(int *);
CUresult cuDeviceGetName(char *, int capacity, CUdevice);
CUresult cuDeviceGetUuid_v2(CUuuid *, CUdevice);
CUresult cuDeviceGetAttribute(int *, int attribute, CUdevice);

CUresult cuCtxCreate_v2(CUcontext *, unsigned flags, CUdevice);
CUresult cuCtxCreate_v4(CUcontext *, void *parameters, unsigned flags, CUdevice);
CUresult cuCtxDestroy_v2(CUcontext);
CUresult cuCtxGetCurrent(CUcontext *);
CUresult cuCtxSetCurrent(CUcontext);
CUresult cuCtxPushCurrent_v2(CUcontext);
CUresult cuCtxPopCurrent_v2(CUcontext *);
CUresult cuCtxGetDevice(CUdevice *);
CUresult cuCtxSynchronize(void);
CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice);
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice);
CUresult cuDevicePrimaryCtxReset_v2(CUdevice);

CUresult cuModuleLoadData(CUmodule *, const void *image);
CUresult cuModuleLoadDataEx(CUmodule *, const void *image, unsigned count, CUjit_option *, void **values);
CUresult cuModuleUnload(CUmodule);
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *name);
CUresult cuLinkCreate_v2(unsigned count, CUjit_option *, void **values, CUlinkState *);
CUresult cuLinkAddData_v2(CUlinkState, int type, const void *data, size_t size, const char *name, unsigned count,
                          CUjit_option *, void **values);
CUresult cuLinkComplete(CUlinkState, void **cubin, size_t *size);
CUresult cuLinkDestroy(CUlinkState);
CUresult cuLibraryLoadData(CUlibrary *, const void *image, CUjit_option *, void **values, unsigned count,
                           int *library_options, void **library_values, unsigned library_count);
CUresult cuLibraryUnload(CUlibrary);
CUresult cuLibraryGetKernel(CUkernel *, CUlibrary, const char *name);
CUresult cuLibraryGetModule(CUmodule *, CUlibrary);
CUresult cuKernelGetFunction(CUfunction *, CUkernel);

CUresult cuLaunchKernel(CUfunction, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared_bytes, CUstream, void **arguments, void **extra);
CUresult cuLaunchKernel_ptsz(CUfunction, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                             unsigned shared_bytes, CUstream, void **arguments, void **extra);
CUresult cuLaunchGrid(CUfunction, int width, int height);
CUresult cuLaunchKernelEx(const CUlaunchConfig *, CUfunction, void **arguments, void **extra);

CUresult cuStreamCreate(CUstream *, unsigned flags);
CUresult cuStreamDestroy_v2(CUstream);
CUresult cuStreamSynchronize(CUstream);
CUresult cuStreamQuery(CUstream);
CUresult cuStreamWaitEvent(CUstream, CUevent, unsigned flags);
CUresult cuEventCreate(CUevent *, unsigned flags);
CUresult cuEventDestroy_v2(CUevent);
CUresult cuEventRecord(CUevent, CUstream);
CUresult cuEventQuery(CUevent);
CUresult cuEventSynchronize(CUevent);
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

CUresult cuMemAlloc_v2(CUdeviceptr *, size_t bytes);
CUresult cuMemAllocManaged(CUdeviceptr *, size_t bytes, unsigned flags);
CUresult cuMemAllocHost_v2(void **, size_t bytes);
CUresult cuMemFree_v2(CUdeviceptr);
CUresult cuMemFreeHost(void *);
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes);
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes);
CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes);
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes);
CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream);
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream);
CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream);
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes, CUstream);
CUresult cuMemsetD8_v2(CUdeviceptr, unsigned char value, size_t count);
CUresult cuMemsetD32_v2(CUdeviceptr, unsigned value, size_t count);

CUresult cuStreamBeginCapture_v2(CUstream, int mode);
CUresult cuStreamBeginRecaptureToGraph(CUstream, int mode, CUgraph, void *on_mismatch, void *data);
CUresult cuStreamEndCapture(CUstream, CUgraph *);
CUresult cuGraphInstantiateWithFlags(CUgraphExec *, CUgraph, unsigned long long flags);
CUresult cuGraphLaunch(CUgraphExec, CUstream);
CUresult cuGraphLaunch_ptsz(CUgraphExec, CUstream);
CUresult cuGraphExecDestroy(CUgraphExec);
CUresult cuGraphDestroy(CUgraph);

/* The stand-in's own: see LAUNCH_FOR. */
void standin_next_kernel(uint64_t microseconds, const volatile int *flag);
void standin_next_kernel_fails(CUresult error);
/* See docs/standin.md. */
uint64_t standin_meter(void);
unsigned standin_subscriptions(void);

#ifdef __cplusplus
}
#endif

/* Ends the program with status 70 unless the call returns 0. */
#define CHECK(call) \
  do { \
    int check_status = (call); \
    if (check_status) { \
      fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, check_status); \
      exit(70); \
    } \
  } while (0)

/* A launch that takes `blocks` microseconds. It is a macro so as to add no frame to the stack. */
#define LAUNCH(function, blocks, stream) \
  CHECK(cuLaunchKernel(function, blocks, 1, 1, 32, 1, 1, 0, stream, NULL, NULL))

/* Launches whose time does not follow from their blocks. Not for use in a stream capture. */
#define LAUNCH_FOR(function, blocks, stream, microseconds) \
  do { \
    standin_next_kernel(microseconds, NULL); \
    LAUNCH(function, blocks, stream); \
  } while (0)
#define LAUNCH_FOR_EVER(function, blocks, stream) LAUNCH_FOR(function, blocks, stream, UINT64_MAX)
/* Runs until the host has made the int at `flag` other than 0. */
#define LAUNCH_UNTIL(function, blocks, stream, flag) \
  do { \
    standin_next_kernel(0, flag); \
    LAUNCH(function, blocks, stream); \
  } while (0)
/* Faults as it starts, with a sticky error such as 700. */
#define LAUNCH_FAILING(function, stream, error) \
  do { \
    standin_next_kernel_fails(error); \
    LAUNCH(function, 1, stream); \
  } while (0)

/* Starts CUDA, and makes a context on device 0 current. */
static inline CUcontext standin_start(void) {
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuCtxCreate_v2(&context, 0, 0));
  return context;
}

/* Loads a module with the one kernel `name`, whose samples fall 8 : 1 : 1 on kernel.cu:10, 11 and 12. */
static inline CUfunction standin_kernel(const char *name) {
  static const char format[] =
      ".version 8.0\n.target sm_90\n.file 1 \"kernel.cu\"\n.visible .entry %s()\n{\n"
      ".loc 1 10 0\nld.global.f32 %%f1, [%%rd1];\n.loc 1 11 0\nadd.f32 %%f1, %%f1, %%f1;\n.loc 1 12 0\nret;\n}\n";
  size_t size = (size_t)snprintf(NULL, 0, format, name) + 1;
  char *ptx = (char *)malloc(size);
  CUmodule module;
  CUfunction function;
  snprintf(ptx, size, format, name);
  CHECK(cuModuleLoadData(&module, ptx));
  free(ptx);
  CHECK(cuModuleGetFunction(&function, module, name));
  return function;
}

#endif
