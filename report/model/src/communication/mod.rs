//! Communication between ranks: which kernels it is, and what it costs.

mod mpi;
mod ranks;
mod table;
mod totals;

pub use mpi::in_mpi;
pub use ranks::{RankTime, Split, Unmatched};
pub use table::{classify, rule_fits};
pub use totals::{CollectiveKind, CollectiveTotal, Communication, Exposure};
