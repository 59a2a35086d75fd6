//! Loops and phases in a string of symbols. Nothing here knows the profile.

mod anchors;
mod bag;
mod balance;
mod belief;
mod choice;
mod cuts;
mod hints;
mod infer;
mod kinds;
mod levels;
mod piece;
mod rhythm;
mod rotation;
mod samples;
mod sequence;
mod turn;

pub use choice::phases;
pub use hints::Hints;
pub use infer::{MOST_PIECES, pieces};
pub use piece::{Piece, Source, narrow, wide};
pub use sequence::{Sequence, Symbol, Token};
