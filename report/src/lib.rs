//! Reads, analyses and presents gpuprof profiles.

pub mod cubin;

pub mod resolve;
