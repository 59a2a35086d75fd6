/* Marks its calls as NCCL does, with NVIDIA's header: `nccl new|old`, as from 2.25 and before it. Each of 20 steps has an
   all-reduce among all four ranks, for which the others wait on rank 2, and a group of two all-gathers within a pair.
   With `stuck` after that, rank 2 never comes to the eleventh all-reduce. */
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "standin.h"

enum { ALL_REDUCE = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START, ALL_GATHER, INIT };

struct call {
  uint64_t communicator;
  size_t bytes;
};

struct creation {
  uint64_t communicator;
  int rank, ranks;
};

static nvtxDomainHandle_t domain;
static int is_new;

static void describe(uint64_t id, const nvtxPayloadSchemaEntry_t *entries, size_t count) {
  nvtxPayloadSchemaAttr_t schema = {
      .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                   NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID,
      .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
      .entries = entries,
      .numEntries = count,
      .schemaId = id};
  if (nvtxPayloadSchemaRegister(domain, &schema) != id) exit(3);
}

static void push(const char *name, const nvtxPayloadData_t *data) {
  nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                 .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                 .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                 .message.ascii = name};
  if (data) {
    event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
    event.reserved0 = 1;
    event.payload.ullValue = (uintptr_t)data;
  }
  nvtxDomainRangePushEx(domain, &event);
}

static void call(const char *name, uint64_t schema, uint64_t communicator, size_t bytes) {
  struct call values = {communicator, bytes};
  nvtxPayloadData_t new = {schema, sizeof values, &values}, old = {schema, sizeof bytes, &bytes};
  push(name, is_new ? &new : &old);
}

static void create(uint64_t communicator, int rank, int ranks) {
  struct creation values = {communicator, rank, ranks};
  push("ncclCommInitRank", NULL);
  nvtxRangePopPayload(domain, &(nvtxPayloadData_t){INIT, sizeof values, &values}, 1);
}

__attribute__((noinline)) static void load_batch(void) {
  for (;;) pause();
}

int main(int argc, char **argv) {
  int rank = atoi(getenv("PMI_RANK"));
  CUcontext context;
  is_new = argc > 1 && !strcmp(argv[1], "new");
  CHECK(cuInit(0));
  CHECK(cuCtxCreate_v2(&context, 0, rank));
  domain = nvtxDomainCreateA("NCCL");
  /* An offset that is left out follows from the entries before. */
  const nvtxPayloadSchemaEntry_t of_call[] = {
      {.type = NVTX_PAYLOAD_ENTRY_TYPE_UINT64, .name = "NCCL communicator ID"},
      {.type = NVTX_PAYLOAD_ENTRY_TYPE_SIZE, .name = "Message size [bytes]"}};
  const nvtxPayloadSchemaEntry_t of_creation[] = {
      of_call[0],
      {.type = NVTX_PAYLOAD_ENTRY_TYPE_INT, .name = "No. of ranks", .offset = offsetof(struct creation, ranks)}};
  describe(ALL_REDUCE, of_call + !is_new, 1 + is_new);
  describe(ALL_GATHER, of_call + !is_new, 1 + is_new);
  uint64_t world = 0xabc, pair = 0x100 + rank / 2;
  if (is_new) {
    describe(INIT, of_creation, 2);
    create(world, rank, 4);
    create(pair, rank % 2, 2);
  }
  CUfunction solve = standin_kernel("solve"), reduce = standin_kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL"),
             generic = standin_kernel("ncclDevKernel_Generic");
  for (int step = 0; step < 20; step++) {
    LAUNCH(solve, rank == 2 ? 4000 : 2000, NULL);
    int is_stuck = argc > 2 && step == 10;
    if (is_stuck && rank == 2) load_batch();
    call("ncclAllReduce", ALL_REDUCE, world, 1000000);
    if (is_stuck) {
      LAUNCH_FOR_EVER(reduce, 1, NULL);
      CHECK(cuCtxSynchronize());
    }
    LAUNCH(reduce, rank == 2 ? 100 : 2100, NULL);
    nvtxDomainRangePop(domain);
    push("ncclGroupStart", NULL);
    nvtxDomainRangePop(domain);
    for (int part = 0; part < 2; part++) {
      call("ncclAllGather", ALL_GATHER, pair, 1000);
      nvtxDomainRangePop(domain);
    }
    push("ncclGroupEnd", NULL);
    LAUNCH(generic, rank < 2 ? 50 : 80, NULL);
    nvtxDomainRangePop(domain);
  }
  CHECK(cuCtxSynchronize());
}
