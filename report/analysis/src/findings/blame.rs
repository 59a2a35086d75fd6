//! A kernel's stalls by the sort of instruction that is to blame.

use std::collections::BTreeMap;

use gpuprof_model::{Cause, Kernel, LineKind, Place, Samples, Sort};
use gpuprof_terms::order::Order;

/// A second line with this much of the first one's blame is named beside it.
const CLOSE_SECOND: f64 = 0.75;

/// The samples that some sorts of instruction account for.
pub struct Blamed<'a> {
    kernel: &'a Kernel,
    causes: Vec<&'a Cause>,
    /// Waiting for their results.
    pub awaited: Samples,
    /// Waiting for room in their pipe or queue.
    pub queued: Samples,
}

fn weight(cause: &Cause) -> f64 {
    cause.awaited.cycles + cause.queued.cycles
}

impl<'a> Blamed<'a> {
    pub fn of(kernel: &'a Kernel, wanted: impl Fn(&Sort) -> bool) -> Self {
        let all = kernel.code.iter().flat_map(|code| code.causes.values());
        let causes: Vec<_> = all
            .filter(|cause| wanted(&cause.sort) && weight(cause) > 0.0)
            .collect();
        Self {
            kernel,
            awaited: causes.iter().map(|cause| cause.awaited).sum(),
            queued: causes.iter().map(|cause| cause.queued).sum(),
            causes,
        }
    }

    pub fn total(&self) -> Samples {
        [self.awaited, self.queued].into_iter().sum()
    }

    /// Each key with its fraction of the blame, heaviest first.
    pub fn by<K: Ord>(&self, key: impl Fn(&'a Cause) -> Option<K>) -> Vec<(K, f64)> {
        let (mut sums, whole) = (BTreeMap::<K, f64>::new(), self.total().cycles);
        for &cause in &self.causes {
            if let Some(key) = key(cause) {
                *sums.entry(key).or_default() += weight(cause) / whole;
            }
        }
        let mut ranked: Vec<_> = sums.into_iter().collect();
        ranked.order_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    pub fn main<K: Ord>(&self, key: impl Fn(&Sort) -> K) -> Option<K> {
        let ranked = self.by(|cause| Some(key(&cause.sort)));
        ranked.into_iter().next().map(|(key, _)| key)
    }

    fn places(&self) -> Vec<(&'a Place, f64)> {
        self.by(|cause| Some(self.kernel.lines[cause.line?].own_place()))
    }

    pub fn place(&self) -> Option<&'a Place> {
        self.places().first().map(|&(place, _)| place)
    }

    /// Another source line that may be the one to change, and whether the evidence cannot tell the two apart.
    pub fn second(&self) -> Option<(&'a Place, bool)> {
        let (lines, places) = (&self.kernel.lines, self.places());
        let &(first, most) = places
            .first()
            .filter(|_| self.kernel.line_kind == LineKind::Source)?;
        let at_first = lines.iter().filter(|line| line.own_place() == first);
        let mut rivals = at_first
            .flat_map(|line| &line.rivals)
            .map(|&rival| lines[rival].own_place());
        let is_queued = self.queued.cycles > self.awaited.cycles;
        let rival = rivals.find(|&rival| is_queued && rival != first);
        let close = places
            .get(1)
            .filter(|&&(_, part)| part >= most * CLOSE_SECOND && part + most >= 0.5);
        (rival.map(|rival| (rival, true))).or(close.map(|&(place, _)| (place, false)))
    }
}
