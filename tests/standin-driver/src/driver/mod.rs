//! The driver API.

#[macro_use]
pub mod call;
mod allocation;
pub mod context;
pub mod device;
pub mod graph;
mod launch;
mod lookup;
mod memory;
pub mod module;
mod schedule;
mod scripted;
mod stream;
mod virtual_memory;
