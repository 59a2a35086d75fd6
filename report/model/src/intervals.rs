//! Sets of moments.

use std::ops::Range;

/// Rising stretches of time that are not empty and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Intervals(Vec<Range<u64>>);

impl FromIterator<Range<u64>> for Intervals {
    fn from_iter<I: IntoIterator<Item = Range<u64>>>(spans: I) -> Self {
        let mut spans: Vec<_> = spans.into_iter().filter(|span| !span.is_empty()).collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(spans)
    }
}

impl From<Range<u64>> for Intervals {
    fn from(span: Range<u64>) -> Self {
        Self::from_iter([span])
    }
}

impl Intervals {
    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().cloned()
    }

    pub fn total_ns(&self) -> u64 {
        self.iter().map(|span| span.end - span.start).sum()
    }

    /// From the first moment to the last.
    pub fn extent(&self) -> Option<Range<u64>> {
        Some(self.0.first()?.start..self.0.last()?.end)
    }

    pub fn contains(&self, time_ns: u64) -> bool {
        self.within(time_ns..time_ns.saturating_add(1))
            .next()
            .is_some()
    }

    /// The parts of `span` that are in the set.
    #[inline]
    pub fn within(&self, span: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let first = self.0.partition_point(|own| own.end <= span.start);
        self.0[first..]
            .iter()
            .map(move |own| own.start.max(span.start)..own.end.min(span.end))
            .take_while(|part| !part.is_empty())
    }

    #[inline]
    pub fn total_within_ns(&self, span: Range<u64>) -> u64 {
        self.within(span).map(|part| part.end - part.start).sum()
    }

    /// The position of the last stretch that has begun by `time_ns`.
    pub fn last_begun(&self, time_ns: u64) -> Option<usize> {
        let begun = self.0.partition_point(|own| own.start <= time_ns);
        begun.checked_sub(1)
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.iter().flat_map(|span| other.within(span)).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for span in self.iter() {
            other.split(span, |part, inside| left.extend((!inside).then_some(part)));
        }
        Self(left)
    }

    /// With the gaps shorter than `gap_ns` filled in.
    pub fn bridged(&self, gap_ns: u64) -> Self {
        let gaps = self.0.windows(2).map(|pair| pair[0].end..pair[1].start);
        let short = gaps.filter(|gap| gap.end - gap.start < gap_ns);
        self.iter().chain(short).collect()
    }

    /// Cuts `span` at the set's edges, and tells for each part whether it is in the set.
    #[inline]
    pub fn split(&self, span: Range<u64>, mut visit: impl FnMut(Range<u64>, bool)) {
        let mut at = span.start;
        for inside in self.within(span.clone()) {
            if at < inside.start {
                visit(at..inside.start, false);
            }
            at = inside.end;
            visit(inside, true);
        }
        if at < span.end {
            visit(at..span.end, false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_merge_and_splits_cover_the_span() {
        let set: Intervals = [20..30, 0..5, 3..10, 10..12, 40..40].into_iter().collect();
        assert_eq!((set.total_ns(), set.extent()), (22, Some(0..30)));
        let mut parts = Vec::new();
        set.split(8..35, |part, inside| parts.push((part, inside)));
        assert_eq!(
            parts,
            [
                (8..12, true),
                (12..20, false),
                (20..30, true),
                (30..35, false)
            ]
        );
        assert!(set.contains(20) && !set.contains(30));
    }
}
