//! What to load, and why it may fail.

use std::path::PathBuf;

use gpuprof_model::Selection;
use gpuprof_record::KernelRule;

/// What to load.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub folders: Vec<PathBuf>,
    pub selection: Selection,
    /// `(from, to)` rules that find moved source files.
    pub source_map: Vec<(String, String)>,
    /// Look up symbols and source even for folders that this user did not record.
    pub trusted: bool,
    /// Which further kernels are communication.
    pub communication: Vec<KernelRule>,
}

impl Request {
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        Self {
            folders: vec![folder.into()],
            ..Self::default()
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot open the profile {}: {error}", folder.display())]
    Folder {
        folder: PathBuf,
        error: std::io::Error,
    },
    #[error("{} is not a gpuprof profile; name the folder that `gpuprof record` made, or one with torch.profiler traces", .0.display())]
    NotAProfile(PathBuf),
    #[error("{} is not a gpuprof profile or a torch.profiler trace: {reason}; name the folder that `gpuprof record` made, or the file that `export_chrome_trace` wrote", file.display())]
    NotATrace { file: PathBuf, reason: &'static str },
    #[error("cannot read {}: {reason}", file.display())]
    Unreadable { file: PathBuf, reason: String },
    #[error("the profile has no rank {rank}; {known}")]
    NoSuchRank { rank: u32, known: String },
    #[error("the profile has no window {window}; {known}")]
    NoSuchWindow { window: u32, known: String },
    #[error("the profile has no NVTX range named `{name}`; {known}")]
    NoSuchRange { name: String, known: String },
    #[error("cannot cut the profile: {0}")]
    BadCut(String),
}
