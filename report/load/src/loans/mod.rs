//! A range whose thread waits while another thread launches lends itself to that work.
//!
//! Loans are found from one reading of a file, and a second reading then puts the work in its range.

mod bursts;
mod find;
mod graft;
mod waits;

pub use find::find;
pub use graft::Loans;
