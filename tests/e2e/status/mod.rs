//! `gpuprof status`, and what a signal or a sticky error leaves behind.

mod failures;
mod job;
mod ranks;
mod signals;
mod stuck;
