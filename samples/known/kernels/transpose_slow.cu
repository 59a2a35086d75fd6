// Transposes a square matrix. A block of 32 x 8 threads moves one tile of 32 x 32 values.
extern "C" __global__ void transpose(const float *from, float *to, int side) {
  __shared__ float tile[32][32];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8)
    tile[y][x] = from[(top + y) * side + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8)
    to[(left + y) * side + top + x] = tile[x][y];
}
