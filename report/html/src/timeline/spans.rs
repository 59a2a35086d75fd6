//! Any number of spans in bounded memory: past a budget, short neighbours are merged into blocks.

use gpuprof_terms::sum::add;

/// One span, or a block of merged ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<L> {
    pub start_ns: u64,
    pub end_ns: u64,
    /// For a block, that of its longest member.
    pub label: L,
    pub count: u64,
    /// The sum of the members' durations.
    pub total_ns: u64,
    longest_ns: u64,
}

impl<L: Copy> Span<L> {
    pub fn single(start_ns: u64, duration_ns: u64, label: L) -> Self {
        let end_ns = start_ns.saturating_add(duration_ns);
        Self {
            start_ns,
            end_ns,
            label,
            count: 1,
            total_ns: duration_ns,
            longest_ns: duration_ns,
        }
    }

    fn absorb(&mut self, other: &Self) {
        self.end_ns = self.end_ns.max(other.end_ns);
        add(&mut self.count, other.count);
        add(&mut self.total_ns, other.total_ns);
        if other.longest_ns > self.longest_ns {
            (self.label, self.longest_ns) = (other.label, other.longest_ns);
        }
    }
}

pub struct Lanes<L> {
    lanes: Vec<Vec<Span<L>>>,
    held: usize,
    budget: usize,
    /// Spans shorter than this are merged when they start in the same cell of this width. It is a
    /// power of two, so that a block never has to be split.
    cell_ns: Option<u64>,
}

impl<L: Copy> Lanes<L> {
    pub fn new(budget: usize) -> Self {
        Self {
            lanes: Vec::new(),
            held: 0,
            budget,
            cell_ns: None,
        }
    }

    pub fn push(&mut self, lane: usize, start_ns: u64, duration_ns: u64, label: L) {
        if lane >= self.lanes.len() {
            self.lanes.resize_with(lane + 1, Vec::new);
        }
        self.lanes[lane].push(Span::single(start_ns, duration_ns, label));
        self.held += 1;
        if self.held >= 2 * self.budget.max(self.lanes.len()) {
            self.fit();
        }
    }

    /// Each lane in time order, and the width of a cell if anything was merged.
    pub fn finish(mut self) -> (Vec<Vec<Span<L>>>, Option<u64>) {
        self.fit();
        (self.lanes, self.cell_ns)
    }

    fn fit(&mut self) {
        self.lanes
            .iter_mut()
            .for_each(|lane| lane.sort_by_key(|span| span.start_ns));
        if let Some(cell_ns) = self.cell_ns {
            self.merge(cell_ns);
        }
        while self.held > self.budget {
            let Some(wider_ns) = self.cell_ns.map_or(Some(1024), |ns| ns.checked_mul(2)) else {
                return;
            };
            self.cell_ns = Some(wider_ns);
            self.merge(wider_ns);
        }
    }

    fn merge(&mut self, cell_ns: u64) {
        for lane in &mut self.lanes {
            lane.dedup_by(|next, block| {
                let merges = next.start_ns / cell_ns == block.start_ns / cell_ns
                    && next.longest_ns.max(block.longest_ns) < cell_ns;
                if merges {
                    block.absorb(next);
                }
                merges
            });
        }
        self.held = self.lanes.iter().map(Vec::len).sum();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn within_the_budget_nothing_is_merged() {
        let mut lanes = Lanes::new(3);
        for start_ns in [20, 0, 10] {
            lanes.push(0, start_ns, 5, start_ns);
        }
        let (lanes, cell_ns) = lanes.finish();
        assert_eq!(cell_ns, None);
        assert_eq!(
            lanes[0].iter().map(|span| span.label).collect::<Vec<_>>(),
            [0, 10, 20]
        );
    }

    #[test]
    fn merging_keeps_counts_times_and_long_spans() {
        let mut lanes = Lanes::new(100);
        lanes.push(1, 200_000_000, 50_000_000, "long");
        for index in 0..50_000 {
            let (duration_ns, label) = if index == 777 {
                (1_900, "longest")
            } else {
                (1_000, "short")
            };
            lanes.push(index as usize % 2, index * 2_000, duration_ns, label);
            assert!(lanes.held < 200);
        }
        let (lanes, cell_ns) = lanes.finish();
        let spans = lanes.concat();
        assert!((40..=100).contains(&spans.len()));
        assert_eq!(spans.iter().map(|span| span.count).sum::<u64>(), 50_001);
        assert_eq!(
            spans.iter().map(|span| span.total_ns).sum::<u64>(),
            100_000_900
        );
        assert_eq!(lanes[1][0].label, "longest");
        assert_eq!(
            lanes[1].last().map(|span| (span.label, span.count)),
            Some(("long", 1))
        );
        let mut blocks = spans.iter().filter(|span| span.count > 1);
        assert!(blocks.all(|block| block.end_ns - block.start_ns < 2 * cell_ns.unwrap()));
    }

    #[test]
    fn more_lanes_than_the_budget_keep_a_block_each() {
        let mut lanes = Lanes::new(2);
        for index in 0..100 {
            lanes.push(index % 10, index as u64, 1, ());
        }
        assert!(
            lanes
                .finish()
                .0
                .iter()
                .all(|lane| lane.len() == 1 && lane[0].count == 10)
        );
    }
}
