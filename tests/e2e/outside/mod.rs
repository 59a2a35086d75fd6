//! The launcher's samples and ranges of a program that has not started CUDA, and the hand-over.

mod ranges;
mod recorded;
mod samples;
