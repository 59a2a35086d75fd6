//! Variables in, and ids and file names out.

use crate::blob::BlobId;

/// Looks a variable up. An empty one counts as unset.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn from_environment(name: &str) -> Option<String> {
    std::env::var_os(name)
        .map(|value| value.to_string_lossy().into_owned())
        .filter(|value| !value.is_empty())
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

/// The id and the label of the job that `text` describes.
pub fn job_names(text: &str) -> (String, String) {
    let id = digest(text);
    let label = format!("job-{}", &id[..8]);
    (id, label)
}

pub fn digest(text: &str) -> String {
    BlobId::of(text.as_bytes()).to_string()
}
