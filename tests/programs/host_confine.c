/* Runs a command as a container would: `host_confine no-perf|no-peeking|no-privilege|no-memlock COMMAND...` */
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static int deny(unsigned call) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int lock_no_memory(void) {
  /* Only root has the capability that lifts the limit, and only root can drop it. */
  prctl(PR_CAPBSET_DROP, CAP_IPC_LOCK, 0, 0, 0);
  return setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0});
}

static int drop_capabilities(void) {
  for (int capability = 0; !prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);) capability++;
  return 0;
}

int main(int count, char **arguments) {
  if (count < 3) return 2;
  int failed = !strcmp(arguments[1], "no-perf")        ? deny(SYS_perf_event_open)
               : !strcmp(arguments[1], "no-peeking")   ? deny(SYS_process_vm_readv)
               : !strcmp(arguments[1], "no-privilege") ? drop_capabilities()
                                                       : lock_no_memory();
  if (!failed) execvp(arguments[2], arguments + 2);
  perror("host_confine");
  return 1;
}
