//! Causes of stalls that a real GPU reported.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gpuprof_cubin::InstructionKind::{self, *};
use gpuprof_cubin::{Architecture, Blame, Cubin, UnknownArchitecture};

use crate::recording;

#[derive(Debug, Default)]
struct Blamed {
    /// By innermost line, which is 0 where there is none.
    causes: BTreeMap<(u32, InstructionKind), u64>,
    not_found: BTreeMap<(u64, String), u64>,
}

fn blame_kernels(folder: &Path) -> BTreeMap<String, Blamed> {
    let mut kernels = BTreeMap::<_, Blamed>::new();
    for (path, samples) in recording::samples(folder) {
        let bytes = fs::read(path).unwrap();
        let cubin = Cubin::parse(&bytes).unwrap();
        for symbol in cubin.symbols() {
            let function = cubin.function(symbol).unwrap();
            let code = function.machine_code().unwrap();
            for sample in samples.iter().filter(|sample| sample.function == symbol) {
                let blamed = kernels.entry(symbol.to_owned()).or_default();
                match code.blame(sample.offset, &sample.stall, sample.count) {
                    Blame::Itself => {}
                    Blame::NotFound => {
                        *blamed
                            .not_found
                            .entry((sample.offset, sample.stall.clone()))
                            .or_default() += sample.count
                    }
                    Blame::Causes(causes) => {
                        assert_eq!(
                            causes.iter().map(|cause| cause.samples).sum::<u64>(),
                            sample.count
                        );
                        for cause in causes {
                            let line = function
                                .exact_chain(cause.offset)
                                .first()
                                .map_or(0, |place| place.line);
                            *blamed.causes.entry((line, cause.kind)).or_default() += cause.samples;
                        }
                    }
                }
            }
        }
    }
    kernels
}

#[test]
fn top_causes_are_those_that_the_kernels_were_written_to_have() {
    for (name, symbol, expected) in [
        ("lines", "_Z6gatherPKfPf", (29, GlobalLoad)),
        ("lines", "_Z8lopsidedPKfPf", (47, Barrier)),
        ("lines", "_Z10math_boundPKfPfi", (19, SpecialFunction)),
        ("lines", "_Z9calls_outPKfPf", (51, SpecialFunction)),
        ("triton", "softmax", (11, GlobalLoad)),
    ] {
        let causes = &blame_kernels(&recording::folder(name))[symbol].causes;
        let top = causes.iter().max_by_key(|cause| cause.1).unwrap();
        assert_eq!(*top.0, expected, "{symbol}: {causes:?}");
    }
}

/// The hardware now and then reports a wait at an instruction that has none.
#[test]
fn all_but_stray_recorded_waits_have_a_cause() {
    for folder in recording::all() {
        for (symbol, blamed) in blame_kernels(&folder) {
            let (found, not_found): (u64, u64) = (
                blamed.causes.values().sum(),
                blamed.not_found.values().sum(),
            );
            assert!(
                not_found * 10_000 <= found,
                "{symbol} in {}: {:x?}",
                folder.display(),
                blamed.not_found
            );
        }
    }
}

#[test]
fn a_stall_that_nothing_explains_is_not_moved() {
    let bytes = recording::cubin("lines");
    let code = Cubin::parse(&bytes)
        .unwrap()
        .function("_Z6gatherPKfPf")
        .unwrap()
        .machine_code()
        .unwrap();
    let first_use = 0x100;
    assert_eq!(
        code.blame(first_use, "math_pipe_throttle", 5),
        Blame::Itself
    );
    for (offset, stall) in [
        (first_use, "short_scoreboard"),
        (first_use, "barrier"),
        (0, "long_scoreboard"),
        (first_use + 1, "long_scoreboard"),
        (1 << 40, "long_scoreboard"),
    ] {
        assert_eq!(
            code.blame(offset, stall, 5),
            Blame::NotFound,
            "{stall} at {offset:#x}"
        );
    }
}

#[test]
fn an_unknown_architecture_keeps_its_lines() {
    let mut bytes = recording::cubin("lines");
    bytes[0x31] = 140;
    let cubin = Cubin::parse(&bytes).unwrap();
    let function = cubin.function("_Z6gatherPKfPf").unwrap();
    assert_eq!(
        function.machine_code().err(),
        Some(UnknownArchitecture(Architecture(140)))
    );
    assert_eq!(function.source_chain(0x100)[0].line, 31);
}
