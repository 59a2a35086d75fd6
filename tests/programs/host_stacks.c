/* Launches from known stacks. `host_stacks callers|recursion|coroutine|corrupt|plugins|forks` */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "standin.h"

#define NAMED __attribute__((noipa))
/* Keeps the call before it from becoming a jump. */
#define STAY __asm__ volatile("")

static CUfunction kernel;

NAMED static void launch(void) { LAUNCH(kernel, 100, NULL); }

NAMED static void often(void) {
  launch(); /* line of often */
  STAY;
}

NAMED static void seldom(void) {
  launch();
  STAY;
}

NAMED static void recurse(int depth) {
  depth ? recurse(depth - 1) : launch();
  STAY;
}

static void in_coroutine(void) {
  static ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, often, 0);
  CHECK(swapcontext(&caller, &coroutine));
}

/* Launches while its own saved frame pointer and return address are rubbish. */
NAMED static void with_rubbish(uintptr_t frame_pointer, uintptr_t return_address) {
  volatile uintptr_t *frame = __builtin_frame_address(0);
  uintptr_t saved[2] = {frame[0], frame[1]};
  frame[0] = frame_pointer;
  frame[1] = return_address;
  launch();
  frame[0] = saved[0];
  frame[1] = saved[1];
}

/* The two libraries have one layout, so each is loaded at the addresses that the other has just left. */
static void through_plugin(const char *path) {
  void *plugin = dlopen(path, RTLD_NOW);
  CHECK(!plugin);
  ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(launch);
  CHECK(dlclose(plugin));
}

/* After each unload, these launches make gpuprof take the lock of the loader again. */
static void *churn(void *context) {
  CHECK(cuCtxSetCurrent(context));
  for (;;) recurse(rand() % 50), usleep(200);
  return NULL;
}

static void fork_and_load(void) {
  pid_t child = fork();
  int status;
  if (!child) {
    alarm(60);
    _exit(!dlopen("./first.so", RTLD_NOW));
  }
  CHECK(waitpid(child, &status, 0) != child || status);
  CHECK(dlclose(dlopen("./second.so", RTLD_NOW)));
}

int main(int count, char **arguments) {
  const char *mode = arguments[count - 1];
  CUcontext context = standin_start();
  kernel = standin_kernel("work");
  if (!strcmp(mode, "callers")) {
    for (int round = 0; round < 400; round++) round % 4 ? often() : seldom();
  } else if (!strcmp(mode, "recursion")) {
    recurse(10000);
  } else if (!strcmp(mode, "coroutine")) {
    in_coroutine();
  } else if (!strcmp(mode, "corrupt")) {
    uintptr_t rubbish[] = {0, 1, 4096, (uintptr_t)&mode, (uintptr_t)with_rubbish + 40, (uintptr_t)main, -8};
    for (int index = 0; index < 49; index++) with_rubbish(rubbish[index / 7], rubbish[index % 7]);
  } else if (!strcmp(mode, "plugins")) {
    for (int round = 0; round < 40; round++) through_plugin(round % 4 ? "./first.so" : "./second.so");
  } else if (!strcmp(mode, "forks")) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, context));
    for (int round = 0; round < 100; round++) fork_and_load();
  }
  CHECK(cuCtxSynchronize());
  return 0;
}
