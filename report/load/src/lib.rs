//! From profile folders to the model.
//!
//! Each process file is streamed once into a [`scan::Scan`], host by host and in parallel. A host's
//! timelines are dropped as soon as its idle time is charged. Then the scans are merged.
#![forbid(unsafe_code)]

mod agreement;
mod axis;
mod captures;
mod causes;
mod charges;
mod communication;
mod counters;
mod cut;
mod discover;
mod floors;
mod gpus;
mod host;
mod idle;
mod kernels;
mod line_set;
mod lines;
mod loans;
mod loops;
mod memory;
mod merge;
mod note;
mod notes;
mod observe;
mod phases;
mod progress;
mod request;
mod scan;
mod scanner;
mod sidecar;
mod similar;
mod snapshots;
mod sources;
mod stacks;
mod status;
mod steps;
pub mod synthetic;
mod tables;
mod traces;

use gpuprof_model::{Note, Profile};
use rayon::prelude::*;

use discover::Found;
use host::{Host, read_host};
pub use progress::Progress;
pub use request::{LoadError, Request};
pub use status::load_status;

/// Completes the folders with host symbols and source text, where that is allowed, and merges them.
pub fn load(request: &Request, progress: &Progress) -> Result<Profile, LoadError> {
    let (mut found, notes) = discover::discover(request, progress)?;
    if request.selection.cut.is_whole() {
        return read(&found, request, notes, None, progress);
    }
    let mut uncut = request.clone();
    uncut.selection.cut = Default::default();
    let whole = read(&found, &uncut, Vec::new(), None, progress)?;
    let mut stretches = cut::plan(&whole, &request.selection.cut)?;
    for file in &mut found {
        file.cut = Some(stretches.remove(&file.path).unwrap_or_default());
    }
    read(&found, request, notes, Some(&whole), progress)
}

/// `whole` is the same profile without its cut.
fn read(
    found: &[Found],
    request: &Request,
    mut notes: Vec<Note>,
    whole: Option<&Profile>,
    progress: &Progress,
) -> Result<Profile, LoadError> {
    let Request {
        folders, selection, ..
    } = request;
    progress.set(
        true,
        0,
        gpuprof_terms::sum::total(found.iter().map(|file| file.bytes)),
    );
    let by_host: Vec<&[Found]> = found.chunk_by(|a, b| a.clock() == b.clock()).collect();
    let hosts: Vec<Host> = by_host
        .into_par_iter()
        .map(|files| read_host(files, selection, progress))
        .collect();
    if let Some(window) = selection.window {
        captures::check(window, hosts.iter().flat_map(|host| &host.scans))?;
    }
    if let Some(name) = &selection.range {
        scan::check_range(name, hosts.iter().flat_map(|host| &host.scans))?;
    }
    let mut profile = merge::merge(&hosts, request, &mut notes);
    profile.folders = folders.to_vec();
    communication::measure(&mut profile, hosts.iter().flat_map(|host| &host.scans));
    cut::number_phases(&mut profile, whole);
    notes.extend(
        whole
            .into_iter()
            .flat_map(|whole| cut::notes(whole, &profile)),
    );
    notes.extend(counters::attribute(&mut profile));
    notes.extend(notes::of_unobserved(&profile));
    notes::finish(&mut profile, notes);
    Ok(profile)
}
