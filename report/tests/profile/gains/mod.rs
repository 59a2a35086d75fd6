//! Categories, floors, gains, cuts and comparisons, on made-up loops.

mod cuts;
mod diff_steps;
mod floors;
mod loops;
