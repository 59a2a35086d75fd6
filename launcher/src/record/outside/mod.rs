//! Samples the program from outside until CUDA starts in it, or to its end. It never attaches with
//! ptrace, and the program runs no code for it.

mod chapter;
mod file;
mod follower;
mod setting;
mod spans;

pub use follower::Follower;
