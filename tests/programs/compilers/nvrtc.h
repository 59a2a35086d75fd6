/* The calls of NVRTC and nvJitLink that the tests make. With -DOPENED they are found with dlsym,
 * in the library that $COMPILER names. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int nvrtcCreateProgram(void **, const char *source, const char *name, int, const char **headers, const char **names);
int nvrtcCompileProgram(void *, int count, char **options);
int nvrtcDestroyProgram(void **);
int nvrtcGetCUBINSize(void *, size_t *);
int nvrtcGetCUBIN(void *, char *);
int nvrtcGetPTXSize(void *, size_t *);
int nvrtcGetPTX(void *, char *);
int nvrtcGetProgramLogSize(void *, size_t *);
int nvrtcGetProgramLog(void *, char *);

int __nvJitLinkCreate_13_0(void **, unsigned count, char **options);
int __nvJitLinkAddFile_13_0(void *, int type, const char *path);
int __nvJitLinkComplete_13_0(void *);
int __nvJitLinkGetLinkedCubinSize_13_0(void *, size_t *);
int __nvJitLinkGetLinkedCubin_13_0(void *, char *);

#ifdef OPENED
#define CALL(name) (__extension__(__typeof__(&name)) dlsym(dlopen(getenv("COMPILER"), RTLD_NOW), #name))
#else
#define CALL(name) name
#endif

/* Sets `bytes` to the size of an output, and is that output. */
#define OUTPUT(get_size, get, owner, bytes) \
  __extension__({                           \
    CALL(get_size)(owner, &(bytes));        \
    char *output = calloc((bytes) + 1, 1);  \
    CALL(get)(owner, output);               \
    output;                                 \
  })

static inline int save(const char *path, const char *data, size_t bytes) {
  FILE *file = fopen(path, "w");
  return !file || fwrite(data, 1, bytes, file) != bytes || fclose(file);
}
