//! Every instruction's lines, against nvdisasm's.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use gpuprof_cubin::{Architecture, Cubin};

use crate::listing;
use crate::toolkit::{self, ARCHITECTURES, Build};

/// Returns the length of the longest chain.
fn compare(path: &Path) -> usize {
    let bytes = fs::read(path).unwrap();
    let cubin = Cubin::parse(&bytes).unwrap();
    let mut deepest = 0;
    for flag in ["-gi", "-gp"] {
        let listed = listing::functions(path, flag);
        assert!(listed.keys().eq(cubin.symbols()), "{}", path.display());
        for (symbol, instructions) in listed {
            let function = cubin.function(&symbol).unwrap();
            for instruction in instructions {
                let offset = instruction.offset;
                let ours: Vec<_> = if flag == "-gi" {
                    function
                        .source_chain(offset)
                        .iter()
                        .map(|place| (place.file.to_owned(), place.line))
                        .collect()
                } else {
                    let ptx = function
                        .ptx_line(offset)
                        .inspect(|ptx| assert!(ptx.text.is_some(), "{ptx:?} in {symbol}"));
                    ptx.iter()
                        .map(|ptx| (ptx.file.to_owned(), ptx.line))
                        .collect()
                };
                assert_eq!(
                    ours,
                    instruction.chain,
                    "{symbol}+{offset:#x} in {}",
                    path.display()
                );
                deepest = deepest.max(ours.len());
            }
        }
    }
    deepest
}

fn compare_architectures(build: Build, deepest: usize) {
    for architecture in ARCHITECTURES {
        let path = toolkit::cubin(architecture, build);
        assert!(compare(&path) >= deepest);
        let bytes = fs::read(path).unwrap();
        let cubin = Cubin::parse(&bytes).unwrap();
        assert_eq!(cubin.architecture(), Architecture(architecture));
        assert_eq!(cubin.has_debug_info(), build == Build::Debug);
    }
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn builds_with_line_info() {
    compare_architectures(Build::Lines, 4);
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn builds_with_debug_info() {
    compare_architectures(Build::Debug, 1);
}

#[test]
#[ignore = "needs nvcc and nvdisasm: run tests/run-heavy"]
fn linked_builds() {
    compare_architectures(Build::Linked, 4);
}

#[test]
#[ignore = "needs ptxas and nvdisasm: run tests/run-heavy"]
fn paths_of_every_shape() {
    let path = toolkit::make(
        "paths.cubin",
        "ptxas",
        "-arch=sm_90 -lineinfo",
        &[toolkit::source("paths.ptx")],
    );
    assert_eq!(compare(&path), 1);
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn an_inlined_function_has_its_own_name_or_none() {
    for build in [Build::Lines, Build::Linked] {
        let bytes = fs::read(toolkit::cubin(90, build)).unwrap();
        let cubin = Cubin::parse(&bytes).unwrap();
        let mut named = BTreeSet::new();
        for function in cubin
            .symbols()
            .map(|symbol| cubin.function(symbol).unwrap())
        {
            let places = (0..function.size_bytes())
                .step_by(16)
                .flat_map(|offset| function.source_chain(offset));
            for place in places.filter(|place| place.file.ends_with("nested.cuh")) {
                let expected = match place.line {
                    ..=6 => "innermost",
                    7..=11 => "middle",
                    _ => "outer",
                };
                if let Some(name) = place.function {
                    assert!(
                        name.starts_with("_Z") && name.contains(expected),
                        "{place:?}"
                    );
                    named.insert(expected);
                }
            }
        }
        assert!(named.len() >= 2, "{named:?}");
    }
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn exact_chains_tell_neighbouring_calls_apart() {
    let bytes = fs::read(toolkit::cubin(90, Build::Lines)).unwrap();
    let cubin = Cubin::parse(&bytes).unwrap();
    let function = cubin.function("neighbours").unwrap();
    let chains = (0..function.size_bytes())
        .step_by(16)
        .map(|offset| function.exact_chain(offset));
    let calls: BTreeSet<_> = chains
        .filter_map(|chain| Some(chain.get(1)?.line))
        .collect();
    assert_eq!(
        calls,
        ["cause: first neighbour", "cause: second neighbour"]
            .map(toolkit::line_marked)
            .into()
    );
}
