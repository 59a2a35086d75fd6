//! The frameworks' caches on disk.

use super::*;

const VARIABLES: [&str; 3] = [
    "CUPY_CACHE_IN_MEMORY",
    "USE_PYTORCH_KERNEL_CACHE",
    "NUMBA_CACHE_DIR",
];

fn seen_by_program(set: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let mut command = sandbox.preloaded("printenv");
    for variable in VARIABLES {
        command.env_remove(variable);
    }
    command
        .args(VARIABLES)
        .envs(set.iter().copied())
        .run()
        .stdout
}

#[test]
fn caches_are_diverted_unless_the_user_has_chosen() {
    let diverted = format!("1\n0\n{}/gpuprof/numba\n", env!("CARGO_TARGET_TMPDIR"));
    assert_eq!(seen_by_program(&[]), diverted);
    assert_eq!(
        seen_by_program(&VARIABLES.map(|variable| (variable, "own"))),
        "own\n".repeat(3)
    );
    assert_eq!(seen_by_program(&[("GPUPROF_JIT_INFO", "off")]), "");
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn a_cache_that_stays_in_use_never_gets_our_build() {
    let sandbox = Sandbox::new();
    // A framework is known by the paths of its libraries.
    std::fs::create_dir(sandbox.path("cupy")).unwrap();
    sandbox.compile(
        "compilers/lookups.c",
        &["-DSIBLING=\"\"", "-shared", "-fPIC", "-o", "cupy/core.so"],
    );
    let [python, script] = python();
    for (also, in_memory, has_lines) in [
        ("./cupy/core.so", "1", true),
        ("./cupy/core.so", "0", false),
        ("", "0", true),
    ] {
        let variables = [("ALSO", also), ("CUPY_CACHE_IN_MEMORY", in_memory)];
        let [_, ours] = both_ways(&sandbox, &[&python, &script, "-arch=sm_90"], &variables);
        assert_eq!(ours.has_lines(), has_lines, "{variables:?}");
    }
}
