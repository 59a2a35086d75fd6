/* Leaves an unused context on the GPU while a child process, started after it, does the work. */
#include "standin.h"

int main(void) {
  standin_start();
  standin_kernel("unused");
  return system("./launches 5 2000") != 0;
}
