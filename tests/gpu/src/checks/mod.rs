//! The known answers, as checks on a report.

mod counts;
mod lines;
#[cfg(test)]
mod tests;
mod times;

pub use counts::*;
pub use lines::*;
pub use times::*;
