//! Who fills a pipe that warps queue for.
//!
//! A throttle is sampled at whichever instruction wants the pipe next, so where it falls says which
//! pipe is full and little about why. The pipe's time goes to each instruction by how often it issues
//! and how long it holds the pipe.

use std::collections::BTreeMap;

use super::holding::{self, Access};
use super::kind::InstructionKind;
use super::machine_code::{MachineCode, offset_of};
use super::pipe::{Pipe, passes};

/// An instruction that was sampled did run, even if its block was never seen to issue.
const LEAST_ISSUES: f64 = 1.0 / 16.0;
/// Weights are whole numbers, in such parts of one pass.
const WEIGHT_PER_PASS: f64 = 65_536.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    /// A pipe that only its own instructions wait for.
    Pipe(Pipe),
    /// The way to L1 and shared memory. Special registers, constants and barriers wait in it too.
    LoadStore,
    /// The part of it that is for global and local memory alone.
    Global,
    /// The scheduler, which every instruction holds for one cycle.
    Issue,
}

/// The samples that bear on one instruction.
#[derive(Debug, Clone, Copy, Default)]
pub struct Observed {
    pub is_sampled: bool,
    pub mio_throttle: u64,
    pub lg_throttle: u64,
    /// Of other instructions, waiting for this one.
    pub awaited: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Filler {
    pub offset: u64,
    /// Its part of the pipe's time, relative to the others. Never zero.
    pub weight: u64,
    /// It takes more passes than its width needs, by the evidence.
    pub is_slow: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filling {
    /// By offset.
    pub fillers: Vec<Filler>,
    /// The pipe was full for at least this many times as long as flawless accesses would hold it.
    /// `None` where they explain it. If several lines are slow, the evidence does not tell them apart.
    pub slowdown: Option<f64>,
}

impl MachineCode {
    /// What an instruction with this stall reason waits to enter. `None` for a reason that is no throttle.
    pub fn queue_of(&self, offset: u64, stall: &str) -> Option<Queue> {
        let pipe = || self.pipe_at(offset);
        // Special functions have a queue of their own: on an H100, loads pass while it is full.
        // So have tensor cores and slow FP64 units, under whichever reason the chip reports it.
        let own = |pipe: Pipe, otherwise| match pipe {
            Pipe::SpecialFunction | Pipe::Fp64 | Pipe::Tensor | Pipe::Texture => Queue::Pipe(pipe),
            _ => otherwise,
        };
        Some(match stall {
            "math_pipe_throttle" => Queue::Pipe(pipe()?),
            "mio_throttle" => own(pipe()?, Queue::LoadStore),
            "tex_throttle" => own(pipe()?, Queue::Pipe(Pipe::Texture)),
            "lg_throttle" => pipe().and(Some(Queue::Global))?,
            _ => return None,
        })
    }

    fn enters(&self, index: usize, queue: Queue) -> bool {
        use InstructionKind::{Barrier, ConstantLoad, SpecialRegister};
        let instruction = self.instructions[index];
        let pipe = || Pipe::of(instruction, self.architecture);
        match queue {
            Queue::Issue => true,
            Queue::Pipe(wanted) => pipe() == wanted,
            Queue::Global => pipe() == Pipe::Global,
            Queue::LoadStore => match instruction.kind() {
                Barrier | ConstantLoad | SpecialRegister => true,
                _ => matches!(pipe(), Pipe::Shared | Pipe::Global),
            },
        }
    }

    /// Call [`Self::weigh_by_issues`] first. `warps` is the most that an SM held, and `line_of` tells
    /// which accesses are taken to behave alike.
    pub fn filling<Line: Ord>(
        &self,
        queue: Queue,
        warps: u64,
        observed: impl Fn(u64) -> Observed,
        mut line_of: impl FnMut(u64) -> Line,
    ) -> Filling {
        let member = |index: usize| {
            let (instruction, offset) = (self.instructions[index], offset_of(index));
            let seen = observed(offset);
            let least = if seen.is_sampled { LEAST_ISSUES } else { 0.0 };
            let passes = match queue {
                Queue::Issue => 1,
                _ => passes(instruction, self.architecture),
            };
            let access = Access {
                kind: instruction.kind(),
                pipe: Pipe::of(instruction, self.architecture),
                issues: self.issues[index].max(least),
                passes: passes.into(),
                mio_throttle: seen.mio_throttle as f64,
                lg_throttle: seen.lg_throttle as f64,
                awaited: seen.awaited as f64,
            };
            (offset, access)
        };
        let members = (0..self.instructions.len()).filter(|&index| self.enters(index, queue));
        let (offsets, accesses): (Vec<_>, Vec<_>) = members.map(member).unzip();
        let issued: f64 = self.issues.iter().sum();
        let in_global_queue = queue == Queue::Global;
        let slowdown = (in_global_queue || queue == Queue::LoadStore)
            .then(|| holding::slowdown(&accesses, in_global_queue, warps, issued))
            .flatten();
        let mut extra = vec![(0.0, false); accesses.len()];
        if let Some(slowdown) = slowdown {
            let mut alike = BTreeMap::<_, Vec<usize>>::new();
            for (at, access) in accesses.iter().enumerate() {
                if access.can_be_slow() {
                    let key = (line_of(offsets[at]), access.kind);
                    alike.entry(key).or_default().push(at);
                }
            }
            let groups: Vec<_> = alike.into_values().collect();
            extra = holding::extra_passes(&accesses, &groups, in_global_queue, slowdown);
        }
        let fillers = (offsets.into_iter().zip(&accesses).zip(extra)).map(
            |((offset, access), (extra, is_slow))| Filler {
                offset,
                weight: ((access.load() + extra) * WEIGHT_PER_PASS) as u64,
                is_slow,
            },
        );
        Filling {
            fillers: fillers.filter(|filler| filler.weight > 0).collect(),
            slowdown,
        }
    }
}
