//! The checks of the host: its counters, Python, outside tools and the output folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use gpuprof_counters::{Counters, Machine, resolve};
use gpuprof_export::otf2::{self, NoLibrary};
use gpuprof_record::options::Options;
use gpuprof_report::cubin::{DisassembleError, nvdisasm_path};

use super::child::Runner;
use super::finding::{Finding, Reason};
use super::probe::Probe;
use super::trial::Trial;

const PYTHON_LOOP: &str = "import sys, time
print(sys.version.split()[0])
end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    sum(range(1000))";

/// Counts a real child, since some virtual machines open counters that never move.
pub fn hardware_counters() -> Finding {
    let machine = Machine::here();
    let groups = resolve("{cycles,instructions}", &machine).map_err(std::io::Error::other)?;
    let counters = Counters::open(&groups, &machine);
    Command::new(std::env::current_exe()?)
        .arg("--version")
        .output()?;
    let mut labels = Vec::new();
    for count in counters.finish(&Default::default()) {
        if count.result.clone()?.value == 0.0 {
            return Err(Reason::new(
                "counters_stuck",
                format_args!("{} opens but stays at 0", count.event.name),
                "In a virtual machine, pass the PMU through to the guest",
            ));
        }
        labels.push(count.label());
    }
    let cores: Vec<&str> = machine
        .cores()
        .into_iter()
        .map(|core| core.name())
        .collect();
    Ok(format!(
        "{} count, on {}",
        labels.join(" and "),
        cores.join(" and ")
    ))
}

pub fn perf_sampling(runner: Runner) -> Finding {
    with_growing_work(|seconds| {
        Trial::run(runner, Runner::command(Probe::Spin, seconds)?, &[])?.perf_sampling()
    })
}

/// A test loop is sampled from outside, and does not wait for that to begin. On a busy machine, or
/// where the kernel takes long over its first perf event, a short one can end unseen.
fn with_growing_work(trial: impl Fn(&str) -> Finding) -> Finding {
    let is_unexplained =
        |found: &Finding| (found.as_ref()).is_err_and(|reason| reason.code() == "internal_error");
    (["0.2", "1"].into_iter().map(&trial))
        .find(|found| !is_unexplained(found))
        .unwrap_or_else(|| trial("5"))
}

/// Tries `program` if that is a Python, and otherwise the one on PATH.
pub fn python_frames(runner: Runner, program: Option<&Path>) -> Finding {
    let named = program.filter(|path| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
    });
    let python = named.map(Path::to_owned).or_else(|| {
        which::which("python3")
            .or_else(|_| which::which("python"))
            .ok()
    });
    let python = python.ok_or_else(|| {
        Reason::new(
            "no_python",
            "There is no python3 on PATH to try",
            "To try another, run `gpuprof doctor /path/to/python`",
        )
    })?;
    // A wrapper script, such as pyenv's, would be the process that is sampled.
    let real = runner.output(Command::new(python).args([
        "-I",
        "-S",
        "-c",
        "import sys; print(sys.executable)",
    ]))?;
    let real = real.lines().next_back().unwrap_or_default();
    with_growing_work(|seconds| {
        let mut command = Command::new(real);
        command.args(["-I", "-S", "-c", PYTHON_LOOP, seconds]);
        let trial = Trial::run(runner, command, &[])?;
        trial.python_frames().map(|()| {
            format!(
                "read from {real} ({})",
                trial.printed.lines().next().unwrap_or_default()
            )
        })
    })
}

pub fn nvdisasm(runner: Runner) -> Finding {
    let missing = || {
        Reason::new(
            "no_nvdisasm",
            "Instruction text cannot be shown, though lines and stalls can",
            DisassembleError::NotInstalled,
        )
    };
    let path = nvdisasm_path().ok_or_else(missing)?;
    let printed = runner.output(Command::new(&path).arg("--version"))?;
    let release = printed
        .lines()
        .find_map(|line| line.split_once("release "))
        .map_or("of an unknown release", |(_, release)| release);
    Ok(format!("{} ({release})", path.display()))
}

pub fn otf2() -> Finding {
    let missing = |NoLibrary| Reason::new("no_libotf2", NoLibrary::CAUSE, NoLibrary::CURE);
    otf2::library().map(str::to_owned).map_err(missing)
}

pub fn output_folder() -> Finding {
    let named = Options::from_variables(|name| std::env::var_os(name))
        .0
        .output;
    let wanted = std::path::absolute(named.unwrap_or_else(|| PathBuf::from(".")))?;
    let folder = wanted
        .ancestors()
        .find(|folder| folder.exists())
        .unwrap_or(&wanted);
    let written = tempfile::tempfile_in(folder)
        .and_then(|mut file| file.write_all(&[0; 4096]).and_then(|()| file.sync_data()));
    written.map_err(|error| {
        Reason::new(
            "output_unwritable",
            format_args!("{} cannot be written to: {error}", folder.display()),
            "Choose another folder with GPUPROF_OUTPUT, or with `gpuprof record -o`",
        )
    })?;
    let space = rustix::fs::statvfs(folder).map_err(std::io::Error::from)?;
    Ok(format!(
        "{} is writable, with {:.1} GB free",
        folder.display(),
        space.f_bavail as f64 * space.f_frsize as f64 / 1e9
    ))
}
