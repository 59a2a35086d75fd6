//! What a resolution may read.

use std::path::Path;

use gpuprof_record::folder;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `(from, to)` rules from the command line. The text that they find is shown, and not saved.
    pub source_map: Vec<(String, String)>,
    /// Whether the files that the profile names may be opened, and the profile added to. Otherwise
    /// nothing outside it is read but what lies beneath the targets of `source_map`.
    pub trusted: bool,
}

impl Settings {
    /// Trusts only a folder that this user recorded.
    pub fn for_profile(profile: &Path, source_map: Vec<(String, String)>) -> Self {
        Self {
            source_map,
            trusted: folder::is_own(profile),
        }
    }
}
