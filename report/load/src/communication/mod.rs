//! Communication between ranks: what it costs, and who waits for whom.

mod classes;
mod declared;
mod exchange;
mod exposed;
mod holes;
mod host;
mod matching;
mod measure;
mod read;
mod rules;
mod split;
mod subjects;

pub use measure::measure;
pub use rules::apply as apply_rules;
