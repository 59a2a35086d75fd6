//! A folder of Parquet tables. A null means not measured.

mod chunk;
mod layout;
mod report;
mod sections;
mod table;
mod thrift;
mod timeline;
mod totals;

use std::io;
use std::path::Path;

use gpuprof_analysis::Context;
use gpuprof_model::Profile;
use gpuprof_report_types::Needs;

use crate::events::Progress;

/// Into an empty folder.
pub fn write(profile: &Profile, progress: &Progress, folder: &Path) -> io::Result<()> {
    timeline::write(profile, progress, folder)?;
    totals::line_samples(profile, folder)?;
    totals::stacks(profile, folder)?;
    let needs = Needs {
        stack_ids: true,
        ..Needs::DETAILS
    };
    report::write(
        &gpuprof_analysis::report(&Context::whole(profile, needs)),
        folder,
    )
}
