//! Who waits for whom, and how much communication is exposed.

mod exposed;
mod job;
mod matching;
mod mpi;
mod stragglers;
