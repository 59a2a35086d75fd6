/* An MPI program whose rank 1 sleeps in pack_halo in every step, while the other waits in an all-reduce. */
#include <mpi.h>
#include <unistd.h>

#include "standin.h"

static void pack_halo(void) { usleep(100000); }

int main(int argc, char **argv) {
  int rank, sum;
  CUcontext context;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  CHECK(cuInit(0));
  CHECK(cuCtxCreate_v2(&context, 0, rank));
  CUfunction stencil = standin_kernel("stencil");
  for (int step = 0; step < 20; step++) {
    LAUNCH(stencil, 2000, NULL);
    CHECK(cuCtxSynchronize());
    if (rank == 1) pack_halo();
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
