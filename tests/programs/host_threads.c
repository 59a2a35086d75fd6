/* Launches and marks ranges in places where little is allowed.
 * `host_threads measured|fibres|handler|cancelled|loader|deleted` */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "standin.h"

#define NAMED __attribute__((noipa))

enum { STACK_BYTES = 256 << 10, PAINT = 0xa5 };

static CUcontext context;
static CUfunction kernel;

NAMED static void launch(void) { LAUNCH(kernel, 100, NULL); }

/* Every kind of call, with names that are new and then known. */
NAMED static void mark(void) {
  for (int round = 0; round < 2; round++) {
    nvtxEventAttributes_t named = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    nvtxDomainHandle_t domain = nvtxDomainCreateA("domain");
    named.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    named.message.registered = nvtxDomainRegisterStringA(domain, "registered");
    nvtxNameOsThreadA(gettid(), "marker");
    nvtxRangeId_t started = nvtxRangeStartA("started");
    nvtxRangePushA("pushed"), nvtxRangePushW(L"wide"), nvtxDomainRangePushEx(domain, &named);
    nvtxDomainRangePop(domain), nvtxRangePop(), nvtxRangePop();
    nvtxRangeEnd(started);
  }
}

NAMED static void marked_launch(void) {
  mark();
  nvtxRangePushA("around");
  launch();
  nvtxRangePop();
}

static void *on_thread(void (*body)(void), unsigned char *stack) {
  pthread_t thread;
  pthread_attr_t attributes;
  void *result;
  CHECK(pthread_attr_init(&attributes) || (stack && pthread_attr_setstack(&attributes, stack, STACK_BYTES)));
  CHECK(pthread_create(&thread, &attributes, (void *(*)(void *))(void (*)(void))body, NULL));
  CHECK(pthread_join(thread, &result));
  return result;
}

static int stack_used(void (*body)(void)) {
  unsigned char *stack = memset(aligned_alloc(4096, STACK_BYTES), PAINT, STACK_BYTES);
  on_thread(body, stack);
  int untouched = 0;
  while (stack[untouched] == PAINT) untouched++;
  return STACK_BYTES - untouched;
}

static void nothing(void) {}

static void fibre(void) {
  for (int round = 0; round < 50; round++) marked_launch();
}

static void on_fibres(void) {
  for (int count = 0; count < 4; count++) {
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, fibre, 0);
    CHECK(swapcontext(&caller, &callee));
    free(callee.uc_stack.ss_sp);
  }
}

static void on_signal(int number) {
  if (number) marked_launch();
}

static void with_cancellation_pending(void) {
  CHECK(cuCtxSetCurrent(context));
  pthread_cancel(pthread_self());
  marked_launch();
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
  puts("reached");
}

static void first_calls(void) {
  CHECK(cuCtxSetCurrent(context));
  marked_launch();
}

/* The loader's list is locked while it waits for the other thread. */
static int while_listing(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)object, (void)size, (void)unused;
  on_thread(first_calls, NULL);
  return 1;
}

int main(int count, char **arguments) {
  const char *mode = arguments[count - 1];
  /* NVTX's own start-up, the driver's and the sampler's are not what is being tried. */
  nvtxMarkA("start");
  if (!strcmp(mode, "measured")) printf("%d\n", stack_used(mark) - stack_used(nothing));
  context = standin_start();
  kernel = standin_kernel("work");
  LAUNCH(standin_kernel("first"), 100, NULL);
  if (!strcmp(mode, "measured")) printf("%d\n", stack_used(mark) - stack_used(nothing));
  if (!strcmp(mode, "fibres")) on_fibres();
  if (!strcmp(mode, "cancelled")) on_thread(with_cancellation_pending, NULL);
  if (!strcmp(mode, "loader")) dl_iterate_phdr(while_listing, NULL);
  if (!strcmp(mode, "handler")) {
    CHECK(sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL));
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL));
    raise(SIGUSR1);
  }
  if (!strcmp(mode, "deleted")) {
    void *plugin = dlopen("./host_plugin", RTLD_NOW);
    CHECK(!plugin || unlink("./host_plugin"));
    ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(launch);
  }
  CHECK(cuCtxSynchronize());
  return 0;
}
