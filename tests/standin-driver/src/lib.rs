//! A stand-in for `libcuda.so.1` and libcupti, described in `docs/standin.md`.
//!
//! This library is the driver. It also exports each CUPTI function as `standin_NAME`, and the thin
//! libcupti that `../build` generates forwards there, so that both share one state. The C layouts
//! are declared apart from `cupti-sys` on purpose: a mistake on one side then fails a test.

#![allow(non_snake_case, reason = "the exported names are NVIDIA's")]

mod caller;
mod catalog;
mod clock;
mod cubin;
mod cupti;
mod driver;
mod ffi;
mod gpu;
mod handles;
mod hardware;
mod ids;
mod jit;
mod meter;
mod overlap;
mod process;
mod replay;
mod sampler;
mod settings;
mod tape;
mod work;
