/* One thread keeps the loader's lock, and one the only lock of malloc, until the file `stop` appears. */
#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include "standin.h"

static pthread_mutex_t heap = PTHREAD_MUTEX_INITIALIZER;
static volatile int has_loader;

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), __libc_free(void *);
static void pass(void) { pthread_mutex_lock(&heap), pthread_mutex_unlock(&heap); }
void *malloc(size_t size) { return pass(), __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return pass(), __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return pass(), __libc_realloc(old, size); }
void free(void *old) { old ? pass(), __libc_free(old) : (void)0; }

static int in_loader(struct dl_phdr_info *info, size_t size, void *unused) {
  for (has_loader = 1; access("stop", F_OK);) usleep(20000);
  return info || size || unused;
}

static void *list_libraries(void *unused) { return dl_iterate_phdr(in_loader, NULL), unused; }

__attribute__((noinline)) static void in_malloc(void) {
  pthread_mutex_lock(&heap);
  while (access("stop", F_OK)) usleep(20000);
  pthread_mutex_unlock(&heap);
  puts("stopped");
}

int main(void) {
  pthread_t thread;
  standin_start();
  LAUNCH_FOR_EVER(standin_kernel("endless"), 1, NULL);
  /* gpuprof's threads have all begun once it has answered. */
  while (access("go", F_OK)) usleep(20000);
  pthread_create(&thread, NULL, list_libraries, NULL);
  while (!has_loader) usleep(1000);
  in_malloc();
  pthread_join(thread, NULL);
  return 3;
}
