//! What differs for a job that keeps running: its file is still growing, and may hold many captures.

use std::collections::BTreeSet;

use gpuprof_record::capture::Picker;
use gpuprof_record::{Tally, file};
use gpuprof_terms::format::number_list;
use rustc_hash::FxHashSet;

use crate::request::LoadError;
use crate::scan::Scan;

/// Leaves the counts of the window that `picker` has picked, if one was asked for.
pub fn narrow(scan: &mut Scan, picker: Option<Picker>) {
    if scan.is_running() {
        // A frame was being written.
        (scan.fault).take_if(|fault| matches!(fault, file::Error::Cut(_)));
    }
    let Some(Picker { began, ended, .. }) = picker else {
        return;
    };
    let began = began.unwrap_or(scan.tally);
    if let Some(ended) = ended {
        let own = ended.since(began);
        let accounted = own.kernels.saturating_add(own.dropped_by_cupti);
        scan.tally = Tally {
            launches_without_record: own.made().kernels().saturating_sub(accounted),
            ..own
        };
        (scan.ended, scan.was_running) = (true, false);
        (scan.counts, scan.fault) = (None, None);
    } else {
        scan.tally = scan.tally.since(began);
        if let Some(counts) = &mut scan.counts {
            counts.made = counts.made.since(began.made());
        }
    }
    let callers: FxHashSet<_> = scan.work.keys().filter_map(|&(_, site)| site).collect();
    (scan.sites).retain(|id, site| site.calls.count > 0 || callers.contains(id));
}

pub fn check<'a>(window: u32, scans: impl Iterator<Item = &'a Scan>) -> Result<(), LoadError> {
    let windows: BTreeSet<u32> = scans.flat_map(|scan| &scan.captures).copied().collect();
    let known = match windows.is_empty() {
        _ if windows.contains(&window) => return Ok(()),
        true => "`gpuprof capture` never asked it for one".into(),
        false => format!("it has {}", number_list(windows)),
    };
    Err(LoadError::NoSuchWindow { window, known })
}
