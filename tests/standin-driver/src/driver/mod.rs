//! The driver API.

#[macro_use]
pub mod call;
pub mod context;
pub mod device;
pub mod graph;
pub mod jit;
mod launch;
pub mod lookup;
mod memory;
pub mod module;
mod stream;
