/* Prints what the driver says, and falls back as a program without a GPU would. */
#include "standin.h"

int main(void) {
  int first = cuInit(0), again = cuInit(0), count = -1, counted = cuDeviceGetCount(&count);
  printf("%d %d %d %d\n", first, again, counted, count);
  return 7;
}
