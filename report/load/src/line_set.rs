//! A kernel's lines while they are collected.

use std::collections::BTreeMap;

use gpuprof_model::{Line, Origin, Place, Text};
use gpuprof_terms::order::Order;

/// Lines by their chain of places, innermost first.
#[derive(Default)]
pub struct LineSet {
    pub lines: Vec<Line>,
    positions: BTreeMap<Vec<Place>, usize>,
    origins: BTreeMap<Text, Origin>,
}

impl LineSet {
    pub fn position(&mut self, chain: Vec<Place>) -> Option<usize> {
        if let Some(&position) = self.positions.get(&chain) {
            return Some(position);
        }
        let origin = |place: &Place| {
            *self
                .origins
                .entry(place.file.clone())
                .or_insert_with(|| Origin::of(&place.file))
        };
        let line = Line::at(&chain, origin)?;
        self.lines.push(line);
        self.positions.insert(chain, self.lines.len() - 1);
        Some(self.lines.len() - 1)
    }

    /// Those with samples or blame, heaviest first, and each line's new position by its old one.
    pub fn ranked(self) -> (Vec<Line>, Vec<Option<usize>>) {
        let mut moved = vec![None; self.lines.len()];
        let mut lines: Vec<_> = (self.lines.into_iter().enumerate())
            .filter(|(_, line)| !(line.stalls.0.is_empty() && line.caused.0.is_empty()))
            .map(|(old, line)| (old, line.samples().cycles, line))
            .collect();
        lines.order_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.2.place.cmp(&b.2.place)));
        for (new, &(old, ..)) in lines.iter().enumerate() {
            moved[old] = Some(new);
        }
        let follow = |position: &mut usize| moved[*position].map(|new| *position = new).is_some();
        let mut lines: Vec<Line> = lines.into_iter().map(|(.., line)| line).collect();
        for line in &mut lines {
            line.rivals.retain_mut(follow);
            line.behind.take_if(|wait| !follow(&mut wait.line));
            line.waits.retain_mut(|wait| follow(&mut wait.line));
            line.waits
                .order_by(|a, b| b.samples.cycles.total_cmp(&a.samples.cycles));
        }
        (lines, moved)
    }
}
