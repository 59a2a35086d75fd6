/* loader_locks listing|forking: uses dlsym where dl_iterate_phdr in its place would hang. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t inside, looked_up;
static void *library;

/* As a callback in Python waits for the GIL. */
static int wait_for_main(struct dl_phdr_info *, size_t, void *) {
  sem_post(&inside);
  while (sem_wait(&looked_up)) continue;
  return 1;
}

static void *list(void *) { return dl_iterate_phdr(wait_for_main, NULL), NULL; }

static void *look_up(void *) {
  while (dlsym(RTLD_DEFAULT, "printf")) continue;
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t other;
  int failures = 0;
  alarm(120);
  if (!strcmp(argv[argc - 1], "listing")) {
    /* It is new at the dlsym, and has a function to redirect. */
    library = dlopen("libcupti.so.13", RTLD_NOW);
    pthread_create(&other, NULL, list, NULL);
    while (sem_wait(&inside)) continue;
    failures += !dlsym(library, "cuptiSubscribe");
    sem_post(&looked_up);
    pthread_join(other, NULL);
  } else {
    pthread_create(&other, NULL, look_up, NULL);
    for (int status, left = 100; left-- && !failures; failures += status != 0) {
      if (!fork()) alarm(60), _exit(!dlsym(dlopen("libresolv.so.2", RTLD_LAZY), "ns_get16"));
      wait(&status);
    }
  }
  dprintf(1, "%d failures\n", failures);
  _exit(0);
}
