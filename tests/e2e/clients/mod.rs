//! Real CUDA clients on the stand-in, and programs on NVIDIA's real driver.

mod by_hand;
mod python;
mod real_driver;
