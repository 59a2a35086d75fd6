/* Usage: memory SCENE. Gets memory from the driver in ways whose totals are known. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

#define MIB ((size_t)1 << 20)
#define APART __attribute__((noinline)) static

/* How CUmemAllocationProp and CUmemPoolProps begin. */
typedef struct { int kind, handle_types, place, device; char rest[80]; } Properties;
enum { ON_DEVICE = 1, ON_HOST = 2, OUT_OF_MEMORY = 2 };

CUresult cuMemAllocPitch_v2(CUdeviceptr *, size_t *pitch, size_t width, size_t height, unsigned element);
CUresult cuMemAllocAsync(CUdeviceptr *, size_t, CUstream);
CUresult cuMemAllocAsync_ptsz(CUdeviceptr *, size_t, CUstream);
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *, size_t, void *pool, CUstream);
CUresult cuMemFreeAsync(CUdeviceptr, CUstream);
CUresult cuMemPoolCreate(void **, const Properties *);
CUresult cuMemHostAlloc(void **, size_t, unsigned flags);
CUresult cuMemHostRegister_v2(void *, size_t, unsigned flags);
CUresult cuMemHostUnregister(void *);
CUresult cuMemAddressReserve(CUdeviceptr *, size_t, size_t alignment, CUdeviceptr wish, uint64_t flags);
CUresult cuMemCreate(uint64_t *, size_t, const Properties *, uint64_t flags);
CUresult cuMemMap(CUdeviceptr, size_t, size_t offset, uint64_t handle, uint64_t flags);
CUresult cuMemUnmap(CUdeviceptr, size_t);
CUresult cuMemRelease(uint64_t);
CUresult cuArrayCreate_v2(void **, const void *description);

static CUcontext context;
static CUdeviceptr last;

APART void load_weights(void) { CHECK(cuMemAlloc_v2(&last, 100 * MIB)); }
APART void make_scratch(void) { CHECK(cuMemAlloc_v2(&last, 8 * MIB)); }
APART void keep_history(void) { CHECK(cuMemAlloc_v2(&last, MIB)); /* the leak */ }

static void leak(void) {
  CUfunction forward = standin_kernel("forward"), backward = standin_kernel("backward");
  void *staging;
  CHECK(cuMemAllocHost_v2(&staging, 16 * MIB));
  load_weights();
  CUdeviceptr weights = last;
  for (int step = 0; step < 50; step++) {
    LAUNCH(forward, 200, NULL);
    keep_history();
    make_scratch();
    LAUNCH(backward, 400, NULL);
    CHECK(cuCtxSynchronize());
    CHECK(cuMemFree_v2(last));
  }
  CHECK(cuMemFree_v2(weights));
}

/* Each kind is allocated twice, and freed once. */
static void kinds(void) {
  static char own[2][MIB];
  Properties on_gpu = {.kind = 1, .place = ON_DEVICE}, on_host = {.kind = 1, .place = ON_HOST};
  CUdeviceptr plain, pitched, managed, ordered, pooled, of_host, reserved;
  void *pinned, *flagged, *pool, *host_pool;
  uint64_t handle;
  size_t pitch;
  CHECK(cuMemPoolCreate(&pool, &on_gpu));
  CHECK(cuMemPoolCreate(&host_pool, &on_host));
  for (int turn = 0; turn < 2; turn++) {
    CHECK(cuMemAlloc_v2(&plain, MIB));
    CHECK(cuMemAllocPitch_v2(&pitched, &pitch, 1000, 2048, 4));
    CHECK(cuMemAllocManaged(&managed, 3 * MIB, 1));
    CHECK((turn ? cuMemAllocAsync : cuMemAllocAsync_ptsz)(&ordered, MIB, NULL));
    CHECK(cuMemAllocFromPoolAsync(&pooled, 4 * MIB, pool, NULL));
    /* The mapping keeps it after its release. */
    CHECK(cuMemAddressReserve(&reserved, 6 * MIB, 0, 0, 0));
    CHECK(cuMemCreate(&handle, 6 * MIB, &on_gpu, 0));
    CHECK(cuMemMap(reserved, 6 * MIB, 0, handle, 0));
    CHECK(cuMemRelease(handle));
    CHECK(cuMemAllocHost_v2(&pinned, 3 * MIB));
    CHECK(cuMemHostAlloc(&flagged, 4 * MIB, 0));
    CHECK(cuMemHostRegister_v2(own[turn], MIB, 0));
    CHECK(cuMemAllocFromPoolAsync(&of_host, 9 * MIB, host_pool, NULL));
  }
  CHECK(cuMemFree_v2(plain) | cuMemFree_v2(pitched) | cuMemFree_v2(managed) | cuMemUnmap(reserved, 6 * MIB));
  CHECK(cuMemFreeAsync(ordered, NULL) | cuMemFree_v2(pooled) | cuMemFreeAsync(of_host, NULL));
  CHECK(cuMemFreeHost(pinned) | cuMemFreeHost(flagged) | cuMemHostUnregister(own[1]));
  /* None of these changes anything. */
  CHECK(cuMemFree_v2(0) | !cuMemFree_v2(plain) | cuMemAllocAsync(&ordered, 0, NULL));
}

APART void grow_cache(void) {
  if (cuMemAlloc_v2(&last, 3000 * MIB) != OUT_OF_MEMORY) exit(1);
}

/* Needs a GPU of less than 3 GiB. It dies as if by the system's own killer. */
static void run_out(void) {
  load_weights();
  grow_cache();
  raise(SIGKILL);
}

/* Owners are told by their functions' names. */
APART void CUDACachingAllocator_grow(void) { CHECK(cuMemAlloc_v2(&last, 200 * MIB)); }
APART void ncclCudaCalloc(void) { CHECK(cuMemAlloc_v2(&last, 30 * MIB)); }

static void pool(void) {
  CUDACachingAllocator_grow();
  ncclCudaCalloc();
  keep_history();
}

static void *churn_and_keep(void *unused) {
  CUdeviceptr own;
  CHECK(cuCtxSetCurrent(context));
  for (int turn = 0; turn < 2000; turn++) {
    CHECK(cuMemAlloc_v2(&own, 4096));
    CHECK(cuMemFree_v2(own));
  }
  CHECK(cuMemAlloc_v2(&own, MIB));
  return unused;
}

static void threads(void) {
  pthread_t all[4];
  for (int at = 0; at < 4; at++) CHECK(pthread_create(&all[at], NULL, churn_and_keep, NULL));
  for (int at = 0; at < 4; at++) CHECK(pthread_join(all[at], NULL));
}

/* Needs two GPUs. The first context ends with its memory still allocated. */
static void contexts(void) {
  load_weights();
  CHECK(cuCtxDestroy_v2(context));
  CHECK(cuCtxCreate_v2(&context, 0, 1));
  make_scratch();
  if (fork() == 0) exit(0);
  wait(NULL);
}

static void uncounted(void) {
  void *array;
  CUstream stream;
  CUgraph graph;
  keep_history();
  CHECK(cuArrayCreate_v2(&array, ""));
  CHECK(cuStreamCreate(&stream, 0));
  CHECK(cuStreamBeginCapture_v2(stream, 0));
  CHECK(cuMemAllocAsync(&last, 7 * MIB, stream));
  CHECK(cuStreamEndCapture(stream, &graph));
}

static long resident_kb(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%*d %ld", &pages) != 1) exit(1);
  fclose(file);
  return pages * (getpagesize() / 1024);
}

/* Prints by how many KB it grew in its last 100,000 allocations. */
static void churn(void) {
  long before = 0;
  keep_history();
  for (int turn = 0; turn < 120000; turn++) {
    if (turn == 20000) before = resident_kb();
    make_scratch();
    CHECK(cuMemFree_v2(last));
  }
  printf("%ld\n", resident_kb() - before);
}

int main(int count, char **words) {
  static const struct { const char *name; void (*play)(void); } scenes[] = {
      {"leak", leak},       {"kinds", kinds},       {"run-out", run_out},     {"pool", pool},
      {"threads", threads}, {"contexts", contexts}, {"uncounted", uncounted}, {"churn", churn},
  };
  context = standin_start();
  for (size_t at = 0; count == 2 && at < sizeof scenes / sizeof *scenes; at++)
    if (!strcmp(words[1], scenes[at].name)) return scenes[at].play(), 0;
  return 2;
}
