//! Builds the injected library with a nested cargo, for the launcher to embed: `cargo install`
//! installs executables only.

use std::env;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Links the embedded files, if set. Packages use it to target an old glibc.
const LINKER: &str = "GPUPROF_EMBEDDED_LINKER";

fn main() {
    for input in [
        "Cargo.toml",
        "Cargo.lock",
        "cupti-sys",
        "record",
        "counters",
        "process",
        "memory",
        "writer",
        "forcing",
        "stacks",
        "handover",
        "ranges",
        "sampler",
        "status",
        "inject",
        "samples/matrix-mul",
        "samples/source_path.rs",
    ] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    println!("cargo::rerun-if-env-changed={LINKER}");
    let flags = [
        "--lib",
        "--crate-type",
        "cdylib",
        "--",
        // A program may dlclose the library, as NVTX does, while our threads run in it.
        "-Clink-arg=-Wl,-z,nodelete",
        // With an unwinder of its own, the library does not load libgcc_s into every process, ahead
        // of the newer copy that the program may bundle.
        "-lstatic:-bundle=gcc_eh",
    ];
    let library = build("gpuprof-inject", "library", &flags).join("libgpuprof_inject.so");
    embed(&library, "LIBRARY");
    let sample = build("matrix-mul", "release", &["--"]).join("matrixMulDynlinkJIT");
    embed(&sample, "SAMPLE");
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// Returns the folder of the package's artifacts. `optimized` is its profile in a release build.
/// `flags` hold a `--`, and end with rustc's.
fn build(package: &str, optimized: &str, flags: &[&str]) -> PathBuf {
    let out = PathBuf::from(variable("OUT_DIR"));
    // Above OUT_DIR, so that check, test and build share one nested build.
    let target_dir = out.ancestors().nth(3).unwrap_or(&out).join("embedded");
    let (profile, folder) = if variable("PROFILE") == "release" {
        (optimized, optimized)
    } else {
        ("dev", "debug")
    };
    let target = variable("TARGET");
    let status = Command::new(variable("CARGO"))
        .args([
            "rustc",
            "--locked",
            "--package",
            package,
            "--profile",
            profile,
            "--target",
            &target,
            "--target-dir",
        ])
        .arg(&target_dir)
        .args(flags)
        .args(env::var(LINKER).map(|linker| format!("-Clinker={linker}")))
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()
        .expect("cargo runs");
    assert!(status.success(), "building {package} failed");
    target_dir.join(target).join(folder)
}

/// Gives the launcher `NAME_FILE` and `NAME_HASH` at compile time.
fn embed(file: &Path, name: &str) {
    let bytes = std::fs::read(file).expect("the nested build leaves its artifact");
    let mut hash = DefaultHasher::new();
    hash.write(&bytes);
    let copy = Path::new(&variable("OUT_DIR")).join(name);
    std::fs::write(&copy, bytes).expect("OUT_DIR is writable");
    println!("cargo::rustc-env={name}_FILE={}", copy.display());
    println!("cargo::rustc-env={name}_HASH={:016x}", hash.finish());
}
