/* Another tool's preloaded library. Its dlsym is no tail call, so RTLD_NEXT counts from here, and
 * it says when the program goes through its _exit or its execvp. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

static volatile int depth;

static void *from_libc(const char *name) {
  static void *(*find)(void *, const char *);
  if (!find) *(void **)&find = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
  return name ? find(RTLD_NEXT, name) : *(void **)&find;
}

void *dlsym(void *handle, const char *name) {
  depth++;
  void *found = ((void *(*)(void *, const char *))from_libc(NULL))(handle, name);
  depth--;
  return found;
}

int execvp(const char *program, char *const words[]) {
  dprintf(1, "execvp\n");
  return ((int (*)(const char *, char *const[]))from_libc("execvp"))(program, words);
}

void _exit(int status) {
  dprintf(1, "_exit\n");
  for (;;) ((void (*)(int))from_libc("_exit"))(status);
}
