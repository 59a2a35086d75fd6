//! Line info for what NVRTC, nvJitLink, JAX and the driver compile. The compilers are the real ones.

mod bare_ptx;
mod builds;
mod caches;
mod cures;
mod images;
mod jax;
mod lookups;
mod saved_files;
mod texts;

use std::collections::BTreeMap;
use std::process::Command;

use object::{Object, ObjectSection};

use crate::harness::{Ran, Run, Sandbox, in_tests};

const SOURCE: &str = include_str!("../../../samples/known/kernels/known.cu");
const SMALL_SOURCE: &str = "__global__ void work(float *x) { *x += 1; }";
const NVRTC: &str = "cu13/lib/libnvrtc.so.13";
const NVJITLINK: &str = "cu13/lib/libnvJitLink.so.13";

fn library(path: &str) -> String {
    let tools = std::env::var("TEST_TOOLS").expect("tests/run-heavy sets TEST_TOOLS");
    format!("{tools}/jit/nvidia/{path}")
}

/// Builds a program of `tests/programs/compilers` that links one of NVIDIA's libraries.
fn linked(sandbox: &Sandbox, source: &str, compiler: &str, flags: &[&str]) -> String {
    let run_path = format!("-Wl,-rpath,{}", library("cu13/lib"));
    let compiler = library(compiler);
    let flags = [&[compiler.as_str(), &run_path], flags].concat();
    sandbox.compile(&format!("compilers/{source}"), &flags)
}

fn python() -> [String; 2] {
    let script = in_tests("programs/compilers/compile.py");
    ["python3".into(), script.display().to_string()]
}

/// The sample's PTX, as a compiler without line info would have written it.
fn bare_ptx() -> String {
    let ptx = include_str!("../../../samples/known/kernels/known.ptx");
    let is_debug = |line: &&str| matches!(line.split_whitespace().next(), Some(".loc" | ".file"));
    let code = ptx.split(".section").next().unwrap().lines();
    code.filter(|line| !is_debug(line))
        .map(|line| format!("{line}\n"))
        .collect()
}

#[derive(PartialEq)]
struct Cubin(Vec<u8>);

impl Cubin {
    fn sections(&self, prefix: &str) -> BTreeMap<String, &[u8]> {
        let file = object::File::parse(&self.0[..]).unwrap();
        file.sections()
            .map(|section| (section.name().unwrap().to_owned(), section.data().unwrap()))
            .filter(|(name, _)| name.starts_with(prefix))
            .collect()
    }

    fn has_lines(&self) -> bool {
        !self.sections(".nv_debug_line_sass").is_empty()
    }

    #[track_caller]
    fn assert_is_with_lines(&self, plain: &Self) {
        assert!(self.has_lines() && !plain.has_lines());
        assert!(!plain.sections(".text.").is_empty());
        for code in [".text.", ".nv.constant"] {
            assert!(
                self.sections(code) == plain.sections(code),
                "{code} differs"
            );
        }
    }
}

/// Runs a program that writes a cubin to `$OUT`, alone and preloaded. It must print the same.
#[track_caller]
fn both_ways(sandbox: &Sandbox, words: &[&str], variables: &[(&str, &str)]) -> [Cubin; 2] {
    let run = |mut command: Command| -> (Ran, Cubin) {
        let out = sandbox.path("out.cubin");
        command
            .args(&words[1..])
            .env("OUT", &out)
            .env("SOURCE", SMALL_SOURCE);
        command
            .env("COMPILER", library(NVRTC))
            .envs(variables.iter().copied());
        (command.succeeds(), Cubin(std::fs::read(out).unwrap()))
    };
    // Without a driver, NVIDIA's compilers keep no cache.
    let mut preloaded = sandbox.command(words[0]);
    preloaded.env("LD_PRELOAD", sandbox.library());
    let ((alone, plain), (profiled, ours)) = (run(sandbox.command(words[0])), run(preloaded));
    assert_eq!(
        (alone.stdout, alone.stderr),
        (profiled.stdout, profiled.stderr)
    );
    [plain, ours]
}
