//! Instruction text, from NVIDIA's nvdisasm where that is installed.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use super::elf::Elf;
use super::error::{Budget, CubinError};

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum DisassembleError {
    #[error(
        "nvdisasm was not found on PATH, in CUDA_HOME or among Python packages; install it with `pip install nvidia-cuda-nvdisasm`"
    )]
    NotInstalled,
    #[error("nvdisasm was stopped after {} s", .0.as_secs())]
    TimedOut(Duration),
    #[error(
        "nvdisasm failed ({0}); if it is older than the compiler, run `pip install -U nvidia-cuda-nvdisasm`"
    )]
    Failed(String),
    #[error("the cubin has no such function")]
    NoSuchFunction,
    #[error(transparent)]
    Cubin(#[from] CubinError),
    #[error("cannot run nvdisasm: {0}")]
    Io(#[from] io::Error),
}

/// The text of each instruction of one function, by offset. Branches name their target's offset.
pub fn disassemble(cubin: &[u8], symbol: &str) -> Result<BTreeMap<u64, String>, DisassembleError> {
    let nvdisasm = nvdisasm_path().ok_or(DisassembleError::NotInstalled)?;
    let elf = Elf::parse(cubin, &mut Budget::for_input(cubin.len()))?;
    let index = elf
        .function_symbol(symbol)
        .ok_or(DisassembleError::NoSuchFunction)?;
    let scratch = tempfile::tempdir()?;
    let input = scratch.path().join("code.cubin");
    fs::write(&input, cubin)?;
    let mut command = Command::new(nvdisasm);
    command
        .args(["-c", "-ndf", "-fun", &index.to_string()])
        .arg(input);
    Ok(parse_listing(
        &run(&mut command, scratch.path(), TIMEOUT)?,
        symbol,
    ))
}

pub fn nvdisasm_path() -> Option<PathBuf> {
    find_nvdisasm(|name| env::var_os(name).map(PathBuf::from))
}

fn find_nvdisasm(variable: impl Fn(&str) -> Option<PathBuf>) -> Option<PathBuf> {
    let path: Vec<_> = env::split_paths(&variable("PATH").unwrap_or_default()).collect();
    let mut prefixes: Vec<_> = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(&variable)
        .collect();
    prefixes.extend(
        path.iter()
            .filter_map(|folder| folder.parent().map(Path::to_owned)),
    );
    prefixes.extend(variable("HOME").map(|home| home.join(".local")));
    prefixes.push("/usr/local/cuda".into());
    let below_prefixes = prefixes.iter().flat_map(|prefix| {
        [prefix.join("bin")]
            .into_iter()
            .chain(python_tool_folders(prefix))
    });
    // A relative entry could pick up a file that came with a stranger's profile.
    let folders = path
        .iter()
        .cloned()
        .chain(below_prefixes)
        .filter(|folder| folder.is_absolute());
    folders
        .map(|folder| folder.join("nvdisasm"))
        .find(|tool| tool.is_file())
}

fn python_tool_folders(prefix: &Path) -> Vec<PathBuf> {
    let libraries = fs::read_dir(prefix.join("lib"))
        .into_iter()
        .flatten()
        .flatten();
    let pythons =
        libraries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"));
    let sites = pythons
        .flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.path().join(site)));
    let packages = [
        "nvidia/cu13/bin",
        "nvidia/cuda_nvdisasm/bin",
        "triton/backends/nvidia/bin",
    ];
    sites
        .flat_map(|site| packages.map(|package| site.join(package)))
        .collect()
}

/// Output goes to files, so that no pipe can fill while we wait.
fn run(
    command: &mut Command,
    scratch: &Path,
    timeout: Duration,
) -> Result<String, DisassembleError> {
    let (listing, errors) = (scratch.join("listing"), scratch.join("errors"));
    let mut child = command
        .stdin(Stdio::null())
        .stdout(File::create(&listing)?)
        .stderr(File::create(&errors)?)
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if started.elapsed() > timeout {
            child.kill()?;
            child.wait()?;
            return Err(DisassembleError::TimedOut(timeout));
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if !status.success() {
        return Err(DisassembleError::Failed(
            text(errors)?
                .lines()
                .last()
                .map_or(status.to_string(), str::to_owned),
        ));
    }
    Ok(text(listing)?)
}

fn parse_listing(listing: &str, symbol: &str) -> BTreeMap<u64, String> {
    let (mut instructions, mut labels, mut unplaced) =
        (BTreeMap::new(), HashMap::new(), Vec::new());
    let mut is_wanted = false;
    for row in listing.lines().map(str::trim) {
        if let Some(section) = row.strip_prefix(".section\t") {
            is_wanted = section
                .split(',')
                .next()
                .and_then(|name| name.strip_prefix(".text."))
                == Some(symbol);
        } else if !is_wanted {
            continue;
        } else if let Some((offset, text)) =
            row.strip_prefix("/*").and_then(|row| row.split_once("*/"))
            && let Ok(offset) = u64::from_str_radix(offset, 16)
        {
            labels.extend(unplaced.drain(..).map(|label| (label, offset)));
            instructions.insert(offset, text.trim_end_matches(';').trim());
        } else if row.starts_with(".L") {
            unplaced.extend(row.strip_suffix(':'));
        }
    }
    let with_target = |text: &str| {
        let (before, label) = text.strip_suffix(')')?.split_once("`(")?;
        Some(format!("{before}{:#x}", labels.get(label)?))
    };
    instructions
        .into_iter()
        .map(|(offset, text)| (offset, with_target(text).unwrap_or_else(|| text.to_owned())))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_comes_before_a_python_package() {
        let root = tempfile::tempdir().unwrap();
        let find = || find_nvdisasm(|name| (name == "PATH").then(|| root.path().join("bin")));
        for folder in ["lib/python3.12/site-packages/nvidia/cu13/bin", "bin"] {
            let tool = root.path().join(folder).join("nvdisasm");
            fs::create_dir_all(tool.parent().unwrap()).unwrap();
            fs::write(&tool, "").unwrap();
            assert_eq!(find(), Some(tool));
        }
    }

    #[test]
    fn a_tool_that_hangs_or_fails_is_an_error() {
        let scratch = tempfile::tempdir().unwrap();
        let hung = run(
            Command::new("sleep").arg("600"),
            scratch.path(),
            Duration::ZERO,
        );
        assert!(matches!(hung, Err(DisassembleError::TimedOut(_))));
        let failed = run(
            Command::new("sh").args(["-c", "echo too old >&2; exit 1"]),
            scratch.path(),
            TIMEOUT,
        );
        assert!(matches!(failed, Err(DisassembleError::Failed(reason)) if reason == "too old"));
    }
}
