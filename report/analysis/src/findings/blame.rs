//! A kernel's stalls by the kind of instruction that is to blame.

use std::collections::BTreeMap;

use gpuprof_model::{Instruction, InstructionKind, InstructionKind::*, Kernel, Samples};

/// Those that can fill the MIO queue. Others pass through it too, and only stand behind these.
const FILL_MIO: &[InstructionKind] = &[
    SharedLoad,
    SharedStore,
    SharedAtomic,
    GenericLoad,
    GenericStore,
    AsyncCopy,
    SpecialFunction,
    Conversion,
    BitCount,
    Shuffle,
    Fp64,
];

/// The samples that some kinds of instruction account for.
#[derive(Clone, Debug, Default)]
pub struct Blamed {
    /// Waiting for their results.
    pub awaited: Samples,
    /// Waiting for room in their pipe or queue.
    pub queued: Samples,
    /// A position in [`Kernel::lines`].
    pub line: Option<usize>,
}

impl Blamed {
    pub fn of(kernel: &Kernel, kinds: &[InstructionKind]) -> Self {
        let (mut awaited, mut queued) = (ByLine::new(), ByLine::new());
        for wait in kernel.lines.iter().flat_map(|line| &line.waits) {
            if kinds.contains(&wait.kind) {
                awaited
                    .entry(Some(wait.line))
                    .or_default()
                    .merge(wait.samples);
            }
        }
        for instruction in instructions(kernel, kinds) {
            let throttles = ["math_pipe_throttle", "lg_throttle", "tex_throttle"];
            let mut samples: Samples = throttles
                .iter()
                .map(|reason| instruction.stalls.of(reason))
                .sum();
            if is_one_of(instruction, FILL_MIO) {
                samples.merge(instruction.stalls.of("mio_throttle"));
            }
            queued.entry(instruction.line).or_default().merge(samples);
        }
        let sum = |lines: &ByLine| lines.values().copied().sum::<Samples>();
        let mut blamed = Self {
            awaited: sum(&awaited),
            queued: sum(&queued),
            line: None,
        };
        blamed.queued.merge(bystanders(kernel, kinds));
        // A full queue stalls whichever instruction comes next, so waits for results point better.
        let telling = blamed.awaited.cycles >= blamed.queued.cycles / 20.0;
        blamed.line = hottest(if telling { awaited } else { queued });
        blamed
    }

    pub fn total(&self) -> Samples {
        [self.awaited, self.queued].into_iter().sum()
    }
}

type ByLine = BTreeMap<Option<usize>, Samples>;

fn hottest(lines: ByLine) -> Option<usize> {
    lines
        .into_iter()
        .max_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles))?
        .0
}

fn is_one_of(instruction: &Instruction, kinds: &[InstructionKind]) -> bool {
    instruction.kind.is_some_and(|kind| kinds.contains(&kind))
}

fn instructions<'a>(
    kernel: &'a Kernel,
    kinds: &'a [InstructionKind],
) -> impl Iterator<Item = &'a Instruction> {
    kernel
        .instructions
        .values()
        .filter(|instruction| is_one_of(instruction, kinds))
}

/// The part that `kinds` have in the MIO stalls of instructions that only stand in that queue. It
/// goes by how much they stall there themselves, and is nothing if too little of that is seen.
fn bystanders(kernel: &Kernel, kinds: &[InstructionKind]) -> Samples {
    let throttled = |instruction: &Instruction| instruction.stalls.of("mio_throttle");
    let fillers = || instructions(kernel, FILL_MIO);
    let filling: Samples = fillers().map(throttled).sum();
    let own: Samples = fillers()
        .filter(|filler| is_one_of(filler, kinds))
        .map(throttled)
        .sum();
    let others = kernel
        .instructions
        .values()
        .filter(|other| !is_one_of(other, FILL_MIO));
    let behind: Samples = others.map(throttled).sum();
    if filling.cycles < behind.cycles / 10.0 {
        return Samples::default();
    }
    behind.part((behind.count as f64 * own.share_of(filling).value) as u64)
}
