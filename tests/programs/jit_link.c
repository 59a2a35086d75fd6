/* jit_link WAY TEXT: compiles the PTX as a library, or as a link's data or file, and prints the status
 * and the error log. `own-debug` and `link-debug` ask for debug info on the input and on the link. */
#include <string.h>

#include "standin.h"

CUresult cuLinkAddFile_v2(CUlinkState, int, const char *, unsigned, CUjit_option *, void **);

int main(int, char **argv) {
  const char *way = argv[1], *ptx = argv[2];
  char log[128] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_DEBUG_INFO};
  void *values[] = {log, (void *)sizeof log, (void *)1}, *cubin;
  CUlinkState link;
  CUlibrary library;
  CUmodule module;
  size_t size;
  int status;
  standin_start();
  if (!strcmp(way, "library")) {
    status = cuLibraryLoadData(&library, ptx, options, values, 2, NULL, NULL, 0);
  } else if (!strcmp(way, "module")) {
    status = cuModuleLoadDataEx(&module, ptx, 2, options, values);
  } else if (!strcmp(way, "bare")) {
    status = cuModuleLoadData(&module, ptx);
  } else {
    CHECK(cuLinkCreate_v2(2 + !strcmp(way, "link-debug"), options, values, &link));
    if (!strcmp(way, "file")) {
      FILE *file = fopen("input.ptx", "w");
      fputs(ptx, file), fclose(file);
      status = cuLinkAddFile_v2(link, CU_JIT_INPUT_PTX, "input.ptx", 0, NULL, NULL);
    } else {
      status = cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, ptx, strlen(ptx) + 1, "input", !strcmp(way, "own-debug"), options + 2, values + 2);
    }
    if (!status) status = cuLinkComplete(link, &cubin, &size);
    CHECK(cuLinkDestroy(link));
  }
  printf("status %d, log \"%s\"\n", status, log);
}
