//! The real JAX, compiling for a GPU that is not there.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

/// Runs the real one, and keeps the cubin of the kernel.
const PTXAS: &str = r#"#!/bin/sh
"$TEST_TOOLS/cuda/nvidia/cu13/bin/ptxas" "$@" || exit
while [ $# -gt 0 ] && [ "$1" != -o ]; do shift; done
if [ $# -gt 0 ] && grep -q _fusion "$2"; then cp "$2" out.cubin; fi
"#;
const FLAGS: &str = "--xla_gpu_cuda_data_dir=cuda";

fn with_toolkit() -> Sandbox {
    let sandbox = Sandbox::new();
    let (ptxas, tools) = (sandbox.path("cuda/bin/ptxas"), library("../.."));
    std::fs::create_dir_all(sandbox.path("cuda/bin")).unwrap();
    std::fs::write(&ptxas, PTXAS).unwrap();
    std::fs::set_permissions(ptxas, PermissionsExt::from_mode(0o755)).unwrap();
    symlink(
        format!("{tools}/cuda/nvidia/cu13/nvvm"),
        sandbox.path("cuda/nvvm"),
    )
    .unwrap();
    sandbox
}

fn compile(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Cubin {
    std::fs::remove_file(sandbox.path("out.cubin")).ok();
    sandbox
        .command(library("../../venv/bin/python"))
        .arg(in_tests("programs/compilers/with_jax.py"))
        .env("PYTHONPATH", library("../../jax"))
        .envs([
            ("JAX_PLATFORMS", "cpu"),
            ("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1"),
            ("XLA_FLAGS", FLAGS),
        ])
        .envs(variables.iter().copied())
        .succeeds();
    Cubin(std::fs::read(sandbox.path("out.cubin")).unwrap())
}

fn cached(sandbox: &Sandbox) -> usize {
    let names = std::fs::read_dir(sandbox.path("cache")).unwrap();
    names
        .filter(|entry| entry.as_ref().unwrap().path().is_file())
        .count()
}

#[test]
#[ignore = "needs JAX and ptxas: run tests/run-heavy"]
fn jax_gets_ptx_lines_with_the_same_machine_code_and_caches_none_of_it() {
    let sandbox = with_toolkit();
    let ours = compile(&sandbox, &[("LD_PRELOAD", &sandbox.library())]);
    assert_eq!(cached(&sandbox), 0);
    ours.assert_is_with_lines(&compile(&sandbox, &[]));
    assert!(cached(&sandbox) > 0);

    std::fs::write(sandbox.path("ours.cubin"), &ours.0).unwrap();
    let section = ours.sections(".text.").into_keys().next().unwrap();
    let symbol = section.trim_start_matches(".text.");
    let report = sandbox.profile("compilers/load.c", &["--", "file", "ours.cubin", symbol]);
    assert_eq!(report.kernel(symbol)["line_kind"], "ptx");
}

#[test]
#[ignore = "needs JAX and ptxas: run tests/run-heavy"]
fn the_users_own_settings_for_jax_are_left_alone() {
    let own_flags = format!("{FLAGS}\n--xla_gpu_generate_line_info=false");
    for own in [
        ("XLA_FLAGS", "flags.txt"),
        ("JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES", "-1"),
    ] {
        let sandbox = with_toolkit();
        std::fs::write(sandbox.path("flags.txt"), &own_flags).unwrap();
        let cubin = compile(&sandbox, &[("LD_PRELOAD", &sandbox.library()), own]);
        assert!(!cubin.has_lines(), "{own:?}");
    }
}
