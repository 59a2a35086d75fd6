//! Reads, analyses and presents gpuprof profiles.
