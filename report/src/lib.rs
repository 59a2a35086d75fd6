//! Reads, analyses and presents gpuprof profiles.

pub mod cubin;
