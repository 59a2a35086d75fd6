// C = A x B. Each block makes one square of C, from squares of A and B held in shared memory.
constexpr int SIDE = 32;

extern "C" __global__ void matrix_mul(const float *a, const float *b, float *c, int inner,
                                      int columns) {
  __shared__ float a_square[SIDE][SIDE];
  __shared__ float b_square[SIDE][SIDE];
  const int x = threadIdx.x, y = threadIdx.y;
  const float *a_next = a + (blockIdx.y * SIDE + y) * inner + x;
  const float *b_next = b + y * columns + blockIdx.x * SIDE + x;

  float dot = 0.0f;
  for (int left = inner; left > 0; left -= SIDE) {
    a_square[y][x] = *a_next;
    b_square[y][x] = *b_next;
    a_next += SIDE;
    b_next += SIDE * columns;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < SIDE; ++i)
      dot += a_square[y][i] * b_square[i][x];
    __syncthreads();
  }
  c[(blockIdx.y * SIDE + y) * columns + blockIdx.x * SIDE + x] = dot;
}
