/* NVTX lives in a header, so a Python program needs this to call it. */
#include <nvtx3/nvToolsExt.h>

void push(const char *name) { nvtxRangePushA(name); }

void pop(void) { nvtxRangePop(); }
