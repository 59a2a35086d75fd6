//! Communication between ranks: what it costs, and who waits for whom.

mod rules;

pub use rules::apply as apply_rules;
