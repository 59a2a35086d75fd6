//! A folder of Parquet tables. A null means not measured.

mod table;
mod timeline;
mod totals;

use std::io;
use std::path::Path;

use gpuprof_model::Profile;

use crate::Progress;

/// Into a folder that exists.
pub fn write(profile: &Profile, progress: &Progress, folder: &Path) -> io::Result<()> {
    timeline::write(profile, progress, folder)?;
    totals::kernels(profile, folder)?;
    totals::line_samples(profile, folder)?;
    totals::stacks(profile, folder)?;
    totals::notes(profile, folder)
}
