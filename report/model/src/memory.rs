//! The memory that a process got from the driver. Its figures are of the whole run, whatever is selected.

use std::ops::Range;
use std::sync::Arc;

use gpuprof_record::{MemoryBalance, MemoryKind, MemoryLevel, MemoryPlace, MemorySiteId};
use gpuprof_terms::sum::total;

use crate::ids::{GpuId, StackId};
use crate::shift::Shift;

#[derive(Clone, Debug, Default)]
pub struct ProcessMemory {
    /// Allocations were followed only until the capture window closed for good.
    pub ended_early: bool,
    /// Its GPUs, and then the host.
    pub spaces: Vec<MemorySpace>,
}

/// One process's memory on one GPU, or its pinned host memory.
#[derive(Clone, Debug)]
pub struct MemorySpace {
    pub place: MemoryPlace,
    /// `None` for the host, and for a GPU that did no work.
    pub gpu: Option<GpuId>,
    pub peak_ns: Option<u64>,
    /// By rising id.
    pub stacks: Vec<MemoryStack>,
    /// As in the file. See [`MemorySpace::changes`].
    pub levels: Arc<Vec<MemoryLevel>>,
    pub shift: Shift,
}

/// The allocations of one kind from one stack.
#[derive(Clone, Copy, Debug)]
pub struct MemoryStack {
    pub id: MemorySiteId,
    pub kind: MemoryKind,
    pub stack: Option<StackId>,
    /// The time of its failure is on the profile's axis.
    pub balance: MemoryBalance,
}

impl MemorySpace {
    pub fn is_host(&self) -> bool {
        self.place == MemoryPlace::Host
    }

    pub fn label(&self) -> String {
        match (self.gpu, self.place) {
            (Some(gpu), _) => gpu.label(),
            (None, MemoryPlace::Gpu(device)) => format!("device {}", device.0),
            (None, MemoryPlace::Host) => "pinned host".into(),
        }
    }

    pub fn peak_bytes(&self) -> u64 {
        total(self.stacks.iter().map(|own| own.balance.at_peak_bytes))
    }

    pub fn live_bytes(&self) -> u64 {
        total(self.stacks.iter().map(|own| own.balance.live_bytes))
    }

    /// In time order: when, a position in `stacks`, and the bytes that it holds from then on. Every
    /// change is here only while the timeline was recorded.
    pub fn changes(&self) -> impl Iterator<Item = (u64, usize, u64)> {
        self.levels.iter().filter_map(|level| {
            let at = self.stacks.binary_search_by_key(&level.site, |own| own.id);
            Some((self.shift.apply(level.time_ns), at.ok()?, level.bytes))
        })
    }

    /// The bytes that are held as a stretch begins, and from each change in it on.
    pub fn track(&self, span: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
        let (mut curve, mut bytes) = (self.curve().peekable(), 0);
        while let Some(earlier) = curve.next_if(|point| point.0 <= span.start) {
            bytes = earlier.1;
        }
        std::iter::once((span.start, bytes)).chain(curve.take_while(move |it| it.0 <= span.end))
    }

    /// The bytes that are held in all, from each of some rising times on.
    fn curve(&self) -> impl Iterator<Item = (u64, u64)> {
        let (mut held, mut sum) = (vec![0; self.stacks.len()], 0u64);
        let mut changes = self.changes().peekable();
        std::iter::from_fn(move || {
            let time_ns = changes.peek()?.0;
            while let Some((_, at, bytes)) = changes.next_if(|next| next.0 == time_ns) {
                let before = std::mem::replace(&mut held[at], bytes);
                sum = sum.saturating_sub(before).saturating_add(bytes);
            }
            Some((time_ns, sum))
        })
    }
}
