//! Work whose recorded start is before that of its call.

use std::cmp::Reverse;

#[derive(Clone, Debug, Default)]
pub struct EarlyStarts {
    pub operations: u64,
    /// By correlation id, rising: by how much the first work of that call leads it.
    leads_ns: Vec<(u32, u64)>,
}

impl EarlyStarts {
    /// From the correlation id and the lead of each operation.
    pub fn new(mut leads_ns: Vec<(u32, u64)>) -> Self {
        let operations = leads_ns.len() as u64;
        leads_ns.sort_unstable_by_key(|&(correlation, ns)| (correlation, Reverse(ns)));
        leads_ns.dedup_by_key(|&mut (correlation, _)| correlation);
        Self {
            operations,
            leads_ns,
        }
    }

    pub fn lead_ns(&self, correlation: u32) -> Option<u64> {
        let found = (self.leads_ns).binary_search_by_key(&correlation, |&(own, _)| own);
        found.ok().map(|index| self.leads_ns[index].1)
    }

    pub fn longest_ns(&self) -> Option<u64> {
        self.leads_ns.iter().map(|&(_, ns)| ns).max()
    }
}
