//! Finishes a profile outside the program: looks up host symbols and saves source text, so that the
//! profile then opens anywhere. The result is a sidecar beside each process file.
#![forbid(unsafe_code)]

mod binary;
mod cubin_files;
mod debug_file;
mod dwarf;
mod lookup;
mod needs;
mod settings;
mod sidecar;
mod source_file;
mod source_map;
mod sources;
mod symbol_table;
mod symbols;

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gpuprof_record::blob::{self, BlobId};
use gpuprof_record::folder;
use gpuprof_record::resolved::Resolved;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use settings::Settings;
pub use source_file::{LineEnds, source_lines};

use cubin_files::CubinFiles;
use lookup::Images;
use needs::Needs;
use sidecar::Sidecar;
use sources::Sources;

/// What was looked up for a profile, whether or not it could be saved there.
pub struct Resolution {
    profile: PathBuf,
    /// By process file, where that differs from its sidecar on disk.
    unsaved: FxHashMap<PathBuf, Vec<Resolved>>,
    unsaved_blobs: FxHashMap<BlobId, Vec<u8>>,
    skipped_untrusted: bool,
}

impl Resolution {
    /// For a process that has no sidecar and no blobs.
    pub fn empty(process_file: &Path) -> Self {
        Self {
            profile: PathBuf::new(),
            unsaved: FxHashMap::from_iter([(process_file.to_owned(), Vec::new())]),
            unsaved_blobs: FxHashMap::default(),
            skipped_untrusted: false,
        }
    }

    /// `process_file` is as [`folder::process_files`] gives it. An unreadable one has no entries.
    pub fn of(&self, process_file: &Path) -> Cow<'_, [Resolved]> {
        match self.unsaved.get(process_file) {
            Some(entries) => Cow::Borrowed(entries),
            None => Cow::Owned(Sidecar::read(process_file).into_entries()),
        }
    }

    /// Source text, or any other blob of the profile.
    pub fn blob(&self, id: BlobId) -> io::Result<Vec<u8>> {
        match self.unsaved_blobs.get(&id) {
            Some(bytes) => Ok(bytes.clone()),
            None => blob::load(&self.profile, id),
        }
    }

    /// Whether a process lacks symbols or source because the profile is not trusted.
    pub fn skipped_untrusted(&self) -> bool {
        self.skipped_untrusted
    }
}

/// A process file that there is something to do for.
struct Job {
    file: PathBuf,
    needs: Needs,
    sidecar: Sidecar,
    is_current: bool,
}

impl Job {
    /// A file that cannot be read has no job: loading it gives the error.
    fn for_file(file: PathBuf, settings: &Settings) -> Option<Self> {
        let input = folder::open_inside(&file).ok()?;
        let metadata = input.metadata().ok()?;
        let sidecar = Sidecar::read(&file);
        let is_current = sidecar.covers_bytes == Some(metadata.len());
        if is_current && settings.source_map.is_empty() {
            return None;
        }
        Some(Self {
            needs: Needs::scan(input, &metadata)?,
            file,
            sidecar,
            is_current,
        })
    }
}

/// Brings every process's sidecar up to date. `progress` gets the steps done and those known of so far.
///
/// Fails only if the folder cannot be listed: whatever else is missing is recorded with its reason.
pub fn run(
    profile: &Path,
    settings: &Settings,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> io::Result<Resolution> {
    let files = folder::process_files(profile)?;
    let (done, total) = (AtomicUsize::new(0), AtomicUsize::new(files.len()));
    let step = || progress(done.fetch_add(1, Relaxed) + 1, total.load(Relaxed));
    let jobs = files
        .into_par_iter()
        .map(|file| Job::for_file(file, settings));
    let jobs: Vec<_> = jobs.inspect(|_| step()).flatten().collect();

    let may_open = |job: &Job| settings.trusted && !job.is_current;
    let skipped_untrusted = !settings.trusted && jobs.iter().any(|job| !job.is_current);
    let wanted = Images::wanted(
        jobs.iter()
            .filter(|job| may_open(job))
            .map(|job| (&job.needs, &job.sidecar)),
    );
    total.fetch_add(wanted.len() + jobs.len(), Relaxed);
    let (images, cubins) = rayon::join(
        || Images::look_up(wanted, &step),
        || {
            CubinFiles::read(
                profile,
                jobs.iter()
                    .flat_map(|job| job.needs.cubins.keys().copied())
                    .collect(),
            )
        },
    );

    let sources = Sources::new(profile, settings);
    let finish = |mut job: Job| {
        let may_open = may_open(&job);
        if may_open {
            images.fill(&job.needs, &mut job.sidecar);
        }
        let named = job.needs.named_sources(&cubins, &job.sidecar);
        if !job.is_current {
            sources.fill(&job.needs, &named, &mut job.sidecar);
            job.sidecar.covers_bytes = Some(job.needs.file_bytes);
        }
        // A sidecar must not name text that the folder lacks.
        let is_saved = job.is_current
            || may_open && sources.all_saved() && job.sidecar.write(&job.file).is_ok();
        let is_remapped = sources.remap(&named, &mut job.sidecar);
        step();
        (!is_saved || is_remapped).then(|| (job.file, job.sidecar.into_entries()))
    };
    let unsaved = jobs.into_par_iter().filter_map(finish).collect();
    Ok(Resolution {
        profile: profile.to_owned(),
        unsaved,
        unsaved_blobs: sources.into_unsaved(),
        skipped_untrusted,
    })
}
