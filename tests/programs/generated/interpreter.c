/* interpreter WORD...: runs a generated program. A step is a name, its numbers, and its blocks, each
 * between `{` and `}`. Only a process's first thread prints, so that the output is always the same.
 *
 * The file `made` gets two counts of the kernels launched inside capture windows, by all processes:
 * those whose call has begun, and those whose call has returned. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standin.h"

typedef struct {
  CUcontext context;
  CUfunction kernel;
  CUstream stream;
  CUgraphExec graph;
  int nodes, is_quiet;
  char **words;
} Thread;

static _Thread_local Thread self;
static Thread at_exit;
static _Atomic long *made;
static atomic_int in_window, handled;
/* No program may fork while another of its threads is in dlopen. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

static void run(char **words);

static void say(const char *what, long number) {
  char line[64];
  if (!self.is_quiet) CHECK(write(1, line, snprintf(line, sizeof line, "%s %ld\n", what, number)) < 0);
}

static void launch(int count, int blocks) {
  for (; count--; made[1] += in_window) {
    made[0] += in_window;
    LAUNCH(self.kernel, blocks, self.stream);
  }
}

void launch_from_plugin(void) {
  if (self.context) launch(1, 1);
}

static void capture(int nodes) {
  CUgraph graph;
  CHECK(cuStreamBeginCapture_v2(self.stream, 1));
  for (int node = 0; node < nodes; node++) LAUNCH(self.kernel, 2, self.stream);
  CHECK(cuStreamEndCapture(self.stream, &graph));
  if (self.graph) CHECK(cuGraphExecDestroy(self.graph));
  CHECK(cuGraphInstantiateWithFlags(&self.graph, graph, 0));
  CHECK(cuGraphDestroy(graph));
  self.nodes = nodes;
}

static void replay(int count) {
  for (; self.graph && count--; made[1] += in_window * self.nodes) {
    made[0] += in_window * self.nodes;
    CHECK(cuGraphLaunch(self.graph, self.stream));
  }
}

static void create_context(int device) {
  CHECK(cuCtxCreate_v2(&self.context, 0, device));
  CHECK(cuStreamCreate(&self.stream, 1));
  self.kernel = standin_kernel("work"), self.graph = NULL;
}

static void in_context(int device, char **words) {
  Thread outer = self;
  create_context(device);
  run(words);
  CHECK(cuCtxDestroy_v2(self.context));
  self = outer;
}

static void take_over(Thread *parent) {
  self = (Thread){.context = parent->context, .kernel = parent->kernel, .is_quiet = 1, .words = parent->words};
  if (!self.context) return;
  CHECK(cuCtxSetCurrent(self.context));
  CHECK(cuStreamCreate(&self.stream, 1));
}

static void *thread_main(void *parent) {
  take_over(parent);
  free(parent);
  run(self.words);
  return NULL;
}

static pthread_t start_thread(int kibibytes, char **words) {
  pthread_t thread;
  pthread_attr_t stack;
  Thread *parent = malloc(sizeof self);
  *parent = self, parent->words = words;
  pthread_attr_init(&stack);
  pthread_attr_setstacksize(&stack, kibibytes << 10);
  CHECK(pthread_create(&thread, &stack, thread_main, parent));
  return thread;
}

static void join(pthread_t thread) {
  void *result;
  CHECK(pthread_join(thread, &result));
  say("joined", (long)result);
}

static void reap(pid_t child) {
  int status;
  while (waitpid(child, &status, 0) < 0) continue;
  say("child", status);
}

static char **after_block(char **words) {
  for (int depth = 1; depth; words++) depth += (**words == '{') - (**words == '}');
  return words;
}

/* The block as a command line. */
static char **command(char **words) {
  size_t count = after_block(words) - words - 1;
  char **copy = calloc(count + 2, sizeof *copy);
  copy[0] = program_invocation_name;
  memcpy(copy + 1, words, count * sizeof *copy);
  return copy;
}

static void fork_and_run(char **words) {
  pthread_mutex_lock(&loading);
  pid_t child = fork();
  pthread_mutex_unlock(&loading);
  if (child) return reap(child);
  CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL));
  self.context = at_exit.context = NULL;
  run(words);
  exit(0);
}

static void vfork_and_exit(void) {
  pid_t child = vfork();
  if (!child) _exit(3);
  reap(child);
}

static void use_plugin(void) {
  pthread_mutex_lock(&loading);
  void *plugin = dlopen("../plugin", RTLD_NOW);
  ((void (*)(void))dlsym(plugin, "in_plugin"))();
  say("closed", dlclose(plugin));
  pthread_mutex_unlock(&loading);
}

static void count_signal(int) { handled++; }
static void ignore_signal(int) {}
static void exit_in_handler(int) { exit(21); }

/* Handles a signal itself, for a moment. */
static void handle(int number) {
  struct sigaction own = {.sa_handler = count_signal}, before;
  sigaction(number, &own, &before);
  raise(number);
  sigaction(number, &before, NULL);
  say("handled", handled);
}

static void set_timer(int microseconds) {
  signal(SIGALRM, ignore_signal);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void launch_at_exit(void) {
  if (!at_exit.context) return;
  take_over(&at_exit);
  launch(3, 1);
}

static void exec(char **words) {
  set_timer(0);
  CHECK(execv(program_invocation_name, command(words)));
}

#define STEP(name) else if (!strcmp(step, name))

static void run(char **words) {
  while (*words && **words != '}') {
    const char *step = *words++;
    int numbers[2] = {0}, count = 0;
    char **blocks[2] = {0};
    pid_t child;
    while (*words && **words >= '0' && **words <= '9') numbers[count++] = atoi(*words++);
    for (count = 0; *words && **words == '{'; words = after_block(words + 1)) blocks[count++] = words + 1;
    int n = numbers[0];

    if (!strcmp(step, "start")) { CHECK(cuInit(0)); create_context(n); }
    STEP("launch") launch(n, numbers[1]);
    STEP("capture") capture(n);
    STEP("replay") replay(n);
    STEP("sync") CHECK(cuStreamSynchronize(self.stream));
    STEP("module") self.kernel = standin_kernel(n ? "other" : "work");
    STEP("context") in_context(n, blocks[0]);
    STEP("open-window") { CHECK(cuProfilerStart()); in_window = 1; }
    STEP("close-window") { in_window = 0; CHECK(cuProfilerStop()); }
    STEP("sleep") usleep(n * 1000);
    STEP("beside") { pthread_t thread = start_thread(n, blocks[0]); run(blocks[1]); join(thread); }
    STEP("leave") start_thread(n, blocks[0]);
    STEP("forever") for (;; usleep(500)) run(blocks[0]);
    STEP("cancel") pthread_cancel(pthread_self());
    STEP("test-cancel") pthread_testcancel();
    STEP("fork") fork_and_run(blocks[0]);
    STEP("vfork") vfork_and_exit();
    STEP("spawn") { CHECK(posix_spawn(&child, program_invocation_name, NULL, NULL, command(blocks[0]), environ)); reap(child); }
    STEP("bad-exec") say("exec", execl("./missing", "missing", NULL));
    STEP("plugin") use_plugin();
    STEP("dlsym") say("found", dlsym(RTLD_DEFAULT, "cuInit") != NULL);
    STEP("handle") handle(n);
    STEP("timer") set_timer(n);
    STEP("at-exit") { at_exit = self; atexit(launch_at_exit); }
    STEP("exit") exit(n);
    STEP("_exit") _exit(n);
    STEP("quick_exit") quick_exit(n);
    STEP("exit_group") syscall(SYS_exit_group, n);
    STEP("pthread_exit") pthread_exit(NULL);
    STEP("exit-in-handler") { signal(SIGUSR2, exit_in_handler); raise(SIGUSR2); }
    STEP("raise") raise(n);
    STEP("kill") for (kill(getpid(), n);;) pause();
    STEP("exec") exec(blocks[0]);
    else CHECK(dprintf(2, "no step %s\n", step));
  }
}

int main(int, char **argv) {
  int file = open("made", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  CHECK(ftruncate(file, 2 * sizeof *made));
  made = mmap(NULL, 2 * sizeof *made, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  in_window = !getenv("WINDOWED");
  /* A shell may have left some ignored, and a hang must not outlive its test. */
  signal(SIGINT, SIG_DFL), signal(SIGHUP, SIG_DFL);
  CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) || prctl(PR_SET_PDEATHSIG, SIGKILL));
  run(argv + 1);
  printf("returned\n");
}
