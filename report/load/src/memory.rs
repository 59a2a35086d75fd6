//! A process's allocations, from its records into the model.

use std::collections::BTreeMap;
use std::sync::Arc;

use gpuprof_model::{FileKey, GpuId, MemorySpace, MemoryStack, ProcessMemory};
use gpuprof_record::{
    DeviceId, MemoryBalance, MemoryBalances, MemoryLevel, MemoryPlace, MemorySite, MemorySiteId,
    MemoryTracking,
};

#[derive(Default)]
pub struct Scanned {
    tracking: Option<MemoryTracking>,
    sites: BTreeMap<MemorySiteId, (MemorySite, MemoryBalance)>,
    peaks_ns: BTreeMap<MemoryPlace, u64>,
    /// Shared with the model, since there may be millions.
    levels: BTreeMap<MemoryPlace, Arc<Vec<MemoryLevel>>>,
}

impl Scanned {
    pub fn track(&mut self, tracking: MemoryTracking) {
        if self.tracking != Some(MemoryTracking::Failed) {
            self.tracking = Some(tracking);
        }
    }

    pub fn define(&mut self, id: MemorySiteId, site: MemorySite) {
        self.sites.insert(id, (site, MemoryBalance::default()));
    }

    pub fn add_levels(&mut self, levels: Vec<MemoryLevel>) {
        for level in levels {
            if let Some((site, _)) = self.sites.get(&level.site) {
                let own = Arc::make_mut(self.levels.entry(site.place).or_default());
                // Readers rely on the order, which a damaged file may lack.
                let time_ns = level.time_ns.max(own.last().map_or(0, |last| last.time_ns));
                own.push(MemoryLevel { time_ns, ..level });
            }
        }
    }

    pub fn add_balances(&mut self, balances: MemoryBalances) {
        self.peaks_ns.extend(balances.peaks_ns);
        for (id, balance) in balances.sites {
            self.sites.entry(id).and_modify(|own| own.1 = balance);
        }
    }

    /// Whether the process asked for any memory.
    pub fn is_used(&self) -> bool {
        self.is_known() && !self.sites.is_empty()
    }

    fn is_known(&self) -> bool {
        self.tracking.is_some_and(|it| it != MemoryTracking::Failed)
    }

    pub fn merge(
        &self,
        key: &FileKey,
        gpu_of: impl Fn(DeviceId) -> Option<GpuId>,
    ) -> Option<ProcessMemory> {
        let mut spaces = BTreeMap::new();
        for (&id, &(site, mut balance)) in &self.sites {
            let place = site.place;
            let space = spaces.entry(place).or_insert_with(|| MemorySpace {
                place,
                gpu: match place {
                    MemoryPlace::Gpu(device) => gpu_of(device),
                    MemoryPlace::Host => None,
                },
                peak_ns: self.peaks_ns.get(&place).map(|&ns| key.shift.apply(ns)),
                stacks: Vec::new(),
                levels: self.levels.get(&place).cloned().unwrap_or_default(),
                shift: key.shift,
            });
            if let Some(failure) = &mut balance.last_failure {
                failure.time_ns = key.shift.apply(failure.time_ns);
            }
            space.stacks.push(MemoryStack {
                id,
                kind: site.kind,
                stack: site.stack.and_then(|stack| key.stacks.get(&stack).copied()),
                balance,
            });
        }
        self.is_known().then(|| ProcessMemory {
            ended_early: self.tracking == Some(MemoryTracking::Ended),
            spaces: spaces.into_values().collect(),
        })
    }
}
