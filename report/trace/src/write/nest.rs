//! The spans that are open on one thread.

/// Times were whole microseconds until PyTorch 2.3, so a span may seem to outlast the one around it.
const ROUNDING_NS: i64 = 1_000;
/// Spans inside this many others are still recorded, but enclose nothing.
const DEEPEST: usize = 512;

/// They need not nest: an annotation begins in one Python call and ends in another.
pub struct Nest<T> {
    /// Each with its end, in the order in which they began.
    open: Vec<(i64, T)>,
}

impl<T> Default for Nest<T> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

impl<T: Copy> Nest<T> {
    /// Spans come by their start, the longer first.
    pub fn begin(&mut self, start_ns: i64, end_ns: i64, item: T) {
        while self.open.pop_if(|(ns, _)| *ns <= start_ns).is_some() {}
        if self.open.len() == DEEPEST {
            self.open.retain(|&(ns, _)| ns > start_ns);
        }
        if self.open.len() < DEEPEST {
            self.open.push((end_ns, item));
        }
    }

    /// The innermost that holds all of a span.
    pub fn around(&self, start_ns: i64, end_ns: i64) -> Option<T> {
        self.innermost(|ns| ns > start_ns && ns >= end_ns.saturating_sub(ROUNDING_NS))
    }

    /// The innermost in which a call begins. One that takes no time may be a span's last act.
    pub fn at(&self, start_ns: i64, end_ns: i64) -> Option<T> {
        self.innermost(|ns| ns > start_ns || ns >= end_ns)
    }

    fn innermost(&self, ends_well: impl Fn(i64) -> bool) -> Option<T> {
        let found = self.open.iter().rev().find(|(ns, _)| ends_well(*ns));
        found.map(|&(_, item)| item)
    }
}
