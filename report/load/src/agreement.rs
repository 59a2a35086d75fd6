//! What the similar builds of one row agree on, and so can be shown whichever of them was sampled.

use std::collections::BTreeSet;

use gpuprof_cubin::{Cubin, Function};
use gpuprof_model::{Kernel, Place};

/// For a row of one build, nothing is in dispute.
#[derive(Default)]
pub struct Disputes {
    /// Sampled offsets.
    lines: BTreeSet<u64>,
    ptx_lines: BTreeSet<u64>,
    /// The builds differ in more than constants, so no one of them shows what waits for what.
    pub code: bool,
}

impl Disputes {
    /// `first` is the kernel in the first of its builds.
    pub fn find(kernel: &Kernel, first: &Function) -> Self {
        let mut disputes = Self::default();
        for build in kernel.similar_builds.iter().skip(1) {
            let bytes = build.cubin.as_ref().and_then(|saved| saved.read().ok());
            let cubin = bytes.as_ref().and_then(|bytes| Cubin::parse(bytes).ok());
            match cubin
                .as_ref()
                .and_then(|cubin| cubin.function(&kernel.symbol))
            {
                Some(other) => disputes.compare(kernel, first, &other),
                None => {
                    disputes.lines.extend(kernel.instructions.keys());
                    disputes.ptx_lines.extend(kernel.instructions.keys());
                    disputes.code = true;
                }
            }
        }
        disputes
    }

    /// An instruction's lines and its PTX line in the first build, less what is in dispute.
    pub fn agreed(
        &self,
        offset: u64,
        mut chain: Vec<Place>,
        mut ptx: Vec<Place>,
    ) -> (Vec<Place>, Vec<Place>) {
        chain.retain(|_| !self.lines.contains(&offset));
        ptx.retain(|_| !self.ptx_lines.contains(&offset));
        (chain, ptx)
    }

    fn compare(&mut self, kernel: &Kernel, first: &Function, other: &Function) {
        for &offset in kernel.instructions.keys() {
            if !first.has_line_of(other, offset) {
                self.lines.insert(offset);
            }
            if !first.has_ptx_line_of(other, offset) {
                self.ptx_lines.insert(offset);
            }
        }
        self.code |= !first.differs_only_in_constants_from(other);
    }
}
