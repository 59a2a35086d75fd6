/* A bare CUPTI client. Structs are spelt as arrays of words, whose first is their size. */
#include "standin.h"

typedef uintptr_t word;
typedef void Callback(void *, unsigned domain, unsigned id, const word *data);

int cuptiSubscribe(void **, Callback *, void *);
int cuptiEnableCallback(unsigned, void *, unsigned domain, unsigned id);
int cuptiActivityRegisterCallbacks(void (*)(char **, size_t *, size_t *),
                                   void (*)(void *, unsigned, char *, size_t, size_t));
int cuptiActivityEnable(int), cuptiActivityFlushAll(int), cuptiActivityGetNextRecord(char *, size_t, word **);
int cuptiProfilerInitialize(word *), cuptiProfilerGetCounterAvailability(word *);
int cuptiPCSamplingEnable(word *), cuptiPCSamplingDisable(word *), cuptiPCSamplingGetData(word *);
int cuptiPCSamplingSetConfigurationAttribute(word *);

enum { CAPACITY = 1, TOTAL = 2, FILLED = 4, REMAINING = 5, PCS = 7, NON_USER = 8 };

static CUcontext context;
static word *configured, *polled;
static int kernels, timeless_kernels;

static word *sample_buffer(size_t capacity) {
  word *buffer = calloc(10, sizeof(word)), *pcs = calloc(capacity, 64);
  for (size_t i = 0; i < capacity; i++) pcs[i * 8] = 64, pcs[i * 8 + 6] = (word)calloc(40, 8);
  buffer[0] = 80, buffer[CAPACITY] = capacity, buffer[PCS] = (word)pcs;
  return buffer;
}

static void enable_sampler(word period, size_t capacity) {
  configured = sample_buffer(capacity), polled = sample_buffer(capacity);
  word attributes[3][4] = {{1, period}, {4, 32 << 20}, {8, (word)configured}};
  CHECK(cuptiPCSamplingEnable((word[]){24, 0, (word)context}));
  CHECK(cuptiPCSamplingSetConfigurationAttribute((word[]){40, 0, (word)context, 3, (word)attributes}));
}

static int poll_sampler(void) { return cuptiPCSamplingGetData((word[]){32, 0, (word)context, (word)polled}); }

static void disable_sampler(void) { CHECK(cuptiPCSamplingDisable((word[]){24, 0, (word)context})); }

static int ask_availability(void) {
  char image[64];
  CHECK(cuptiProfilerInitialize((word[]){16, 0}));
  return cuptiProfilerGetCounterAvailability((word[]){40, 0, (word)context, sizeof image, (word)image});
}

static void lend(char **buffer, size_t *size, size_t *most) { *buffer = malloc(*size = 1000), *most = 0; }

static void take(void *owner, unsigned stream, char *buffer, size_t size, size_t used) {
  (void)owner, (void)stream, (void)size;
  for (word *record = NULL; !cuptiActivityGetNextRecord(buffer, used, &record);) kernels++, timeless_kernels += !record[3];
  free(buffer);
}

static void trace_kernels(void) {
  CHECK(cuptiActivityRegisterCallbacks(lend, take));
  CHECK(cuptiActivityEnable(10));
}
