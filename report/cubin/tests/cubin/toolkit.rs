//! Builds the CUDA sources in `tests/cuda` with NVIDIA's tools, once for all tests.

use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

pub const ARCHITECTURES: [u32; 7] = [75, 80, 86, 89, 90, 100, 120];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Build {
    Lines,
    Debug,
    /// Two units compiled with `-rdc` and joined by nvlink.
    Linked,
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cuda")
        .join(name)
}

pub fn run<A: AsRef<OsStr>>(tool: &str, arguments: impl IntoIterator<Item = A>) -> String {
    let output = Command::new(tool).args(arguments).output();
    let output = output.unwrap_or_else(|error| panic!("{tool}: {error}: run tests/run-heavy"));
    assert!(
        output.status.success(),
        "{tool}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Outputs outlive a test run, under a name that changes with the sources and the compiler.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    run("nvcc", ["--version"]).hash(&mut hasher);
    include_str!("toolkit.rs").hash(&mut hasher);
    for folder in [source(""), source("include")] {
        let mut paths: Vec<_> = fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        paths
            .iter()
            .for_each(|path| (path, fs::read(path).ok()).hash(&mut hasher));
    }
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cubins-{:x}", hasher.finish()));
    fs::create_dir_all(&folder).unwrap();
    folder
});

/// Runs `tool flags inputs -o NAME`, unless that output is there.
pub fn make(name: &str, tool: &str, flags: &str, inputs: &[PathBuf]) -> PathBuf {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let output = CACHE.join(name);
    if !output.exists() {
        let partial = CACHE.join(format!("{}-{name}", std::process::id()));
        let paths = inputs.iter().map(|input| input.as_os_str());
        run(
            tool,
            flags
                .split(' ')
                .map(OsStr::new)
                .chain(paths)
                .chain(["-o".as_ref(), partial.as_os_str()]),
        );
        fs::rename(partial, &output).unwrap();
    }
    output
}

pub fn cubin(architecture: u32, build: Build) -> PathBuf {
    let (nvcc_flags, ptxas_flags) = match build {
        Build::Lines => ("-lineinfo", "-lineinfo"),
        Build::Debug => ("-G", "-g --dont-merge-basicblocks --return-at-end"),
        Build::Linked => ("-lineinfo -rdc=true", "-lineinfo -c"),
    };
    // Async copies came with sm_80; one PTX serves every architecture from there.
    let oldest = architecture.min(80);
    let unit = |name: &str| {
        let flags = format!("-ptx -arch=compute_{oldest} {nvcc_flags}");
        let ptx = make(
            &format!("{name}-{build:?}-{oldest}.ptx"),
            "nvcc",
            &flags,
            &[source(&format!("{name}.cu"))],
        );
        let flags = format!("-arch=sm_{architecture} {ptxas_flags}");
        make(
            &format!("{name}-{build:?}-{architecture}.cubin"),
            "ptxas",
            &flags,
            &[ptx],
        )
    };
    match build {
        Build::Lines | Build::Debug => unit("kernels"),
        Build::Linked => make(
            &format!("linked-{architecture}.cubin"),
            "nvlink",
            &format!("-arch=sm_{architecture}"),
            &[unit("second"), unit("kernels")],
        ),
    }
}

/// The line of `kernels.cu` that ends with this comment.
pub fn line_marked(comment: &str) -> u32 {
    let text = fs::read_to_string(source("kernels.cu")).unwrap();
    text.lines()
        .position(|line| line.ends_with(&format!("// {comment}")))
        .expect(comment) as u32
        + 1
}
