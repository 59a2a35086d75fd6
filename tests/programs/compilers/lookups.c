/* Lookups whose answers depend on who asks. One file, built four ways:
 *   -DSIBLING  a library that only its neighbour's $ORIGIN run path leads to
 *   -DASKER    that neighbour, which also needs a second copy of the sibling, as its "next"
 *   -DSHIM     another tool's preloaded dlsym
 *   otherwise  the program, which opens the asker privately */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#if defined SIBLING
const char *who(void) { return SIBLING; }

#elif defined ASKER
const char *who(void) { return "asker"; }

static void show(const char *how, void *found) {
  const char *(*function)(void), *error = dlerror();
  *(void **)&function = found;
  printf("%s: %s, %s\n", how, found ? function() : "nothing", error ? "error" : "no error");
}

void ask(void) {
  show("origin", dlsym(dlopen("libsibling.so", RTLD_NOW), "who"));
  show("next", dlsym(RTLD_NEXT, "who"));
  show("default", dlsym(RTLD_DEFAULT, "who"));
  show("nvrtc", dlsym(RTLD_DEFAULT, "nvrtcCompileProgram"));
  show("nvjitlink", dlsym(dlopen(NULL, RTLD_NOW), "__nvJitLinkCreate_13_0"));
  show("cupti", dlsym(RTLD_DEFAULT, "cuptiSubscribe"));
  show("shimmed", dlsym(RTLD_DEFAULT, "shimmed"));
}

#elif defined SHIM
static const char *shim(void) { return "shim"; }

void *dlsym(void *handle, const char *name) {
  void *(*real)(void *, const char *);
  *(void **)&real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  if (!strcmp(name, "shimmed")) return dlerror(), (void *)shim;
  return real(handle, name);
}

#else
extern int nvrtcCreateProgram(void) __attribute__((weak));

int main(void) {
  void (*ask)(void);
  *(void **)&ask = dlsym(dlopen("./private/libasker.so", RTLD_NOW | RTLD_LOCAL), "ask");
  ask();
  printf("weak: %s\n", nvrtcCreateProgram ? "found" : "nothing");
}
#endif
