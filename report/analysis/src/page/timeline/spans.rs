//! Any number of spans in bounded memory. Past a budget, short neighbours are merged into blocks,
//! which keep the count and the time of each kind of member.

use std::collections::BTreeMap;

use gpuprof_terms::sum::add;

/// A span's own label, and that of all the spans that it may be summed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub own: u32,
    pub kind: u32,
}

/// One span, or one kind's part of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start_ns: u64,
    pub end_ns: u64,
    pub tag: Tag,
    /// A part's members, and zero for a span.
    pub count: u64,
    pub total_ns: u64,
}

impl Span {
    pub fn single(start_ns: u64, duration_ns: u64, tag: Tag) -> Self {
        let end_ns = start_ns.saturating_add(duration_ns);
        Self {
            start_ns,
            end_ns,
            tag,
            count: 0,
            total_ns: end_ns - start_ns,
        }
    }

    /// The cell that it starts in, and its kind unless it is too long to be merged.
    fn slot(&self, cell_bits: u32) -> (u64, Option<u32>) {
        let is_short = self.count > 0 || self.total_ns >> cell_bits == 0;
        (
            self.start_ns >> cell_bits,
            is_short.then_some(self.tag.kind),
        )
    }

    fn absorb(&mut self, other: &Self) {
        self.start_ns = self.start_ns.min(other.start_ns);
        self.end_ns = self.end_ns.max(other.end_ns);
        self.count = self.count.max(1) + other.count.max(1);
        add(&mut self.total_ns, other.total_ns);
    }
}

pub struct Lanes<K> {
    lanes: BTreeMap<K, Vec<Span>>,
    budget: usize,
    /// How many more may be held before the next merge.
    room: usize,
    /// Cells are a power of two wide, so that a block never has to be split.
    cell_bits: Option<u32>,
}

impl<K: Ord> Lanes<K> {
    pub fn new(budget: usize) -> Self {
        Self {
            lanes: BTreeMap::new(),
            budget,
            room: 2 * budget,
            cell_bits: None,
        }
    }

    pub fn push(&mut self, lane: K, span: Span) {
        self.lanes.entry(lane).or_default().push(span);
        self.room -= 1;
        if self.room == 0 {
            self.room = self.fit().max(self.budget);
        }
    }

    /// Each lane in time order, and the width of a cell if anything was merged.
    pub fn finish(mut self) -> (BTreeMap<K, Vec<Span>>, Option<u64>) {
        self.fit();
        for lane in self.lanes.values_mut() {
            if let Some(cell_bits) = self.cell_bits {
                make_blocks(lane, cell_bits);
            }
            lane.sort_by_key(|span| span.start_ns);
        }
        (self.lanes, self.cell_bits.map(|bits| 1 << bits))
    }

    /// Gives how many are held then: more than the budget only if there are that many lanes and kinds.
    fn fit(&mut self) -> usize {
        loop {
            let mut last_cell = 0;
            for (lane, bits) in self
                .lanes
                .values_mut()
                .filter_map(|lane| Some((lane, self.cell_bits?)))
            {
                lane.sort_by_key(|span| span.slot(bits));
                lane.dedup_by(|next, part| {
                    let merges = next.slot(bits) == part.slot(bits) && part.slot(bits).1.is_some();
                    if merges {
                        part.absorb(next);
                    }
                    merges
                });
                last_cell = lane
                    .iter()
                    .fold(last_cell, |last, span| last.max(span.end_ns >> bits));
            }
            let held = self.lanes.values().map(Vec::len).sum();
            self.cell_bits = match self.cell_bits {
                _ if held <= self.budget => return held,
                Some(_) if last_cell <= 1 => return held,
                Some(bits) => Some(bits + 1),
                None => Some(10),
            };
        }
    }
}

/// In a cell where anything was merged, all short spans become the parts of one block.
fn make_blocks(lane: &mut [Span], cell_bits: u32) {
    let cell = |span: &Span| span.slot(cell_bits).1.map(|_| span.start_ns >> cell_bits);
    for parts in lane.chunk_by_mut(|a, b| cell(a) == cell(b)) {
        if parts.iter().any(|part| part.count > 0) {
            let start_ns = parts
                .iter()
                .map(|part| part.start_ns)
                .fold(u64::MAX, u64::min);
            let end_ns = parts.iter().map(|part| part.end_ns).fold(0, u64::max);
            for part in parts {
                (part.start_ns, part.end_ns, part.count) = (start_ns, end_ns, part.count.max(1));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(start_ns: u64, duration_ns: u64, kind: u32) -> Span {
        Span::single(
            start_ns,
            duration_ns,
            Tag {
                own: kind + 100,
                kind,
            },
        )
    }

    #[test]
    fn within_the_budget_nothing_is_merged() {
        let mut lanes = Lanes::new(3);
        for start_ns in [20, 0, 10] {
            lanes.push((), span(start_ns, 5, 0));
        }
        let (lanes, cell_ns) = lanes.finish();
        assert_eq!(cell_ns, None);
        assert_eq!(lanes[&()], [0, 10, 20].map(|start_ns| span(start_ns, 5, 0)));
    }

    #[test]
    fn merging_keeps_long_spans_and_the_count_and_time_of_each_kind() {
        let mut lanes = Lanes::new(100);
        lanes.push(1, span(200_000_000, 50_000_000, 3));
        for index in 0..60_000 {
            let kind = index % 3;
            lanes.push(
                index % 2,
                span(index * 2_000, 500 * (kind + 1), kind as u32),
            );
            assert!(lanes.lanes.values().map(Vec::len).sum::<usize>() <= 200);
        }
        let (lanes, cell_ns) = lanes.finish();
        let spans: Vec<_> = lanes.values().flatten().collect();
        assert!((40..=100).contains(&spans.len()));
        for kind in 0..3 {
            let own = || spans.iter().filter(|span| span.tag.kind == kind);
            assert_eq!(own().map(|span| span.count).sum::<u64>(), 20_000);
            let time_ns: u64 = own().map(|span| span.total_ns).sum();
            assert_eq!(time_ns, 20_000 * 500 * u64::from(kind + 1));
        }
        assert_eq!(lanes[&1].last(), Some(&span(200_000_000, 50_000_000, 3)));
        for block in lanes[&0].chunks(3) {
            let (start_ns, end_ns) = (block[0].start_ns, block[0].end_ns);
            assert!(
                block
                    .iter()
                    .all(|part| (part.start_ns, part.end_ns) == (start_ns, end_ns))
            );
            assert!(end_ns - start_ns < 2 * cell_ns.unwrap());
        }
    }

    #[test]
    fn more_lanes_than_the_budget_keep_their_counts() {
        let mut lanes = Lanes::new(2);
        for index in 0..100 {
            lanes.push(index % 10, span(index, 1, 0));
        }
        let (lanes, _) = lanes.finish();
        assert!(
            lanes
                .values()
                .all(|lane| lane.len() == 1 && lane[0].count == 10)
        );
    }
}
