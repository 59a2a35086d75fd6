//! The account of what each instruction and line of a kernel is to blame for.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_cubin::{self as cubin, Function, MachineCode};
use gpuprof_model::chains::{owned, ptx_chain};
use gpuprof_model::{Cause, Issued, LineKind, Samples, Sort, Text, Wait};

use super::line_set::LineSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Charge {
    Own,
    Awaited,
    Queued,
    /// Ready, and passed over for another warp.
    Passed,
}

/// A sampled offset, and the line that its samples are on.
type Stalled = (u64, Option<usize>);

pub struct Charges<'a> {
    function: &'a Function<'a>,
    code: &'a MachineCode,
    lines: &'a mut LineSet,
    line_at: BTreeMap<u64, Option<usize>>,
    causes: BTreeMap<u64, Cause>,
}

fn sort_at(code: &MachineCode, offset: u64) -> Option<Sort> {
    Some(Sort {
        pipe: code.pipe_at(offset)?,
        kind: code.kind_at(offset)?,
        bytes: code.access_bytes_at(offset),
        variant: code.variant_at(offset),
    })
}

impl<'a> Charges<'a> {
    pub fn new(function: &'a Function<'a>, code: &'a MachineCode, lines: &'a mut LineSet) -> Self {
        Self {
            function,
            code,
            lines,
            line_at: BTreeMap::new(),
            causes: BTreeMap::new(),
        }
    }

    /// The line of an instruction as a cause.
    pub fn line_at(&mut self, offset: u64) -> Option<usize> {
        let chain = match self.function.line_kind() {
            LineKind::None => return None,
            LineKind::Ptx => ptx_chain,
            LineKind::Source => |function: &Function, offset| owned(function.exact_chain(offset)),
        };
        let position = || self.lines.position(chain(self.function, offset));
        *self.line_at.entry(offset).or_insert_with(position)
    }

    fn add(&mut self, (offset, line): Stalled, reason: &Text, samples: Samples, how: Charge) {
        if let Some(line) = line {
            self.lines.lines[line].caused.add(reason, samples);
        }
        let Some(sort) = sort_at(self.code, offset).filter(|_| samples.count > 0) else {
            return;
        };
        let none = Samples::default();
        let empty = Cause {
            sort,
            line,
            awaited: none,
            queued: none,
            total: none,
        };
        let cause = self.causes.entry(offset).or_insert(empty);
        cause.total.merge(samples);
        match how {
            Charge::Awaited => cause.awaited.merge(samples),
            Charge::Queued => cause.queued.merge(samples),
            Charge::Own | Charge::Passed => return,
        }
        cause.line = line;
    }

    /// Leaves samples where they fell.
    pub fn stay(&mut self, stalled: Stalled, reason: &Text, samples: Samples, unexplained: bool) {
        self.add(stalled, reason, samples, Charge::Own);
        if let Some(line) = stalled.1.filter(|_| unexplained) {
            self.lines.lines[line].cause_not_found.merge(samples);
        }
    }

    /// Samples never leave or enter the lines: for one on a line, a cause with none counts as not found.
    pub fn awaited(
        &mut self,
        stalled: Stalled,
        reason: &Text,
        all: Samples,
        causes: &[cubin::Cause],
    ) {
        let lines: Vec<_> = causes
            .iter()
            .map(|cause| self.line_at(cause.offset))
            .collect();
        let is_estimate = lines.iter().any(|&line| line != lines[0]);
        for (cause, line) in causes.iter().zip(lines) {
            let samples = all.part(cause.samples);
            match (stalled.1, line) {
                (None, _) => self.add((cause.offset, None), reason, samples, Charge::Awaited),
                (Some(_), None) => self.stay(stalled, reason, samples, true),
                (Some(own), Some(line)) => {
                    self.add((cause.offset, Some(line)), reason, samples, Charge::Awaited);
                    if is_estimate {
                        self.lines.lines[line].estimated.merge(samples);
                    }
                    let (kind, waits) = (cause.kind, &mut self.lines.lines[own].waits);
                    match waits
                        .iter_mut()
                        .find(|known| (known.line, known.kind) == (line, kind))
                    {
                        Some(known) => known.samples.merge(samples),
                        None => waits.push(Wait {
                            line,
                            kind,
                            samples,
                        }),
                    }
                }
            }
        }
    }

    /// An instruction's part of a pool.
    pub fn shared(&mut self, offset: u64, reason: &Text, samples: Samples, how: Charge) {
        let line = self.line_at(offset);
        self.add((offset, line), reason, samples, how);
        if let Some(line) = line {
            self.lines.lines[line].estimated.merge(samples);
        }
    }

    /// Each line keeps the queue that it waited longest for.
    pub fn note_behind(
        &mut self,
        stalled: &[(u64, Option<usize>, Samples)],
        wait: impl Fn(Samples) -> Wait,
    ) {
        let mut by_line = BTreeMap::<usize, Samples>::new();
        for &(_, line, samples) in stalled {
            line.into_iter()
                .for_each(|line| by_line.entry(line).or_default().merge(samples));
        }
        for (line, samples) in by_line {
            let behind = &mut self.lines.lines[line].behind;
            if behind.is_none_or(|known| known.samples.cycles < samples.cycles) {
                *behind = Some(wait(samples));
            }
        }
    }

    /// Any of these may be what holds a pipe.
    pub fn note_rivals(&mut self, offsets: impl Iterator<Item = u64>) {
        /// Naming more helps nobody.
        const MOST: usize = 8;
        let lines: BTreeSet<usize> = offsets.filter_map(|offset| self.line_at(offset)).collect();
        for &line in &lines {
            let rivals = &mut self.lines.lines[line].rivals;
            if rivals.is_empty() {
                rivals.extend(lines.iter().filter(|&&other| other != line).take(MOST));
            }
        }
    }

    pub fn awaited_counts(&self) -> BTreeMap<u64, u64> {
        let counts = self
            .causes
            .iter()
            .map(|(&offset, cause)| (offset, cause.awaited.count));
        counts.filter(|&(_, count)| count > 0).collect()
    }

    pub fn finish(self) -> (BTreeMap<u64, Cause>, BTreeMap<Sort, Issued>) {
        let mut mix = BTreeMap::<Sort, Issued>::new();
        for (offset, issues) in self.code.issues() {
            if let Some(sort) = sort_at(self.code, offset) {
                let issued = mix.entry(sort).or_default();
                issued.instructions += 1;
                issued.samples += issues;
            }
        }
        (self.causes, mix)
    }
}
