//! What the name of a file tells of a copy of CUPTI.

use std::path::{Path, PathBuf};

use super::outcome::Refusal;
use crate::DriverVersion;

/// The `13` of `libcupti.so.13`. A toolkit's full names, like `libcupti.so.2025.3.1`, have none.
pub(super) fn major_in_name(path: &Path) -> Option<u32> {
    path.file_name()?
        .to_str()?
        .strip_prefix("libcupti.so.")?
        .parse()
        .ok()
}

pub(super) fn is_cupti(path: &Path) -> bool {
    // Wheels that carry their own copy rename it `libcupti-HASH.so.12`.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("libcupti.so") || (name.starts_with("libcupti-") && name.contains(".so"))
}

/// The copies at a place, which is a file or a folder: the newest major version first.
pub(super) fn copies_at(place: &Path) -> Vec<PathBuf> {
    if place.is_file() {
        return vec![place.to_owned()];
    }
    let mut copies = children(place);
    copies.retain(|path| is_cupti(path) && path.is_file());
    copies.sort_by_key(|path| std::cmp::Reverse(major_in_name(path)));
    copies
}

pub(super) fn check_driver(cupti_major: u32, driver: Option<DriverVersion>) -> Result<(), Refusal> {
    match driver {
        Some(driver) if driver.major() < cupti_major => Err(Refusal::DriverTooOld {
            cupti_major,
            driver,
        }),
        _ => Ok(()),
    }
}

pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}
