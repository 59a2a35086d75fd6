//! The flame graphs: GPU time, host samples and idle time, each with every set of its options.

mod graphs;
mod labels;
mod tree;

pub use graphs::graphs;
