/* host OPTION...: forks, as a pool of workers does, and runs the plugin ./compile, bound lazily. */
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int (*compile)(int, char **), status;
  if (fork()) return wait(&status) < 0 || status;
  *(void **)&compile = dlsym(dlopen("./compile", RTLD_LAZY | RTLD_LOCAL), "compile");
  return compile(argc - 1, argv + 1);
}
