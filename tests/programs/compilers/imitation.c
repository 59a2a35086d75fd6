/* -DLIBRARY: an imitation of NVRTC that prints its last option.
 * Otherwise, `imitation WAY`: loads it in some way and compiles, twice over, unloading it in between. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef LIBRARY
int nvrtcCompileProgram(void *, int count, const char **options) { return puts(options[count - 1]) < 0; }

#else
int main(int argc, char **argv) {
  const char *way = argv[argc - 1], *name = "nvrtcCompileProgram", *options[] = {"-own"};
  for (int round = 0; round < 2; round++) {
    int (*compile)(void *, int, const char **);
    void *library = dlopen("./librenamed.so", RTLD_LAZY);
    *(void **)&compile = dlsym(library, name);
    if (!strcmp(way, "dlvsym")) *(void **)&compile = dlvsym(library, name, "librenamed.so");
    if (compile(NULL, 1, options) || dlclose(library)) return 1;
  }
}
#endif
