//! The launches that are not known to have finished.

mod queue;
mod streams;
#[cfg(test)]
mod tests;

pub use streams::{Flight, Ticket};
