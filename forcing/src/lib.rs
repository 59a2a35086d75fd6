//! Forces line info onto GPU code that a program compiles as it runs.
//!
//! [`driver`] changes the arguments of the driver's loads and links, and [`compilers`] those of
//! NVRTC, nvJitLink and JAX's `ptxas`. The caller owns all state, and every C entry point.

pub mod compilers;
pub mod driver;
