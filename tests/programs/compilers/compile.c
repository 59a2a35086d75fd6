/* compile OPTION...: compiles $SOURCE with NVRTC into the file $OUT, and prints the status and the
 * log. As a shared library it is a plugin whose entry is `compile`. */
#include "nvrtc.h"

int compile(int count, char **options) {
  void *program;
  size_t bytes = 0;
  if (CALL(nvrtcCreateProgram)(&program, getenv("SOURCE"), NULL, 0, NULL, NULL)) return 1;
  int status = CALL(nvrtcCompileProgram)(program, count, options);
  printf("%d %s\n", status, OUTPUT(nvrtcGetProgramLogSize, nvrtcGetProgramLog, program, bytes));
  char *cubin = OUTPUT(nvrtcGetCUBINSize, nvrtcGetCUBIN, program, bytes);
  return save(getenv("OUT"), cubin, bytes) || CALL(nvrtcDestroyProgram)(&program);
}

int main(int argc, char **argv) { return compile(argc - 1, argv + 1); }
