//! Words the reasons that processes have left for why their use of CUDA could not be seen.

use std::path::Path;

use gpuprof_record::Notice;
use gpuprof_record::wire::Unseen;

use crate::program;

/// More than this say nothing new.
const MOST_NOTES: usize = 5;

/// `folder` is the launcher's private one. Build tools and wrappers start many small helpers with an
/// empty environment, so in a run that `has_cuda` only a program that might use it counts.
pub fn notices(folder: &Path, has_cuda: bool) -> Vec<Notice> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut notices: Vec<_> = entries
        .filter_map(|entry| {
            let path = entry.path().read_link().ok()?;
            let is = |what: Unseen| {
                entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with(what.prefix())
            };
            if is(Unseen::ClearedItsOwn) {
                let program = path.display().to_string();
                return Some(Notice::EnvironmentCleared { program });
            }
            // A search of PATH tries names that are not there.
            let path = which::which(path).ok()?;
            let program = path.display().to_string();
            let matters =
                program::obstacle(&path).is_none() && (!has_cuda || program::may_use_cuda(&path));
            matters.then_some(Notice::StartedWithoutUs { program })
        })
        .collect();
    notices.sort_by_key(Notice::to_string);
    notices.dedup();
    notices.truncate(MOST_NOTES);
    notices
}
