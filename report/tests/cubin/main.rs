//! The cubin reader against recordings, NVIDIA's tools and damaged input.

mod damaged;
mod listing;
mod nvdisasm_lines;
mod recorded_lines;
mod recording;
mod toolkit;
