/* Each scene treats the stand-in in one way, and prints what it got. */
#include "client.h"
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { A_MINUTE_OF_BLOCKS = 60000000 };

static CUfunction kernel;
static const char *program;

static void run(unsigned blocks) {
  LAUNCH(kernel, blocks, NULL);
  CHECK(cuCtxSynchronize());
}

static void short_run(void) {
  enable_sampler(11, 2);
  run(24);
  disable_sampler();
  printf("samples %lu kept %lu lost %lu", configured[TOTAL] - configured[NON_USER], configured[FILLED], configured[REMAINING]);
}

static void long_run(void) {
  enable_sampler(20, 8);
  run(250000);
  CHECK(poll_sampler());
  disable_sampler();
  printf("polled %lu at disable %lu", polled[TOTAL] - polled[NON_USER], configured[TOTAL]);
}

static void overflow(void) {
  for (int round = 0; round < 2; round++) {
    enable_sampler(11, 8);
    run(23000);
    printf("%d ", poll_sampler());
    run(55000);
    printf("%d ", poll_sampler());
    printf("%d ", poll_sampler());
    disable_sampler();
  }
}

static void flushes(void) {
  run(1);
  trace_kernels();
  for (int i = 0; i < 9; i++) run(1);
  LAUNCH(kernel, A_MINUTE_OF_BLOCKS, NULL);
  for (int forced = 0; forced < 2; forced++) {
    CHECK(cuptiActivityFlushAll(forced));
    printf("%d/%d ", timeless_kernels, kernels);
  }
}

static void *wait_in_driver(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  run(A_MINUTE_OF_BLOCKS);
  return unused;
}

static void disable_beside_a_thread(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, wait_in_driver, NULL));
  for (int attempt = 0; attempt < 500; attempt++) enable_sampler(20, 8), disable_sampler();
}

static void disable_in_capture(void) {
  CUstream stream;
  enable_sampler(20, 8);
  CHECK(cuStreamCreate(&stream, 0));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  disable_sampler();
}

static int status_of_child(void) {
  int status;
  wait(&status);
  return WEXITSTATUS(status);
}

static void forked_child(void) {
  if (!fork()) _exit(cuCtxSynchronize() == 3 ? cuptiActivityFlushAll(0) : 1);
  printf("%d", status_of_child());
}

static void second_sampler(void) {
  trace_kernels();
  printf("asked %d ", ask_availability());
  enable_sampler(20, 8);
  run(1);
  CHECK(cuptiActivityFlushAll(1));
  printf("polled %d kernels %d; ", poll_sampler(), kernels);
}

static void shared_gpu(void) {
  enable_sampler(20, 8);
  for (int round = 0; round < 3; round++) {
    if (!fork()) _exit(execl(program, program, "second_sampler", NULL));
    CHECK(status_of_child());
    if (!round) disable_sampler();
  }
}

static void force_debug_info(void *unused, unsigned domain, unsigned id, const word *data) {
  static CUjit_option keys[] = {CU_JIT_GENERATE_DEBUG_INFO, CU_JIT_OPTIMIZATION_LEVEL};
  static word values[] = {1, 4};
  word *parameters = (word *)data[2];
  (void)unused, (void)domain, (void)id;
  parameters[2] = 2, parameters[3] = (word)keys, parameters[4] = (word)values;
}

static void callbacks(void) {
  void *subscriber, *module;
  CHECK(cuptiSubscribe(&subscriber, force_debug_info, NULL));
  printf("%d ", cuptiSubscribe(&subscriber, force_debug_info, NULL));
  for (unsigned on = 0; on < 2; on++) {
    CHECK(cuptiEnableCallback(on, subscriber, 1, 20));
    printf("%d ", cuModuleLoadDataEx(&module, "any text", 0, NULL, NULL));
  }
}

static void misuse(void) {
  printf("%d ", cuptiPCSamplingEnable((word[]){16, 0, (word)context}));
  printf("%d ", poll_sampler());
  printf("%d ", cuLaunchKernel(context, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

static void not_imitated(void) {
  CUresult cuGraphicsUnregisterResource(void *);
  printf("%d ", cuGraphicsUnregisterResource(NULL));
  printf("%d ", cuGraphicsUnregisterResource(NULL));
}

static void lookups(void) {
  const int versions[] = {1000, 3020, 13000, 99000};
  for (int i = 0; i < 4; i++) {
    void *found = NULL;
    int search = -1, status = cuGetProcAddress_v2("cuCtxCreate", &found, versions[i], 0, &search);
    printf("%d/%d/%s ", status, search, found == cuCtxCreate_v2 ? "v2" : found == cuCtxCreate_v4 ? "v4" : "none");
  }
}

static void recapture(void) {
  CUstream stream;
  CUgraph graph, again;
  CHECK(cuStreamCreate(&stream, 0));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  LAUNCH(kernel, 1, stream);
  CHECK(cuStreamEndCapture(stream, &graph));
  for (int launches = 1; launches <= 2; launches++) {
    CHECK(cuStreamBeginRecaptureToGraph(stream, 0, graph, NULL, NULL));
    for (int i = 0; i < launches; i++) cuLaunchKernel(kernel, 2, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
    printf("%d ", cuStreamEndCapture(stream, &again));
  }
  printf("%s", again == graph ? "same" : "other");
  fflush(stdout);
  CHECK(cuStreamBeginRecaptureToGraph(stream, 0, graph, NULL, NULL));
  enable_sampler(20, 8);
  disable_sampler();
}

static void flag_kernel(void) {
  volatile int flag = 0, *argument = &flag;
  CHECK(cuLaunchKernel(standin_kernel("wait_for_flag"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&argument}, NULL));
  usleep(10000);
  printf("%d ", cuStreamQuery(NULL));
  flag = 1;
  printf("%d", cuCtxSynchronize());
}

static void queries(void) {
  CUresult cuDeviceGetProperties(int *, CUdevice), cuMemHostRegister_v2(void *, size_t, unsigned),
      cuMemHostUnregister(void *), cuMemGetAddressRange_v2(char **, size_t *, char *),
      cuOccupancyMaxActiveBlocksPerMultiprocessor(int *, CUfunction, int, size_t);
  int properties[14], blocks;
  char pinned[100], *base;
  size_t size;
  CHECK(cuDeviceGetProperties(properties, 0));
  CHECK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 256, 0));
  CHECK(cuMemHostRegister_v2(pinned, sizeof pinned, 0));
  CHECK(cuMemGetAddressRange_v2(&base, &size, pinned + 9));
  printf("warp %d blocks %d range %d %zu twice %d ", properties[9], blocks, base == pinned, size, cuMemHostRegister_v2(pinned, 1, 0));
  CHECK(cuMemHostUnregister(pinned));
  printf("gone %d", cuMemHostUnregister(pinned));
}

int main(int count, char **arguments) {
  program = arguments[0];
  context = standin_start();
  kernel = standin_kernel("kernel");
#define SCENE(name) if (count == 2 && !strcmp(arguments[1], #name)) return name(), 0;
  SCENE(short_run) SCENE(long_run) SCENE(overflow) SCENE(flushes) SCENE(disable_beside_a_thread)
  SCENE(disable_in_capture) SCENE(forked_child) SCENE(second_sampler) SCENE(shared_gpu) SCENE(callbacks) SCENE(misuse)
  SCENE(not_imitated) SCENE(lookups) SCENE(recapture) SCENE(flag_kernel) SCENE(queries)
  return 2;
}
