//! Steps and phases, in made-up programs whose loops are known.

mod job;
mod loops;
mod marks;
mod models;
mod slow;
mod steady;
