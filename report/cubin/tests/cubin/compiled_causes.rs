//! Causes in kernels that were written to have them, on every architecture.

use std::collections::BTreeSet;
use std::fs;

use gpuprof_cubin::{Blame, Cubin, Function, InstructionKind, MachineCode};

use crate::toolkit::{self, ARCHITECTURES, Build, line_marked};

struct Kernel<'a> {
    function: Function<'a>,
    code: MachineCode,
}

impl Kernel<'_> {
    fn own_line(&self, offset: u64) -> u32 {
        self.function.exact_chain(offset).last().unwrap().line
    }

    fn offsets(&self) -> impl Iterator<Item = u64> + use<> {
        (0..self.function.size_bytes()).step_by(16)
    }

    /// The lines, with their samples, of what a stall at `offset` is blamed on.
    fn causes(&self, offset: u64, stall: &str, kind: InstructionKind) -> Vec<(u32, u64)> {
        let Blame::Causes(causes) = self.code.blame(offset, stall, 1000) else {
            return Vec::new();
        };
        causes
            .iter()
            .filter(|cause| cause.kind == kind)
            .map(|cause| (self.own_line(cause.offset), cause.samples))
            .collect()
    }

    /// Asserts which lines are blamed, over all instructions of the marked line.
    fn expect(&self, waits: &str, stall: &str, kind: InstructionKind, marks: &[&str]) {
        let waiting = line_marked(waits);
        let offsets = self
            .offsets()
            .filter(|&offset| self.own_line(offset) == waiting);
        let lines: BTreeSet<_> = offsets
            .flat_map(|offset| self.causes(offset, stall, kind))
            .map(|cause| cause.0)
            .collect();
        assert_eq!(
            lines,
            marks.iter().copied().map(line_marked).collect(),
            "{waits}"
        );
    }
}

fn on_each_architecture(symbol: &str, oldest: u32, check: impl Fn(Kernel)) {
    for architecture in ARCHITECTURES.into_iter().filter(|&number| number >= oldest) {
        println!("sm_{architecture}");
        let bytes = fs::read(toolkit::cubin(architecture, Build::Lines)).unwrap();
        let cubin = Cubin::parse(&bytes).unwrap();
        let function = cubin.function(symbol).unwrap();
        check(Kernel {
            code: function.machine_code().unwrap(),
            function,
        });
    }
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn a_load_is_found_around_a_loop_and_weighed_by_how_often_it_runs() {
    on_each_architecture("carried", 75, |mut kernel| {
        let marks = ["cause: before the loop", "cause: the turn before"];
        kernel.expect(
            "waits: carried",
            "long_scoreboard",
            InstructionKind::GlobalLoad,
            &marks,
        );
        let (waiting, in_loop) = (line_marked("waits: carried"), line_marked(marks[1]));
        let offsets: Vec<_> = kernel
            .offsets()
            .filter(|&offset| kernel.own_line(offset) == waiting)
            .collect();
        kernel
            .code
            .weigh_by_issues(offsets.iter().map(|&offset| (offset, 100)));
        let causes = offsets.iter().flat_map(|&offset| {
            kernel.causes(offset, "long_scoreboard", InstructionKind::GlobalLoad)
        });
        let (line, samples) = causes.max_by_key(|cause| cause.1).unwrap();
        assert!(line == in_loop && samples > 950, "{line}: {samples}");
    });
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn shared_loads_are_short_waits_and_barriers_are_their_own() {
    on_each_architecture("staged", 75, |kernel| {
        kernel.expect(
            "waits: staged",
            "short_scoreboard",
            InstructionKind::SharedLoad,
            &["cause: shared load"],
        );
        kernel.expect(
            "waits: staged",
            "long_scoreboard",
            InstructionKind::SharedLoad,
            &[],
        );
        kernel.expect(
            "cause: shared load",
            "barrier",
            InstructionKind::Barrier,
            &["cause: barrier"],
        );
    });
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn a_wait_for_a_copy_group_blames_that_group_alone() {
    on_each_architecture("copies", 80, |kernel| {
        kernel.expect(
            "waits: first copy",
            "long_scoreboard",
            InstructionKind::AsyncCopy,
            &["cause: first copy"],
        );
        kernel.expect(
            "waits: second copy",
            "long_scoreboard",
            InstructionKind::AsyncCopy,
            &["cause: second copy"],
        );
    });
}

/// Across calls and jump tables too.
#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn every_load_is_blamed_somewhere() {
    for symbol in ["calls", "branches", "neighbours"] {
        on_each_architecture(symbol, 75, |kernel| {
            let loads: BTreeSet<_> = kernel
                .offsets()
                .filter(|&offset| kernel.code.kind_at(offset) == Some(InstructionKind::GlobalLoad))
                .collect();
            let blamed = kernel.offsets().flat_map(|offset| {
                match kernel.code.blame(offset, "long_scoreboard", 1000) {
                    Blame::Causes(causes) => causes,
                    _ => Vec::new(),
                }
            });
            let blamed: BTreeSet<_> = blamed.map(|cause| cause.offset).collect();
            assert!(
                loads.len() >= 2 && loads.is_subset(&blamed),
                "{symbol}: {loads:x?} {blamed:x?}"
            );
        });
    }
}
