//! Under `mpirun gpuprof ./app` every rank has a launcher, and only one may print the summary.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use gpuprof_record::job::Job;
use gpuprof_record::options::Options;

/// The rank that ends last reports, so nobody waits. Where the job's size is unknown, the lowest
/// recorded rank does.
pub fn is_reporter(folder: &Path, job: &Job, options: &Options) -> bool {
    match (job.rank, job.world_size) {
        (None, _) => true,
        (Some(rank), None) => (0..rank).all(|lower| !options.selects(Some(lower))),
        (Some(rank), Some(size)) => {
            let expected = options
                .ranks
                .as_ref()
                .map_or(size, |ranks| ranks.count_below(size));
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
