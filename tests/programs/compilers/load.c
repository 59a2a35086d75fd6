/* load file|data|fat|wrapped PATH [KERNEL]: loads the file in one of the ways that take no options,
 * and launches the kernel, by default `work`. Exits with the load's status. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin.h"

CUresult cuModuleLoad(CUmodule *, const char *path);
CUresult cuModuleLoadFatBinary(CUmodule *, const void *image);

static int load(CUmodule *module, const char *way, const char *path) {
  if (!strcmp(way, "file")) return cuModuleLoad(module, path);
  int file = open(path, O_RDONLY);
  const void *image = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  struct {
    int magic, version;
    const void *image, *name;
  } wrapper = {0x466243b1, 1, image, NULL};
  if (!strcmp(way, "data")) return cuModuleLoadData(module, image);
  return cuModuleLoadFatBinary(module, strcmp(way, "wrapped") ? image : &wrapper);
}

int main(int argc, char **argv) {
  CUmodule module;
  CUfunction work;
  standin_start();
  int status = load(&module, argv[1], argv[2]);
  if (status) return status;
  CHECK(cuModuleGetFunction(&work, module, argc > 3 ? argv[3] : "work"));
  LAUNCH(work, 2000, NULL);
  CHECK(cuCtxSynchronize());
}
