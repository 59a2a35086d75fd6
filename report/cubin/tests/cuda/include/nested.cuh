// Three levels of inlining, in a file and a folder of their own.
#pragma once

template <typename T> __device__ __forceinline__ T innermost(const T *from, int index) {
  return from[index * 7];  // load: innermost
}

template <typename T> __device__ __forceinline__ T middle(const T *from, int index) {
  T first = innermost(from, index);
  return first * innermost(from, index + 99);
}

template <typename T> __device__ __forceinline__ T outer(const T *from, int rounds) {
  T sum = 0;
  for (int round = 0; round < rounds; round++)
    sum += middle(from, round + threadIdx.x);
  return sum;
}
