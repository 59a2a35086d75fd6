//! GPU time by PyTorch operator and shape, with the speed that the shapes imply.

mod attention;
mod call;
mod convolution;
mod cost;
mod coverage;
mod elementwise;
mod frames;
mod gemm;
mod launched;
mod peaks;
mod precision;
mod rows;
mod sums;
mod tree;

pub use rows::section;
