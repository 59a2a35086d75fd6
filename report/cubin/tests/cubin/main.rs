//! The cubin reader against recordings, NVIDIA's tools and damaged input.

mod compiled_causes;
mod damaged;
mod listing;
mod nvdisasm_code;
mod nvdisasm_lines;
mod nvdisasm_pipes;
mod recorded_causes;
mod recorded_lines;
mod recording;
mod toolkit;
