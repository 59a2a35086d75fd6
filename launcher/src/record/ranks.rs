//! Under `mpirun gpuprof ./app` every rank has a launcher, and only one may print the summary.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use gpuprof_record::job::Job;
use gpuprof_record::options::RankSet;

/// Programs and Python modules that start ranks of their own.
const LAUNCHERS: &[&str] = &[
    "torchrun",
    "torch.distributed.run",
    "torch.distributed.launch",
    "deepspeed",
    "deepspeed.launcher.launch",
    "accelerate",
    "horovodrun",
    "mpirun",
    "mpiexec",
    "srun",
];

/// Whether the command is a launcher, so that its own rank is not that of the processes that matter.
pub fn starts_ranks(command: &[OsString]) -> bool {
    let Some(program) = command.first().and_then(|word| Path::new(word).file_name()) else {
        return false;
    };
    let is_python = program.as_encoded_bytes().starts_with(b"python");
    let is_option = |word: &&OsString| word.as_encoded_bytes().starts_with(b"-");
    let module = command[1..].iter().find(|word| !is_option(word));
    let name = module.filter(|_| is_python).map_or(program, |it| it);
    LAUNCHERS.iter().any(|launcher| name == *launcher)
}

/// The rank that ends last reports, so nobody waits. Where the job's size is unknown, the lowest
/// recorded rank does.
pub fn is_reporter(folder: &Path, job: &Job, selected: Option<&RankSet>) -> bool {
    match (job.rank, job.world_size) {
        (None, _) => true,
        (Some(rank), None) => {
            (0..rank).all(|lower| selected.is_some_and(|ranks| !ranks.contains(lower)))
        }
        (Some(rank), Some(size)) => {
            let expected = selected.map_or(size, |ranks| ranks.count_below(size));
            ends_last(folder, rank, expected).unwrap_or(false)
        }
    }
}

fn ends_last(folder: &Path, rank: u32, expected: u32) -> io::Result<bool> {
    let ended = folder.join("ranks/ended");
    fs::create_dir_all(&ended)?;
    File::create(ended.join(rank.to_string()))?;
    Ok(fs::read_dir(&ended)?.count() >= expected as usize
        && File::create_new(folder.join("ranks/reported")).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launchers_are_known_as_programs_and_as_modules() {
        for (line, expected) in [
            ("/venv/bin/torchrun --nnodes 2 train.py", true),
            ("python3 -u -m torch.distributed.run train.py", true),
            ("python3 train.py --engine deepspeed", false),
            ("./app torchrun", false),
        ] {
            let command: Vec<_> = line.split(' ').map(OsString::from).collect();
            assert_eq!(starts_ranks(&command), expected, "{line}");
        }
    }
}
