//! The library that gpuprof loads into a program.
