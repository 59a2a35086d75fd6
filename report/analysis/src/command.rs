//! The commands that a report suggests.

use gpuprof_model::Profile;
use gpuprof_terms::format::shell_word;

/// The command that opens the same part of the same profile.
pub fn report_command(profile: &Profile) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let mut words = vec!["gpuprof report".to_owned()];
    for folder in &profile.folders {
        let path = folder
            .strip_prefix(&here)
            .unwrap_or(folder)
            .to_string_lossy();
        words.push(shell_word(&if path.is_empty() || path.starts_with('-') {
            format!("./{path}")
        } else {
            path.into()
        }));
    }
    words.extend(profile.selection.rank.map(|rank| format!("--rank {rank}")));
    words.extend(
        profile
            .selection
            .range
            .as_ref()
            .map(|range| format!("--range={}", shell_word(range))),
    );
    words.join(" ")
}
