//! The driver API.

#[macro_use]
pub mod call;
pub mod catalog;
pub mod context;
pub mod device;
pub mod graph;
pub mod jit;
mod launch;
mod lookup;
mod memory;
pub mod module;
mod stream;
