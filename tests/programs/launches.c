/* launches COUNT BLOCKS [STATUS]: launches `work`, waits, prints a line and exits with STATUS. */
#include "standin.h"

int main(int argc, char **argv) {
  standin_start();
  CUfunction work = standin_kernel("work");
  unsigned blocks = (unsigned)atoi(argv[2]);
  for (long left = atol(argv[1]); left > 0; left--) LAUNCH(work, blocks, NULL);
  CHECK(cuCtxSynchronize());
  puts("done");
  return argc > 3 ? atoi(argv[3]) : 0;
}
