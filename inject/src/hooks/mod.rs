//! Stands in for a few functions of the compilers' and of CUPTI's, wherever the program loads them.

mod compilers;
mod dlsym;
mod host;
mod pytorch;
mod rival;

pub use dlsym::{review_objects, start};
