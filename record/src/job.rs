//! Which run a process belongs to, and its rank, worked out from the environment alone so that the
//! processes of a job agree without talking.

use std::path::{Path, PathBuf};

use crate::blob::BlobId;

/// Set by `gpuprof` for all its descendants: they belong to its run, whatever else they are.
pub const RUN_VARIABLE: &str = "GPUPROF_RUN";
/// Set by the first preloaded process for its descendants: an [`Origin`].
pub const ORIGIN_VARIABLE: &str = "GPUPROF_ORIGIN";
/// Set by the first process of a rank for its descendants: `RANK:ID`.
pub const RANK_LAUNCH_VARIABLE: &str = "GPUPROF_RANK_LAUNCH";

/// Looks a variable up. An empty one counts as unset.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn from_environment(name: &str) -> Option<String> {
    std::env::var_os(name)
        .map(|value| value.to_string_lossy().into_owned())
        .filter(|value| !value.is_empty())
}

/// The first process of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Unique to this start of the program.
    pub id: String,
    /// For the folder's name.
    pub label: String,
    pub working_dir: PathBuf,
}

impl Origin {
    /// This process, about to run `program`.
    fn here(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        Self {
            id: unique_id(),
            label: format!("{}-{}", file_name_part(&name), std::process::id()),
            working_dir: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// For a rank whose launcher runs without gpuprof: the ranks that it started on this host are
    /// known by their common parent.
    fn of_siblings() -> Self {
        let parent = std::os::unix::process::parent_id();
        let stat = std::fs::read_to_string(format!("/proc/{parent}/stat")).unwrap_or_default();
        let start_ticks = stat
            .rsplit(')')
            .next()
            .and_then(|fields| fields.split_whitespace().nth(19));
        Self {
            id: format!("{}-{parent}-{}", boot_id(), start_ticks.unwrap_or_default()),
            label: format!("job-{parent}"),
            working_dir: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// The origin of a process that inherited none.
    pub fn begin(lookup: Lookup, program: &Path) -> Self {
        if rank(lookup).is_some() {
            Self::of_siblings()
        } else {
            Self::here(program)
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (id, rest) = text.split_once(':')?;
        let (label, working_dir) = rest.split_once(':')?;
        Some(Self {
            id: id.into(),
            label: file_name_part(label),
            working_dir: working_dir.into(),
        })
    }

    pub fn to_variable(&self) -> String {
        format!("{}:{}:{}", self.id, self.label, self.working_dir.display())
    }
}

pub fn boot_id() -> String {
    let text = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    text.trim().into()
}

pub fn unique_id() -> String {
    let now = std::time::SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default();
    format!("{:x}-{}", now.as_nanos(), std::process::id())
}

/// At most 40 characters that need no quoting in a shell.
pub fn file_name_part(text: &str) -> String {
    text.chars()
        .take(40)
        .map(|c| {
            if c.is_ascii_alphanumeric() || "._-".contains(c) {
                c
            } else {
                '_'
            }
        })
        .collect()
}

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
        let (rank, world_size) =
            rank(lookup).map_or((None, None), |(rank, size)| (Some(rank), size));
        if let Some(id) = lookup(RUN_VARIABLE) {
            return Self {
                id,
                label: origin.label.clone(),
                rank,
                world_size,
                rank_launch: None,
            };
        }
        let digest = |text: &str| BlobId::of(text.as_bytes()).to_string();
        let (id, label) = match (named, rank.and_then(|_| launcher_job(lookup))) {
            (Some(name), _) => (digest(name), file_name_part(name)),
            (None, Some(job)) => (digest(&job), format!("job-{}", &digest(&job)[..8])),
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
    let (rank, _) = rank(lookup)?;
    inherited_rank_launch(lookup, rank)
        .is_none()
        .then(|| format!("{rank}:{}", unique_id()))
}

fn inherited_rank_launch(lookup: Lookup, rank: u32) -> Option<String> {
    lookup(RANK_LAUNCH_VARIABLE).filter(|launch| launch.starts_with(&format!("{rank}:")))
}

/// The rank and the job's size. Launchers nest (torchrun or mpirun under Slurm), so the ones that
/// run innermost come first.
pub fn rank(lookup: Lookup) -> Option<(u32, Option<u32>)> {
    let number = |name: &str| lookup(name)?.trim().parse::<u32>().ok();
    // (rank, size, a variable that shows the rank to be real)
    [
        ("RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID"),
        (
            "OMPI_COMM_WORLD_RANK",
            "OMPI_COMM_WORLD_SIZE",
            "OMPI_COMM_WORLD_RANK",
        ),
        ("PMI_RANK", "PMI_SIZE", "PMI_RANK"),
        ("PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_RANK"),
        ("RANK", "WORLD_SIZE", "WORLD_SIZE"),
        // A batch script has SLURM_PROCID too, but no step.
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID"),
    ]
    .into_iter()
    .filter(|(rank, ..)| *rank != "SLURM_PROCID" || !in_slurm_shell(lookup))
    .find_map(|(rank, size, proof)| {
        lookup(proof)?;
        Some((
            number(rank)?,
            number(size).or_else(|| number("SLURM_NTASKS").filter(|_| rank == "SLURM_PROCID")),
        ))
    })
}

/// The shell of `salloc` or `srun --pty` is task 0 of a step, but what is typed into it is no rank.
fn in_slurm_shell(lookup: Lookup) -> bool {
    const FIRST_SPECIAL_STEP: u32 = 0xffff_fff0;
    let step = lookup("SLURM_STEP_ID").and_then(|step| step.parse::<u32>().ok());
    lookup("SLURM_PTY_PORT").is_some() || step.is_none_or(|step| step >= FIRST_SPECIAL_STEP)
}

/// What the launcher gives every rank of one job, and no rank of another.
pub fn launcher_job(lookup: Lookup) -> Option<String> {
    let both = |first, second| {
        Some(format!(
            "{}/{}",
            lookup(first)?,
            lookup(second).unwrap_or_default()
        ))
    };
    // Under Slurm, mpirun's ranks inherit the step of its daemons, which its own node does not have.
    let open_mpi = || both("OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE");
    let pmi = || lookup("PMI_JOBID").or_else(|| lookup("PMI_KVSNAME"));
    let slurm = || lookup("SLURM_STEP_ID").and(both("SLURM_JOB_ID", "SLURM_STEP_ID"));
    // torchrun's default id is the word "none".
    let torchrun = || {
        both("TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT")
            .filter(|id| !id.starts_with("none/"))
    };
    torchrun()
        .or_else(open_mpi)
        .or_else(|| both("PMIX_NAMESPACE", "SLURM_JOB_ID"))
        .or_else(|| lookup("OMPI_MCA_ess_base_jobid"))
        .or_else(pmi)
        .or_else(slurm)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(variables: &str, named: Option<&str>) -> Job {
        let lookup = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=').map(String::from))
        };
        Job::identify(
            &lookup,
            named,
            &Origin::parse("origin:app-7:/home").unwrap(),
        )
    }

    #[test]
    fn ranks_come_from_the_innermost_launcher() {
        for (variables, rank, size) in [
            (
                "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=8 SLURM_PROCID=1 SLURM_STEP_ID=0",
                Some(3),
                Some(8),
            ),
            ("PMI_RANK=2 PMI_SIZE=4", Some(2), Some(4)),
            ("PMIX_RANK=5", Some(5), None),
            (
                "SLURM_PROCID=6 SLURM_STEP_ID=0 SLURM_NTASKS=9",
                Some(6),
                Some(9),
            ),
            (
                "RANK=7 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=none PMI_RANK=1",
                Some(7),
                Some(16),
            ),
            ("SLURM_PROCID=0 SLURM_NTASKS=9", None, None),
            ("SLURM_PROCID=0 SLURM_STEP_ID=4294967290", None, None),
            (
                "SLURM_PROCID=0 SLURM_STEP_ID=0 SLURM_PTY_PORT=4",
                None,
                None,
            ),
            ("RANK=1", None, None),
            ("PMI_RANK=first", None, None),
        ] {
            let job = job(variables, None);
            assert_eq!((job.rank, job.world_size), (rank, size), "{variables}");
        }
    }

    #[test]
    fn ranks_of_one_job_agree_and_jobs_differ() {
        let slurm = |rank, step| {
            job(
                &format!("SLURM_PROCID={rank} SLURM_JOB_ID=9 SLURM_STEP_ID={step}"),
                None,
            )
        };
        assert_eq!(
            (slurm(0, 1).id, slurm(0, 1).label),
            (slurm(5, 1).id, slurm(5, 1).label)
        );
        assert_ne!(slurm(0, 1).id, slurm(0, 2).id);
        assert_eq!(job("RANK=1 TORCHELASTIC_RUN_ID=none", None).id, "origin");
        assert_eq!(
            job("PMI_RANK=1", Some("a b")).default_folder(),
            Path::new("gpuprof-a_b")
        );
        assert_eq!(
            job("GPUPROF_RUN=run PMIX_RANK=1 PMIX_NAMESPACE=7", None).id,
            "run"
        );
    }
}
