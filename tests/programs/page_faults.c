/* Spends its time in one function, and makes its 4,000 page faults in another. */
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 4000 };

__attribute__((noinline)) void spin(void) {
  while (clock() < CLOCKS_PER_SEC / 5)
    for (volatile int step = 0; step < 100000; step++) {}
}

__attribute__((noinline)) void touch_pages(void) {
  size_t page = (size_t)getpagesize();
  volatile char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < PAGES; at++) memory[at * page] = 1;
}

int main(void) {
  spin();
  touch_pages();
  return 0;
}
