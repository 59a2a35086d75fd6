/* sampler STEP…: takes the steps in order. A step that is not named below is NAME:BLOCKS:MICROSECONDS,
 * a launch of the kernel NAME. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "standin.h"

static CUcontext context;
static CUstream stream;
static volatile int flag;

static CUfunction kernel_named(const char *name) {
  static struct { char name[32]; CUcontext context; CUfunction function; } known[64];
  int at = 0;
  while (known[at].function && (strcmp(known[at].name, name) || known[at].context != context)) at++;
  if (!known[at].function) {
    snprintf(known[at].name, sizeof known[at].name, "%s", name);
    known[at].context = context;
    known[at].function = standin_kernel(name);
  }
  return known[at].function;
}

/* Loads a kernel of that many instructions. */
static CUmodule load(const char *name, int instructions, CUfunction *function) {
  char *ptx;
  size_t size;
  CUmodule module;
  FILE *text = open_memstream(&ptx, &size);
  fprintf(text, ".version 8.0\n.target sm_90\n.file 1 \"kernel.cu\"\n.visible .entry %s()\n{\n.loc 1 10 0\n", name);
  for (int i = 0; i < instructions; i++) fputs("add.f32 %f1, %f1, %f1;\n", text);
  fputs("}\n", text);
  fclose(text);
  CHECK(cuModuleLoadData(&module, ptx));
  free(ptx);
  CHECK(cuModuleGetFunction(function, module, name));
  return module;
}

static void run_and_unload(const char *name, int instructions, unsigned blocks) {
  CUfunction function;
  CUmodule module = load(name, instructions, &function);
  LAUNCH(function, blocks, stream);
  CHECK(cuCtxSynchronize());
  CHECK(cuModuleUnload(module));
}

static void autotune(void) {
  for (int build = 0; build < 8; build++) {
    char name[32];
    snprintf(name, sizeof name, "build_%d", build);
    run_and_unload(name, 3, 2000);
  }
}

static void *backward(void *unused) {
  CHECK(cuCtxSetCurrent(context));
  for (int layer = 0; layer < 10; layer++) LAUNCH(kernel_named("backward"), 2000, stream);
  return unused;
}

/* Tiny fills of the weights, then steps of mixed kernels whose second half another thread launches. */
static void train(void) {
  for (int weight = 0; weight < 20; weight++) LAUNCH(kernel_named("fill"), 1 + weight % 4, stream);
  for (int step = 0; step < 10; step++) {
    pthread_t thread;
    for (int layer = 0; layer < 10; layer++) {
      LAUNCH_FOR(kernel_named("gemm"), 128, stream, 1000);
      LAUNCH(kernel_named("relu"), 50, stream);
    }
    pthread_create(&thread, NULL, backward, NULL);
    pthread_join(thread, NULL);
    CHECK(cuCtxSynchronize());
  }
}

static void launch_graph(void) {
  CUgraph graph;
  CUgraphExec replay;
  CUstream captured;
  CUfunction node = kernel_named("node");
  CHECK(cuStreamCreate(&captured, 0));
  CHECK(cuStreamBeginCapture_v2(captured, 0));
  LAUNCH(node, 2000, captured);
  CHECK(cuStreamEndCapture(captured, &graph));
  CHECK(cuGraphInstantiateWithFlags(&replay, graph, 0));
  CHECK(cuGraphLaunch(replay, captured));
}

static void begin_capture(void) {
  CHECK(cuStreamCreate(&stream, 0));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
}

/* Launches and waits until the profiler has given up its sampler, as CUPTI tells any caller. */
static void await_no_sampler(void) {
  int (*count_reasons)(size_t *) = (int (*)(size_t *))dlsym(RTLD_DEFAULT, "standin_cuptiPCSamplingGetNumStallReasons");
  size_t count, parameters[] = {32, 0, (size_t)context, (size_t)&count};
  time_t began = time(NULL);
  do {
    if (time(NULL) - began > 60) exit(71);
    LAUNCH(kernel_named("steady"), 2000, stream);
    CHECK(cuCtxSynchronize());
  } while (count_reasons(parameters) == 0);
}

/* A child takes the remaining steps and is ended by SIGTERM, of which it must die. */
static void under_a_parent(void) {
  int status;
  if (fork() == 0) return;
  wait(&status);
  exit(!WIFSIGNALED(status) || WTERMSIG(status) != SIGTERM);
}

static void take(const char *step) {
  char name[32];
  unsigned blocks, number;
  if (!strcmp(step, "sync")) CHECK(cuCtxSynchronize());
  else if (!strcmp(step, "stream")) CHECK(cuStreamCreate(&stream, 1));
  else if (!strcmp(step, "endless")) LAUNCH_FOR_EVER(kernel_named("endless"), 2000, stream);
  else if (!strcmp(step, "spin")) LAUNCH_UNTIL(kernel_named("spin"), 1, stream, &flag);
  else if (!strcmp(step, "flag")) flag = 1;
  else if (!strcmp(step, "wide")) run_and_unload("wide", 8000, 400000), usleep(500000);
  else if (!strcmp(step, "autotune")) autotune();
  else if (!strcmp(step, "train")) train();
  else if (!strcmp(step, "graph")) launch_graph();
  else if (!strcmp(step, "capture")) begin_capture();
  else if (!strcmp(step, "destroy")) CHECK(cuCtxDestroy_v2(context));
  else if (!strcmp(step, "await-no-sampler")) await_no_sampler();
  else if (!strcmp(step, "terminate")) raise(SIGTERM);
  else if (!strcmp(step, "_exit")) _exit(0);
  else if (sscanf(step, "context=%u", &number) == 1) CHECK(cuCtxCreate_v2(&context, 0, (int)number));
  else if (sscanf(step, "sleep=%u", &number) == 1) usleep(number * 1000);
  else if (sscanf(step, "%31[^:]:%u:%u", name, &blocks, &number) == 3) LAUNCH_FOR(kernel_named(name), blocks, stream, number);
  else exit(2);
}

int main(int count, char **steps) {
  if (!strcmp(steps[count - 1], "terminate")) under_a_parent();
  context = standin_start();
  for (int at = 1; at < count; at++) take(steps[at]);
}
