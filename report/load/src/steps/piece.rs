//! A stretch of launches that may be a step.

use super::cuts::Span;

pub struct Piece {
    pub launches: Span,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// A turn of the loop with this number.
    Turn(u32),
    /// The span of a range, with the number in its name and that of its name without it.
    Mark { number: Option<u32>, name: u8 },
    /// What lies between loops or turns. It is a step only if there are others like it.
    Rest,
}
