//! A stretch of launches that may be a step.

use std::ops::Range;

/// Launches are counted in 32 bits where there may be one of these for each.
pub type Span = Range<u32>;

pub fn wide(span: &Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

pub fn narrow(span: Range<usize>) -> Span {
    span.start as u32..span.end as u32
}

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
