//! What names a run where neither gpuprof nor a launcher does.

use std::path::{Path, PathBuf};

use super::launchers::CIRCUMSTANCES;
use super::names::{Lookup, file_name_part, job_names, unique_id};
use super::place::Place;

/// Set by the first preloaded process for its descendants: an [`Origin`].
pub const ORIGIN_VARIABLE: &str = "GPUPROF_ORIGIN";

/// How many wrappers may stand between a rank and its launcher.
const ANCESTORS: usize = 8;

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

    /// For a rank whose launcher runs without gpuprof. Its fellows may have other parents and be
    /// on other hosts, so they are known by what they have in common. A later job that looks the
    /// same finds its ranks' places in the folder taken.
    fn of_rank(lookup: Lookup, place: Place) -> Self {
        let values: Vec<_> = CIRCUMSTANCES.iter().map(|name| lookup(name)).collect();
        let common = (place.size, place.job(lookup), values, hydra_address());
        let (id, label) = job_names(&format!("{common:?}"));
        Self {
            id,
            label,
            working_dir: std::env::current_dir().unwrap_or_default(),
        }
    }

    /// The origin of a process that inherited none.
    pub fn begin(lookup: Lookup, program: &Path) -> Self {
        match Place::innermost(lookup) {
            Some(place) => Self::of_rank(lookup, place),
            None => Self::here(program),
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

/// MPICH gives its ranks no id, but tells the proxy that starts them on each host where mpiexec listens.
fn hydra_address() -> Option<Vec<u8>> {
    let parent = |pid: &u32| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let fields = stat.rsplit(')').next()?;
        fields.split_whitespace().nth(1)?.parse().ok()
    };
    let ancestors = std::iter::successors(Some(std::os::unix::process::parent_id()), parent);
    ancestors.take(ANCESTORS).find_map(|pid| {
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        let mut words = line.split(|&byte| byte == 0);
        words.next()?.ends_with(b"hydra_pmi_proxy").then_some(())?;
        words.find(|&word| word == b"--control-port")?;
        words.next().map(Vec::from)
    })
}
