//! Which of a thread's calls get a stack while no window is open.
//!
//! A stack costs more than all else that is done then. One is taken for each call of a burst, for a
//! kernel that has not had one lately, and otherwise at a pace whose cost is negligible.

use gpuprof_record::NameId;

const PACE_NS: u64 = 100_000;
const BURST: u64 = 256;
const KERNEL_PACE_NS: u64 = 100_000_000;

pub struct Ration {
    /// The stacks so far are paid for by this time.
    paid_ns: u64,
    /// When a kernel is next due for one. Several may share a slot.
    due_ns: Vec<u64>,
}

impl Default for Ration {
    fn default() -> Self {
        Self {
            paid_ns: 0,
            due_ns: vec![0; 256],
        }
    }
}

impl Ration {
    #[inline]
    pub fn allows(&mut self, now_ns: u64, kernel: Option<NameId>) -> bool {
        if self.paid_ns < now_ns + BURST * PACE_NS {
            self.paid_ns = self.paid_ns.max(now_ns) + PACE_NS;
            return true;
        }
        let due_ns = kernel.map(|kernel| &mut self.due_ns[usize::from(kernel.0 as u8)]);
        (due_ns.filter(|due_ns| **due_ns <= now_ns))
            .map(|due_ns| *due_ns = now_ns + KERNEL_PACE_NS)
            .is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_storm_gets_few_stacks_but_a_rare_kernel_in_it_gets_its_own() {
        let mut ration = Ration::default();
        let storm = (1..=1_000_000).filter(|step| ration.allows(step * 1000, Some(NameId(1))));
        assert!((10_000..10_300).contains(&storm.count()));
        let [first, second] =
            [1, 2].map(|step| ration.allows(1_000_000_000 + step, Some(NameId(2))));
        assert!(first && !second);
    }
}
