//! Communication between ranks: which kernels it is, and what it costs.

mod table;
mod totals;

pub use table::{classify, rule_fits};
pub use totals::{CollectiveKind, CollectiveTotal, Communication, Exposure};
