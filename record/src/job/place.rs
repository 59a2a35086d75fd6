//! A process's place in its job, by the table of launchers.

use super::launchers::{LAUNCHERS, Launcher, Quirk};
use super::names::Lookup;

#[derive(Clone, Copy)]
pub struct Place {
    launcher: &'static Launcher,
    pub rank: u32,
    pub size: Option<u32>,
}

/// The rank and the job's size.
pub fn rank(lookup: Lookup) -> Option<(u32, Option<u32>)> {
    Place::innermost(lookup).map(|place| (place.rank, place.size))
}

fn number(lookup: Lookup, names: &[&str]) -> Option<u32> {
    (names.iter()).find_map(|name| lookup(name)?.trim().parse().ok())
}

/// The values of these variables, if the first is set.
fn joined(lookup: Lookup, names: &[&str]) -> Option<String> {
    lookup(names.first()?)?;
    let values = names.iter().map(|name| lookup(name).unwrap_or_default());
    Some(values.collect::<Vec<_>>().join("/"))
}

impl Place {
    pub fn innermost(lookup: Lookup) -> Option<Self> {
        let mut places = Self::all(lookup);
        let first = places.next()?;
        // Where an MPI launcher starts one DeepSpeed on each node, DeepSpeed's ranks are the many.
        let is_within = |place: &Self| {
            place.launcher.quirk == Quirk::Convention
                && first.launcher.quirk != Quirk::Torchrun
                && lookup("LOCAL_RANK").is_some()
                && place.size > first.size
        };
        Some(places.find(is_within).unwrap_or(first))
    }

    fn all(lookup: Lookup) -> impl Iterator<Item = Self> {
        (LAUNCHERS.iter()).filter_map(move |launcher| Self::under(launcher, lookup))
    }

    fn under(launcher: &'static Launcher, lookup: Lookup) -> Option<Self> {
        let rank = number(lookup, launcher.rank)?;
        if let Some(proof) = launcher.proof {
            lookup(proof)?;
        }
        let rank = match launcher.quirk {
            Quirk::Slurm if in_slurm_shell(lookup) => return None,
            Quirk::Pbs if number(lookup, &["PBS_TASKNUM"]) == Some(1) => return None,
            Quirk::CountsFromOne => rank.checked_sub(1)?,
            _ => rank,
        };
        Some(Self {
            launcher,
            rank,
            size: number(lookup, launcher.size),
        })
    }

    /// What the launchers give every rank of this job, and no rank of another.
    pub fn job(self, lookup: Lookup) -> Option<String> {
        let around = || Self::all(lookup).find_map(|place| place.own_job(lookup));
        let rendezvous = || {
            joined(lookup, &["MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE"])
                .filter(|_| self.is_on_one_host(lookup) == Some(false))
        };
        self.own_job(lookup).or_else(around).or_else(rendezvous)
    }

    fn own_job(self, lookup: Lookup) -> Option<String> {
        let id = (self.launcher.ids.iter()).find_map(|names| joined(lookup, names))?;
        if self.launcher.quirk != Quirk::Torchrun || !id.starts_with("none/") {
            return Some(id);
        }
        // FOLDER/attempt_N/LOCAL_RANK/error.json, where each torchrun makes a folder of its own.
        let file = lookup("TORCHELASTIC_ERROR_FILE")?;
        let attempt = file.rsplitn(3, '/').nth(2)?;
        (attempt.contains("/attempt_") && self.is_on_one_host(lookup)?).then(|| attempt.into())
    }

    fn is_on_one_host(self, lookup: Lookup) -> Option<bool> {
        Some(number(lookup, &["LOCAL_WORLD_SIZE", "LOCAL_SIZE"])? >= self.size?)
    }
}

/// The shell of `salloc` or `srun --pty` is task 0 of a step, but what is typed into it is no rank.
/// Nor is the script of a Flux instance that `srun` started.
fn in_slurm_shell(lookup: Lookup) -> bool {
    const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;
    lookup("SLURM_PTY_PORT").is_some()
        || lookup("FLUX_URI").is_some()
        || number(lookup, &["SLURM_STEP_ID"]).is_none_or(|step| step >= FIRST_SPECIAL_STEP)
}
