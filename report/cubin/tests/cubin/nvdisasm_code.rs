//! Opcodes, branch targets and scoreboards, against nvdisasm's listing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use gpuprof_cubin::InstructionKind::{self, *};
use gpuprof_cubin::{Blame, Cubin, DisassembleError, MachineCode, disassemble};

use crate::listing::{self, Listed};
use crate::recording;
use crate::toolkit::{self, ARCHITECTURES, Build};

const MNEMONICS: [(InstructionKind, &str); 23] = [
    (GlobalLoad, "LDG"),
    (GlobalStore, "STG"),
    (GenericLoad, "LD"),
    (GenericStore, "ST"),
    (SharedLoad, "LDS LDSM"),
    (SharedStore, "STS STSM"),
    (LocalLoad, "LDL"),
    (LocalStore, "STL"),
    (ConstantLoad, "LDC LDCU ULDC"),
    (Texture, "TEX TLD TLD4 TXD TXQ SULD SUST"),
    (Atomic, "ATOM ATOMG RED REDG SURED"),
    (SharedAtomic, "ATOMS"),
    (
        AsyncCopy,
        "LDGSTS LDGDEPBAR UBLKCP UTMALDG UTMASTG UTMACMDFLUSH",
    ),
    (SpecialFunction, "MUFU"),
    (Conversion, "F2F F2I I2F FRND"),
    (BitCount, "FLO BREV POPC"),
    (Fp64, "DADD DMUL DFMA DSETP"),
    (
        MatrixMultiply,
        "HMMA IMMA DMMA BMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA UTCHMMA UTCIMMA UTCQMMA UTCOMMA",
    ),
    (Shuffle, "SHFL MATCH REDUX"),
    (SpecialRegister, "S2R S2UR"),
    (Barrier, "BAR B2R UCGABAR_ARV UCGABAR_WAIT"),
    (AsyncBarrier, "SYNCS USYNCS"),
    (Fence, "MEMBAR FENCE"),
];

/// `@P0 LDG.E R0, [R2]` is guarded, has the name `LDG.E` and the operands `R0, [R2]`.
pub fn parts(text: &str) -> (bool, &str, &str) {
    let is_guarded = text.starts_with('@');
    let text = if is_guarded {
        text.split_once(' ').unwrap().1
    } else {
        text
    };
    let (name, operands) = text.split_once(' ').unwrap_or((text, ""));
    (is_guarded, name, operands.trim())
}

fn mnemonic(text: &str) -> &str {
    parts(text).1.split('.').next().unwrap()
}

fn expected_successors(listed: &Listed, labels: &BTreeMap<&str, u64>) -> BTreeSet<u64> {
    let (is_guarded, name, operands) = parts(&listed.text);
    let words = operands.split(|letter| "(),\"* ".contains(letter));
    let mut targets: BTreeSet<_> = words.filter_map(|word| labels.get(word).copied()).collect();
    let has_condition = match mnemonic(&listed.text) {
        "BRA" | "EXIT" => !(operands.is_empty() || operands.starts_with('`')) || name.contains('.'),
        "BRX" | "BRXU" => false,
        "CALL" if name.contains(".REL") => false,
        "RET" => {
            targets.clear();
            false
        }
        _ => {
            targets.clear();
            true
        }
    };
    targets.extend((is_guarded || has_condition).then_some(listed.offset + 16));
    targets
}

/// nvdisasm prints no scoreboards, but it prints registers: between a load and the first use of its
/// result, something must wait for it, or for a later one of its kind, since those finish in order.
fn check_first_use(code: &MachineCode, from_load: &[Listed]) -> bool {
    let load = &from_load[0];
    let kind = code.kind_at(load.offset).unwrap();
    let stall = match kind {
        GlobalLoad | GenericLoad | LocalLoad => "long_scoreboard",
        SharedLoad | SpecialFunction => "short_scoreboard",
        // Some special registers take a fixed time, and so need no scoreboard.
        SpecialRegister if load.text.contains("SR_TID") => "short_scoreboard",
        _ => return false,
    };
    let (is_guarded, _, operands) = parts(&load.text);
    let result = operands.split(',').next().unwrap();
    let is_straight = |next: &&Listed| {
        next.labels.is_empty() && code.successors(next.offset) == [next.offset + 16]
    };
    let straight: Vec<_> = from_load[1..].iter().take_while(is_straight).collect();
    let uses = |next: &&Listed| {
        next.text
            .split(|letter: char| !letter.is_alphanumeric())
            .any(|word| word == result)
    };
    let Some(first_use) = straight
        .iter()
        .position(uses)
        .filter(|_| !is_guarded && result != "RZ")
    else {
        return false;
    };
    let is_awaited = straight[..=first_use].iter().any(|waiter| {
        match code.blame(waiter.offset, stall, 1 << 20) {
            Blame::Causes(causes) => causes
                .iter()
                .any(|cause| cause.offset >= load.offset && cause.kind == kind),
            _ => false,
        }
    });
    assert!(
        is_awaited,
        "nothing waits for {} at {:#x}",
        load.text, load.offset
    );
    true
}

/// Returns the kinds that were seen.
fn compare(path: &Path) -> BTreeSet<InstructionKind> {
    println!("{}", path.display());
    let bytes = fs::read(path).unwrap();
    let cubin = Cubin::parse(&bytes).unwrap();
    let (mut kinds, mut uses_checked) = (BTreeSet::new(), 0);
    for (symbol, instructions) in listing::functions(path, "-gi") {
        println!("  {symbol}");
        let code = cubin.function(&symbol).unwrap().machine_code().unwrap();
        let labels = instructions
            .iter()
            .flat_map(|listed| {
                listed
                    .labels
                    .iter()
                    .map(|label| (label.as_str(), listed.offset))
            })
            .collect();
        for (index, listed) in instructions.iter().enumerate() {
            let Listed { offset, text, .. } = listed;
            let named = MNEMONICS
                .iter()
                .find(|(_, names)| names.split(' ').any(|name| name == mnemonic(text)));
            let kind = named.map_or(Other, |named| named.0);
            assert_eq!(code.kind_at(*offset), Some(kind), "{text} at {offset:#x}");
            kinds.insert(kind);
            assert_eq!(
                BTreeSet::from_iter(code.successors(*offset)),
                expected_successors(listed, &labels),
                "{text} at {offset:#x}"
            );
            uses_checked += usize::from(check_first_use(&code, &instructions[index..]));
        }
    }
    assert!(uses_checked > 0);
    kinds
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn compiled_kernels() {
    for architecture in ARCHITECTURES {
        compare(&toolkit::cubin(architecture, Build::Lines));
    }
    for architecture in [75, 90, 120] {
        compare(&toolkit::cubin(architecture, Build::Debug));
        compare(&toolkit::cubin(architecture, Build::Linked));
    }
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn every_kind_of_instruction() {
    let mut kinds = compare(&toolkit::cubin(90, Build::Debug));
    for (name, architectures) in [
        (
            "units",
            &[80, 86, 87, 88, 89, 90, 100, 103, 107, 110, 120, 121][..],
        ),
        ("bulk", &[90, 100, 120]),
    ] {
        for architecture in architectures {
            let source = toolkit::source(&format!("{name}.ptx"));
            let flags = format!("-arch=sm_{architecture}");
            kinds.extend(compare(&toolkit::make(
                &format!("{name}-{architecture}.cubin"),
                "ptxas",
                &flags,
                &[source],
            )));
        }
    }
    // A debug build reaches textures and surfaces through other opcodes.
    compare(&toolkit::make(
        "units-debug.cubin",
        "ptxas",
        "-arch=sm_86 -g",
        &[toolkit::source("units.ptx")],
    ));
    assert_eq!(kinds.len(), MNEMONICS.len() + 1, "{kinds:?}");
}

#[test]
#[ignore = "needs nvdisasm: run tests/run-heavy"]
fn code_from_other_compilers() {
    for name in ["lines", "jit-debug", "triton", "cupy", "numba"] {
        compare(&recording::cubin_path(name));
    }
}

#[test]
#[ignore = "needs nvdisasm: run tests/run-heavy"]
fn disassembly_is_of_one_function() {
    let bytes = recording::cubin("lines");
    let text = disassemble(&bytes, "_Z6gatherPKfPf").unwrap();
    assert!(text.keys().copied().eq((0..0x200).step_by(16)));
    assert_eq!(text[&0xc0], "LDG.E R4, desc[UR4][R4.64]");
    assert_eq!(text[&0x130], "BRA 0x130");
    assert!(matches!(
        disassemble(&bytes, "absent"),
        Err(DisassembleError::NoSuchFunction)
    ));
    assert_eq!(
        disassemble(&recording::cubin("triton"), "softmax")
            .unwrap()
            .len(),
        0x1e0
    );
}
