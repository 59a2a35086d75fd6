//! The commands that a report suggests.

use gpuprof_model::{Kernel, Profile};
use gpuprof_report_types::Next;
use gpuprof_terms::format::{plain, shell_word};

use crate::selection::matching_kernels;

fn folders(profile: &Profile) -> Vec<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let word = |folder: &std::path::PathBuf| {
        let path = (folder.strip_prefix(&here).unwrap_or(folder)).to_string_lossy();
        shell_word(&if path.is_empty() || path.starts_with('-') {
            format!("./{path}")
        } else {
            path.into()
        })
    };
    profile.folders.iter().map(word).collect()
}

/// The command that opens the same part of the same profile.
pub fn report_command(profile: &Profile) -> String {
    let mut words = vec!["gpuprof report".to_owned()];
    words.extend(folders(profile));
    words.extend(profile.selection.rank.map(|rank| format!("--rank {rank}")));
    words.extend((profile.selection.window).map(|window| format!("--window {window}")));
    words.extend(
        profile
            .selection
            .range
            .as_ref()
            .map(|range| format!("--range={}", shell_word(range))),
    );
    words.extend(crate::cut::options(&profile.selection.cut));
    words.join(" ")
}

pub fn next(profile: &Profile) -> Next {
    let computing = || {
        profile
            .kernels
            .iter()
            .filter(|kernel| !kernel.is_communication())
    };
    let with_lines = computing().take(5).find(|kernel| !kernel.lines.is_empty());
    match with_lines.or(computing().next()) {
        Some(kernel) => Next::Command(format!(
            "{} --kernel {}",
            report_command(profile),
            kernel_argument(profile, kernel)
        )),
        None if profile.has_note("no_capture_yet") => {
            Next::Command(format!("gpuprof capture {}", folders(profile).join(" ")))
        }
        None if profile.work.is_empty() && !profile.is_imported() => {
            Next::Command("gpuprof doctor".into())
        }
        None => Next::All(format!("{} --all", report_command(profile))),
    }
}

/// What to give `--kernel` for exactly this kernel: its name if that is easy to type, else its id.
fn kernel_argument(profile: &Profile, kernel: &Kernel) -> String {
    let name = &kernel.name;
    let easy = name.len() <= 48 && !name.starts_with('-') && plain(name) == **name;
    let unique = || matching_kernels(profile, name).is_ok_and(|ids| ids.len() == 1);
    shell_word(if easy && unique() { name } else { &kernel.id })
}
