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
mod discover;
mod gpus;
mod host;
mod idle;
mod kernels;
mod line_set;
mod lines;
mod loans;
mod memory;
mod merge;
mod note;
mod notes;
mod observe;
mod progress;
mod request;
mod scan;
mod scanner;
mod sidecar;
mod similar;
mod sources;
mod stacks;
pub mod synthetic;
mod tables;

use gpuprof_model::Profile;
use rayon::prelude::*;

use discover::Found;
use host::{Host, read_host};
pub use progress::Progress;
pub use request::{LoadError, Request};

/// Completes the folders with host symbols and source text, where that is allowed, and merges them.
pub fn load(request: &Request, progress: &Progress) -> Result<Profile, LoadError> {
    let Request {
        folders, selection, ..
    } = request;
    let (found, mut notes) = discover::discover(request, progress)?;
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
    notes.extend(counters::attribute(&mut profile));
    notes.extend(notes::of_unobserved(&profile));
    notes::finish(&mut profile, notes);
    Ok(profile)
}
