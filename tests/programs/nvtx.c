/* Uses NVTX through NVIDIA's own header. `nvtx forms|threads|unbalanced|fork|alone` */
#define _GNU_SOURCE
#include <dirent.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

#define EXPECT(call, value) CHECK((call) != (value))

static CUcontext context;
static CUfunction kernel;

static void start_cuda(void) {
  context = standin_start();
  kernel = standin_kernel("work");
}

static void launch(int times) {
  while (times--) LAUNCH(kernel, 100, NULL);
}

static nvtxEventAttributes_t *message(int type, const void *text) {
  static nvtxEventAttributes_t attributes = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = type;
  attributes.message.ascii = text;
  return &attributes;
}

static void forms(void) {
  EXPECT(nvtxRangePushA("before cuda"), 0);
  start_cuda();
  launch(1);
  EXPECT(nvtxRangePushW(L"época"), 1);
  launch(2);
  EXPECT(nvtxRangePushEx(message(NVTX_MESSAGE_TYPE_ASCII, "extended")), 2);
  launch(4);
  EXPECT(nvtxRangePop(), 2);
  EXPECT(nvtxRangePop(), 1);
  EXPECT(nvtxRangePop(), 0);
  launch(8);

  /* Each domain has a stack of its own, so their ranges need not nest. */
  nvtxDomainHandle_t solver = nvtxDomainCreateA("solver"), mesh = nvtxDomainCreateW(L"mesh");
  EXPECT(nvtxDomainRangePushEx(solver, message(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(solver, "solve"))), 0);
  EXPECT(nvtxDomainRangePushEx(mesh, message(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringW(mesh, L"refine"))), 0);
  launch(16);
  EXPECT(nvtxDomainRangePop(nvtxDomainCreateA("solver")), 0);
  launch(32);
  EXPECT(nvtxDomainRangePop(mesh), 0);

  nvtxRangeId_t first = nvtxRangeStartA("first");
  launch(1);
  nvtxRangeId_t second = nvtxRangeStartW(L"second");
  launch(2);
  nvtxRangeEnd(first);
  launch(4);
  nvtxRangeEnd(second);
  nvtxRangeId_t third = nvtxRangeStartEx(message(NVTX_MESSAGE_TYPE_UNICODE, L"third"));
  launch(3);
  nvtxRangeEnd(third);
  nvtxRangeId_t fourth = nvtxDomainRangeStartEx(mesh, message(NVTX_MESSAGE_TYPE_ASCII, "fourth"));
  launch(5);
  nvtxDomainRangeEnd(mesh, fourth);
  nvtxMarkA("ignored");
  nvtxDomainDestroy(mesh);
  EXPECT(nvtxRangePushA(NULL), 0);
  EXPECT(nvtxRangePop(), 0);
}

static void *worker(void *request) {
  nvtxNameOsThreadW(gettid(), L"trabajadór");
  CHECK(cuCtxSetCurrent(context));
  launch(3);
  nvtxRangeEnd(*(nvtxRangeId_t *)request);
  launch(10);
  return NULL;
}

static void threads(void) {
  pthread_t thread;
  nvtxNameOsThreadA(gettid(), "the first thread");
  start_cuda();
  nvtxRangeId_t request = nvtxRangeStartA("request");
  nvtxRangePushA("main only");
  launch(1);
  CHECK(pthread_create(&thread, NULL, worker, &request) || pthread_join(thread, NULL));
  nvtxRangePop();
}

static void unbalanced(void) {
  start_cuda();
  CHECK(nvtxRangePop() >= 0);
  for (int level = 0; level < 10000; level++) EXPECT(nvtxRangePushA("deep"), level);
  for (int level = 9999; level >= 0; level--) EXPECT(nvtxRangePop(), level);
  nvtxRangeStartA("never ended");
  nvtxRangePushA("never popped");
  launch(7);
}

static void in_forked_worker(void) {
  int status;
  nvtxDomainHandle_t domain = nvtxDomainCreateA("pool");
  nvtxStringHandle_t name = nvtxDomainRegisterStringA(domain, "task");
  nvtxRangePushA("parent");
  if (!fork()) {
    start_cuda();
    EXPECT(nvtxDomainRangePushEx(domain, message(NVTX_MESSAGE_TYPE_REGISTERED, name)), 0);
    launch(6);
    EXPECT(nvtxDomainRangePop(domain), 0);
  } else {
    CHECK(wait(&status) < 0 || status);
  }
  EXPECT(nvtxRangePop(), 0);
}

static int entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

/* Prints what a million distinct names, without CUDA, add: threads, descriptors and megabytes. */
static void alone(void) {
  struct rusage before, after;
  int threads = entries("/proc/self/task"), descriptors = entries("/proc/self/fd");
  getrusage(RUSAGE_SELF, &before);
  for (int number = 0; number < 1000000; number++) {
    char name[64];
    snprintf(name, sizeof name, "a range with a long name, number %d", number);
    EXPECT(nvtxRangePushA(name), 0);
    EXPECT(nvtxRangePop(), 0);
  }
  getrusage(RUSAGE_SELF, &after);
  printf("%d %d %ld\n", entries("/proc/self/task") - threads, entries("/proc/self/fd") - descriptors,
         (after.ru_maxrss - before.ru_maxrss) / 1024);
}

static void numbered(void) {
  for (int request = 0; request < 200000; request++) {
    char name[32];
    snprintf(name, sizeof name, "request %d", request);
    nvtxRangePushA(name);
    nvtxRangePop();
  }
}

int main(int count, char **arguments) {
  const char *mode = arguments[count - 1];
  if (!strcmp(mode, "forms")) forms();
  if (!strcmp(mode, "threads")) threads();
  if (!strcmp(mode, "unbalanced")) unbalanced();
  if (!strcmp(mode, "fork")) in_forked_worker();
  if (!strcmp(mode, "numbered")) standin_start(), numbered();
  if (!strcmp(mode, "alone")) alone();
  if (context) CHECK(cuCtxSynchronize());
  return 0;
}
