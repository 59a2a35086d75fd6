//! The job of a process.

use std::path::PathBuf;

use super::names::{Lookup, digest, file_name_part, job_names, unique_id};
use super::origin::Origin;
use super::place::Place;

/// Set by `gpuprof` for all its descendants: they belong to its run, whatever else they are.
pub const RUN_VARIABLE: &str = "GPUPROF_RUN";
/// Set by the first process of a rank for its descendants: `RANK:ID`.
pub const RANK_LAUNCH_VARIABLE: &str = "GPUPROF_RANK_LAUNCH";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub id: String,
    /// The default folder is `gpuprof-LABEL`.
    pub label: String,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    /// Tells two launches of one rank apart, where the job's id may have been used before.
    pub rank_launch: Option<String>,
}

impl Job {
    /// `named` is the `--job` option.
    pub fn identify(lookup: Lookup, named: Option<&str>, origin: &Origin) -> Self {
        let place = Place::innermost(lookup);
        let rank = place.map(|place| place.rank);
        let world_size = place.and_then(|place| place.size);
        if let Some(id) = lookup(RUN_VARIABLE) {
            return Self {
                id,
                label: origin.label.clone(),
                rank,
                world_size,
                rank_launch: None,
            };
        }
        let (id, label) = match (named, place.and_then(|place| place.job(lookup))) {
            (Some(name), _) => (digest(name), file_name_part(name)),
            (None, Some(job)) => job_names(&job),
            (None, None) => (origin.id.clone(), origin.label.clone()),
        };
        let rank_launch = rank.and_then(|rank| inherited_rank_launch(lookup, rank));
        Self {
            id,
            label,
            rank,
            world_size,
            rank_launch,
        }
    }

    pub fn default_folder(&self) -> PathBuf {
        format!("gpuprof-{}", self.label).into()
    }
}

/// The value to give [`RANK_LAUNCH_VARIABLE`], if this is the first process of a rank.
pub fn new_rank_launch(lookup: Lookup) -> Option<String> {
    let rank = Place::innermost(lookup)?.rank;
    inherited_rank_launch(lookup, rank)
        .is_none()
        .then(|| format!("{rank}:{}", unique_id()))
}

fn inherited_rank_launch(lookup: Lookup, rank: u32) -> Option<String> {
    lookup(RANK_LAUNCH_VARIABLE).filter(|launch| launch.starts_with(&format!("{rank}:")))
}
