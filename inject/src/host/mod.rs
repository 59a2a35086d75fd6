//! Wires host stacks, NVTX ranges and the launcher's early records to this process.

mod local;
mod state;

pub use state::Host;
