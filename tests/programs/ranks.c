/* An MPI program: each rank launches `work` 50 times, rank 2 for twice as long, and all meet at a barrier. */
#include <mpi.h>

#include "standin.h"

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  standin_start();
  CUfunction work = standin_kernel("work");
  for (int i = 0; i < 50; i++) LAUNCH(work, rank == 2 ? 4000 : 2000, NULL);
  CHECK(cuCtxSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
