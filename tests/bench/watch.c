/* Counts allocations and system calls made with the library $WATCHED_LIBRARY on the stack, so that the
 * stand-in's own are left out. The allocator is interposed, and the kernel turns each system call of a
 * watched thread into a signal (Linux 5.11, x86-64). A wait for a lock is a futex wait, or a yield. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "watch.h"

enum { MOST_FRAMES = 128, RESTORER_BYTES = 16 };

static const char *library;
static atomic_long allocations, lock_waits, system_calls;
static __thread volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

/* Call it with the selector at ALLOW. */
static int library_is_on_stack(void) {
  void *frames[MOST_FRAMES];
  Dl_info image;
  for (int left = backtrace(frames, MOST_FRAMES); left-- > 0;)
    if (dladdr(frames[left], &image) && strstr(image.dli_fname, library)) return 1;
  return 0;
}

static void count_allocation(void) {
  if (selector == SYSCALL_DISPATCH_FILTER_ALLOW) return;
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  allocations += library_is_on_stack();
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void *malloc(size_t size) { return count_allocation(), __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return count_allocation(), __libc_calloc(count, size); }
void *realloc(void *old, size_t size) { return count_allocation(), __libc_realloc(old, size); }
void *aligned_alloc(size_t alignment, size_t size) { return count_allocation(), __libc_memalign(alignment, size); }
int posix_memalign(void **out, size_t alignment, size_t size) { return (*out = aligned_alloc(alignment, size)) ? 0 : ENOMEM; }

/* Counts the call, and makes it on the thread's behalf. */
static void on_system_call(int signal, siginfo_t *info, void *context) {
  greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
  int saved_errno = errno, number = info->si_syscall, futex = (int)r[REG_RSI] & FUTEX_CMD_MASK;
  (void)signal;
  selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  if (library_is_on_stack()) {
    system_calls++;
    lock_waits += number == SYS_sched_yield || (number == SYS_futex && (futex == FUTEX_WAIT || futex == FUTEX_WAIT_BITSET));
  }
  long result = syscall(number, r[REG_RDI], r[REG_RSI], r[REG_RDX], r[REG_R10], r[REG_R8], r[REG_R9]);
  r[REG_RAX] = result == -1 ? -errno : result;
  errno = saved_errno;
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

void watch_this_thread(void) {
  struct sigaction action = {.sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO};
  library = getenv("WATCHED_LIBRARY");
  /* The first backtrace loads the unwinder. */
  if (library) library_is_on_stack();
  /* The handler's own return is a system call, made from the restorer. */
  if (!library || sigaction(SIGSYS, &action, NULL) || sigaction(SIGSYS, NULL, &action) ||
      prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer, RESTORER_BYTES, &selector)) {
    fputs("watching needs WATCHED_LIBRARY, and Linux 5.11 or newer\n", stderr);
    exit(2);
  }
  selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

void unwatch_this_thread(void) { selector = SYSCALL_DISPATCH_FILTER_ALLOW; }

void print_watched(void) {
  printf("\"allocations\": %ld, \"lock_waits\": %ld, \"system_calls\": %ld, ", (long)allocations, (long)lock_waits,
         (long)system_calls);
}
