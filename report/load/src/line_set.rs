//! A kernel's lines while its samples are being placed on them.

use std::collections::BTreeMap;

use gpuprof_model::{Line, Place};

/// Lines by their chain of places, innermost first.
#[derive(Default)]
pub struct LineSet {
    pub lines: Vec<Line>,
    positions: BTreeMap<Vec<Place>, usize>,
}

impl LineSet {
    pub fn position(&mut self, chain: Vec<Place>) -> Option<usize> {
        if let Some(&position) = self.positions.get(&chain) {
            return Some(position);
        }
        let (place, inlined_at) = chain.split_first()?;
        self.lines.push(Line {
            place: place.clone(),
            inlined_at: inlined_at.to_vec(),
            stalls: Default::default(),
            caused: Default::default(),
            waits: Vec::new(),
            cause_not_found: Default::default(),
            ptx: None,
        });
        self.positions.insert(chain, self.lines.len() - 1);
        Some(self.lines.len() - 1)
    }

    /// Heaviest first, with each line's new position by its old one.
    pub fn ranked(self) -> (Vec<Line>, Vec<usize>) {
        let mut lines: Vec<_> = self
            .lines
            .into_iter()
            .enumerate()
            .map(|(old, line)| (old, line.samples().cycles, line))
            .collect();
        lines.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.2.place.cmp(&b.2.place)));
        let mut moved = vec![0; lines.len()];
        for (new, &(old, ..)) in lines.iter().enumerate() {
            moved[old] = new;
        }
        let mut lines: Vec<Line> = lines.into_iter().map(|(.., line)| line).collect();
        for line in &mut lines {
            line.waits
                .iter_mut()
                .for_each(|wait| wait.line = moved[wait.line]);
            line.waits
                .sort_by(|a, b| b.samples.cycles.total_cmp(&a.samples.cycles));
        }
        (lines, moved)
    }
}
