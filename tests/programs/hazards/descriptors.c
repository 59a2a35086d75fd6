/* Closes every descriptor, opens files of its own under all the low numbers, and changes directory. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "standin.h"

int main(void) {
  standin_start();
  CUfunction work = standin_kernel("work");
  LAUNCH(work, 2000, NULL);
  usleep(600000);
  for (int descriptor = 0; descriptor < 1024; descriptor++) close(descriptor);
  for (int descriptor = 0; descriptor < 64; descriptor++)
    if (open("own", O_RDWR | O_CREAT, 0600) != descriptor) return 1;
  CHECK(mkdir("elsewhere", 0700) || chdir("elsewhere"));
  for (int i = 0; i < 9; i++) {
    LAUNCH(work, 2000, NULL);
    usleep(100000);
  }
  CHECK(cuCtxSynchronize());
}
