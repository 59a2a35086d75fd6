/* link OPTION...: links bare.ptx with nvJitLink into the file $OUT. */
#include "nvrtc.h"

enum { INPUT_PTX = 2 };

int main(int argc, char **argv) {
  void *link;
  size_t bytes = 0;
  if (CALL(__nvJitLinkCreate_13_0)(&link, argc - 1, argv + 1) ||
      CALL(__nvJitLinkAddFile_13_0)(link, INPUT_PTX, "bare.ptx") || CALL(__nvJitLinkComplete_13_0)(link))
    return 1;
  char *cubin = OUTPUT(__nvJitLinkGetLinkedCubinSize_13_0, __nvJitLinkGetLinkedCubin_13_0, link, bytes);
  return save(getenv("OUT"), cubin, bytes);
}
