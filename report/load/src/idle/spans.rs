//! Compact lists of timed items. Idle blame keeps every operation and call of a host in memory.

use std::ops::Range;

/// A duration from here up is a position in [`Spans::long_ns`].
const LONG: u32 = 1 << 31;
/// The work of several streams comes out of order by about this many calls, which are still in the cache.
const NEAR: usize = 512;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Packed<T: Copy> {
    start_ns: u64,
    duration: u32,
    item: T,
}

pub struct Spans<T: Copy> {
    packed: Vec<Packed<T>>,
    long_ns: Vec<u64>,
}

impl<T: Copy> Default for Spans<T> {
    fn default() -> Self {
        Self {
            packed: Vec::new(),
            long_ns: Vec::new(),
        }
    }
}

impl<T: Copy> Spans<T> {
    #[inline]
    pub fn push(&mut self, start_ns: u64, duration_ns: u64, item: T) {
        let duration = if duration_ns < LONG.into() {
            duration_ns as u32
        } else {
            self.long_ns.push(duration_ns);
            LONG | (self.long_ns.len() - 1) as u32
        };
        self.packed.push(Packed {
            start_ns,
            duration,
            item,
        });
    }

    pub fn len(&self) -> usize {
        self.packed.len()
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty()
    }

    /// By start, in place.
    pub fn sort(&mut self) {
        self.packed.sort_unstable_by_key(|span| span.start_ns);
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<(Range<u64>, T)> {
        let Packed {
            start_ns,
            duration,
            item,
        } = *self.packed.get(index)?;
        let duration_ns = if duration < LONG {
            duration.into()
        } else {
            self.long_ns[(duration - LONG) as usize]
        };
        Some((start_ns..start_ns.saturating_add(duration_ns), item))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<u64>, T)> {
        (0..).map_while(|index| self.get(index))
    }

    /// The position of the first that starts at `time_ns` or later.
    pub fn first_from(&self, time_ns: u64) -> usize {
        self.packed.partition_point(|span| span.start_ns < time_ns)
    }

    /// They must be sorted.
    #[inline]
    pub fn begun_in(&self, span: Range<u64>) -> impl Iterator<Item = (Range<u64>, T)> {
        let first = self.first_from(span.start);
        (first..).map_while(move |index| self.get(index).filter(|(own, _)| own.start < span.end))
    }

    /// The position of the item whose key is `wanted`, for keys that rise. It is quick when that is
    /// at or just after `hint`.
    #[inline]
    pub fn find(&self, hint: usize, wanted: u32, key: impl Fn(T) -> u32) -> Option<usize> {
        let is_at = |&index: &usize| {
            self.packed
                .get(index)
                .is_some_and(|span| key(span.item) == wanted)
        };
        (hint..hint + 4).find(is_at).or_else(|| {
            let near = hint.saturating_sub(NEAR)..(hint + NEAR).min(self.len());
            let search = |part: Range<usize>| {
                let before = self
                    .packed
                    .get(part.clone())?
                    .partition_point(|span| key(span.item) < wanted);
                Some(part.start + before).filter(is_at)
            };
            search(near).or_else(|| search(0..self.len()))
        })
    }
}
