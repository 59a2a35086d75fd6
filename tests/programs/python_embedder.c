/* Starts CUDA, and only then loads Python: `python_embedder LIBPYTHON SCRIPT ARGUMENTS...` */
#include <dlfcn.h>

#include "standin.h"

int main(int count, char **arguments) {
  standin_start();
  LAUNCH(standin_kernel("before_python"), 1, NULL);
  void *python = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
  CHECK(!python);
  return ((int (*)(int, char **))dlsym(python, "Py_BytesMain"))(count - 1, arguments + 1);
}
