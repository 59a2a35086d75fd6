//! Each instruction's pipe, width and passes, against the names in nvdisasm's listing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gpuprof_cubin::Pipe::{self, *};
use gpuprof_cubin::{Cubin, Variant};

use crate::nvdisasm_code::parts;
use crate::toolkit::{self, ARCHITECTURES, Build};
use crate::{listing, recording};

const MNEMONICS: [(Pipe, &str); 12] = [
    (Fma, "FADD FMUL FFMA FADD2 FMUL2 FFMA2 IMAD IDP"),
    (
        Alu,
        "MOV CS2R VOTE SEL FSEL FMNMX FMNMX3 FSET FSETP ISETP IADD IADD3 VIADD LEA LOP3 PLOP3 IABS VABSDIFF VABSDIFF4 \
         PRMT IMNMX VIMNMX VIMNMX3 VIADDMNMX SHF SGXT BMSK I2IP I2FP F2FP F2IP P2R R2P",
    ),
    (Fp16, "HADD2 HMUL2 HFMA2 HSET2 HSETP2 HMNMX2"),
    (Fp64, "DADD DMUL DFMA DSETP"),
    (
        Tensor,
        "HMMA IMMA DMMA BMMA QMMA OMMA HGMMA IGMMA QGMMA BGMMA UTCHMMA UTCIMMA UTCQMMA UTCOMMA",
    ),
    (SpecialFunction, "MUFU F2F F2I I2F FRND FLO BREV POPC FCHK"),
    (
        Shared,
        "LDS STS LDSM STSM MOVM ATOMS SHFL MATCH REDUX SYNCS USYNCS",
    ),
    (
        Global,
        "LDG STG LD ST LDL STL ATOM ATOMG RED REDG SURED LDGSTS LDGDEPBAR UBLKCP UTMALDG UTMASTG UTMACMDFLUSH",
    ),
    (Texture, "TEX TLD TLD4 TXD TXQ SULD SUST"),
    (Constant, "LDC LDCU ULDC"),
    (Uniform, "VOTEU R2UR CS2UR"),
    (Control, "UCGABAR_ARV UCGABAR_WAIT"),
];

fn expected_pipe(name: &[&str], sm: u32) -> Pipe {
    let converts_64_bits = ["F2F", "F2I", "I2F", "FRND"].contains(&name[0])
        && name.iter().any(|part| part.ends_with("64"));
    let named = (MNEMONICS.iter()).find(|(_, names)| names.split(' ').any(|one| one == name[0]));
    match named {
        _ if converts_64_bits && ![80, 90, 100, 107].contains(&sm) => Fp64,
        Some(&(pipe, _)) => pipe,
        None if name[0].starts_with('U') => Uniform,
        None => Control,
    }
}

fn expected_bytes(name: &[&str]) -> Option<u32> {
    let last_number = name.last().and_then(|part| part.parse::<u32>().ok());
    let bits = |part: &&str| part.trim_start_matches(['U', 'S']).parse::<u32>().ok();
    match name[0] {
        "LDSM" | "STSM" => Some(4 * last_number.unwrap_or(1)),
        "LD" | "ST" | "LDG" | "STG" | "LDS" | "STS" | "LDL" | "STL" | "LDGSTS" => {
            Some(name.iter().find_map(bits).unwrap_or(32) / 8)
        }
        _ => None,
    }
}

fn expected_variant(name: &[&str], operands: &str) -> Option<Variant> {
    Some(match name {
        ["LDL" | "STL", ..] if operands.contains("[R1]") || operands.contains("[R1+") => {
            Variant::FixedSlot
        }
        ["MUFU", "SIN" | "COS", ..] => Variant::Sine,
        ["MUFU", "EX2", ..] => Variant::Exponential,
        ["MUFU", "LG2", ..] => Variant::Logarithm,
        ["MUFU", "RCP" | "RCP64H", ..] => Variant::Reciprocal,
        ["MUFU", "RSQ" | "RSQ64H" | "SQRT", ..] => Variant::Root,
        ["MUFU", "TANH", ..] => Variant::Tanh,
        _ => return None,
    })
}

/// Returns the pipes that were seen.
fn compare(path: &Path) -> BTreeSet<Pipe> {
    let bytes = fs::read(path).unwrap();
    let cubin = Cubin::parse(&bytes).unwrap();
    let (sm, mut pipes) = (cubin.architecture().0, BTreeSet::new());
    for (symbol, instructions) in listing::functions(path, "-gi") {
        let code = cubin.function(&symbol).unwrap().machine_code().unwrap();
        for listed in instructions {
            let (offset, at) = (
                listed.offset,
                format!("{} in {}", listed.text, path.display()),
            );
            let name: Vec<_> = parts(&listed.text).1.split('.').collect();
            assert_eq!(code.pipe_at(offset), Some(expected_pipe(&name, sm)), "{at}");
            assert_eq!(code.access_bytes_at(offset), expected_bytes(&name), "{at}");
            assert_eq!(
                code.variant_at(offset),
                expected_variant(&name, &listed.text),
                "{at}"
            );
            let product = if sm >= 86 { 2 } else { 1 };
            let passes = match name[..] {
                _ if listed.text.starts_with("@!PT") => Some(0),
                ["FFMA" | "MUFU", ..] | ["HMMA", "1688", ..] => Some(1),
                ["FFMA2", ..] | ["HMMA", "16816", ..] => Some(2),
                ["IMAD", "WIDE" | "HI", ..] => Some(2 * product),
                ["IMAD", ..] => Some(product),
                _ => None,
            };
            assert!(passes.is_none() || passes == code.passes_at(offset), "{at}");
            pipes.extend(code.pipe_at(offset));
        }
    }
    pipes
}

fn assembled(name: &str, target: &str) -> PathBuf {
    let (output, flags) = (
        format!("{name}-{target}.cubin"),
        format!("-arch=sm_{target}"),
    );
    toolkit::make(
        &output,
        "ptxas",
        &flags,
        &[toolkit::source(&format!("{name}.ptx"))],
    )
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn every_pipe_on_every_architecture() {
    for sm in [75, 80, 86, 87, 88, 89, 90, 100, 103, 107, 110, 120, 121] {
        let mut pipes = BTreeSet::new();
        for (name, oldest) in [("math", 75), ("units", 80), ("narrow", 89), ("bulk", 90)] {
            if sm >= oldest {
                pipes.extend(compare(&assembled(name, &sm.to_string())));
            }
        }
        if ARCHITECTURES.contains(&sm) {
            pipes.extend(compare(&toolkit::cubin(sm, Build::Lines)));
        }
        // ptxas gives sm_107 no texture instructions.
        pipes.extend((sm == 107).then_some(Texture));
        assert_eq!(pipes.len(), MNEMONICS.len(), "sm_{sm}: {pipes:?}");
    }
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn the_tensor_cores_of_single_architectures() {
    for target in ["90a", "100a", "120a"] {
        assert!(compare(&assembled(&format!("tensor-{target}"), target)).contains(&Tensor));
    }
}

#[test]
#[ignore = "needs nvdisasm: run tests/run-heavy"]
fn code_from_other_compilers() {
    for name in ["lines", "jit-debug", "triton", "cupy", "numba"] {
        assert!(compare(&recording::cubin_path(name)).contains(&Global));
    }
}
