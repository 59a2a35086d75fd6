__global__ void set_one(int *value) { *value = 1; }
