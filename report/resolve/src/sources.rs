//! Finds the text of named source files, and stores it once for all processes.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpuprof_record::Process;
use gpuprof_record::blob::{self, BlobId};
use gpuprof_record::resolved::SourceState;
use rustc_hash::FxHashMap;

use super::needs::{NamedSources, Needs};
use super::settings::Settings;
use super::sidecar::Sidecar;
use super::source_file::{self, Evidence, Facts};
use super::source_map;

/// Device code and host code each get this much, so that neither crowds out the other.
const LIMIT_FILES: usize = 4096;
const LIMIT_BYTES: usize = 128 << 20;

const NOT_FOUND: &str = "it was not found; if it has moved, pass --source-map FROM=TO";
const NOT_A_FILE: &str = "it was never a file";
const NOT_WANTED: &str =
    "the run was recorded with --no-source; pass --source-map FROM=TO to read it from disk";
const NOT_TRUSTED: &str = "the profile was not recorded in this folder by this user, so the files that it names are not opened; pass --source-map FROM=TO";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Keep {
    InProfile,
    InMemory,
}

#[derive(Clone)]
enum Failure {
    NotFound,
    Other(String),
}

type Loaded = Result<(BlobId, Facts), Failure>;

#[derive(Default)]
struct Store {
    loaded: FxHashMap<(PathBuf, Keep), Loaded>,
    /// Files and bytes, of host code and of device code.
    used: [(usize, usize); 2],
    unsaved: FxHashMap<BlobId, Vec<u8>>,
    has_failed_to_save: bool,
}

pub(super) struct Sources<'a> {
    profile: &'a Path,
    settings: &'a Settings,
    store: Mutex<Store>,
}

impl<'a> Sources<'a> {
    pub fn new(profile: &'a Path, settings: &'a Settings) -> Self {
        Self {
            profile,
            settings,
            store: Mutex::default(),
        }
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn all_saved(&self) -> bool {
        !self.store().has_failed_to_save
    }

    pub fn into_unsaved(self) -> FxHashMap<BlobId, Vec<u8>> {
        std::mem::take(&mut self.store().unsaved)
    }

    /// Gives every named file a state. Text that was saved earlier stays: it is nearer to the run.
    pub fn fill(&self, needs: &Needs, named: &NamedSources, sidecar: &mut Sidecar) {
        for (path, evidence) in named {
            if matches!(
                sidecar.sources.get(path),
                Some(SourceState::Saved(_) | SourceState::Stale(_))
            ) {
                continue;
            }
            let state = if !needs.process.save_source {
                missing(NOT_WANTED)
            } else if !self.settings.trusted {
                missing(NOT_TRUSTED)
            } else {
                self.find(path, evidence, &needs.process)
            };
            sidecar.sources.insert(path.clone(), state);
        }
    }

    /// Tries the command line's rules on files that are missing or stale, and says whether any changed.
    pub fn remap(&self, named: &NamedSources, sidecar: &mut Sidecar) -> bool {
        let mut has_changed = false;
        for (path, evidence) in named {
            let Some(state) = sidecar
                .sources
                .get_mut(path)
                .filter(|state| !matches!(state, SourceState::Saved(_)))
            else {
                continue;
            };
            let found = self.find_mapped(
                path,
                evidence,
                &self.settings.source_map,
                Path::new(""),
                Keep::InMemory,
            );
            // Finding the same text again does not make it fresh.
            let is_known_stale = |found: &SourceState| matches!((found, &*state), (SourceState::Saved(new), SourceState::Stale(old)) if new == old);
            if let Some(found) =
                found.filter(|found| rank(found) <= rank(state) && !is_known_stale(found))
            {
                *state = found;
                has_changed = true;
            }
        }
        has_changed
    }

    fn find(&self, path: &str, evidence: &Evidence, process: &Process) -> SourceState {
        let working_dir = Path::new(&process.working_dir);
        let mapped = self.find_mapped(
            path,
            evidence,
            &process.source_map,
            working_dir,
            Keep::InProfile,
        );
        if let Some(state @ (SourceState::Saved(_) | SourceState::Stale(_))) = mapped {
            return state;
        }
        // Without the program's working folder, a relative path would be looked up in ours.
        let place = Some(working_dir.join(path)).filter(|place| place.is_absolute());
        match place.map_or(Err(Failure::NotFound), |place| {
            self.load(place, evidence, Keep::InProfile)
        }) {
            Ok((blob, facts)) => found(blob, facts.is_stale(evidence)),
            Err(Failure::NotFound) if path.starts_with('<') && path.ends_with('>') => {
                missing(NOT_A_FILE)
            }
            Err(Failure::NotFound) => mapped.unwrap_or_else(|| missing(NOT_FOUND)),
            Err(Failure::Other(reason)) => missing(&reason),
        }
    }

    /// The best that any rule gives, the earlier rule winning a tie. `None` when no rule applies.
    fn find_mapped(
        &self,
        path: &str,
        evidence: &Evidence,
        rules: &[(String, String)],
        base: &Path,
        keep: Keep,
    ) -> Option<SourceState> {
        let states = rules.iter().filter_map(|(from, to)| {
            let target = base.join(to);
            let place = source_map::apply(path, from, &target)?;
            if !self.settings.trusted && is_link_out_of(&place, &target) {
                return Some(missing(
                    "a link leads from the --source-map folder to somewhere outside it",
                ));
            }
            Some(match self.load(place.clone(), evidence, keep) {
                Ok((blob, facts)) => found(blob, facts.is_stale_copy(evidence)),
                Err(Failure::NotFound) => missing(&format!(
                    "--source-map leads to {}, which was not found",
                    place.display()
                )),
                Err(Failure::Other(reason)) => missing(&reason),
            })
        });
        states.min_by_key(rank)
    }

    fn load(&self, place: PathBuf, evidence: &Evidence, keep: Keep) -> Loaded {
        let (mut store, key) = (self.store(), (place, keep));
        if let Some(loaded) = store.loaded.get(&key) {
            return loaded.clone();
        }
        let loaded = store.read(self.profile, &key.0, evidence, keep);
        store.loaded.insert(key, loaded.clone());
        loaded
    }
}

impl Store {
    fn read(&mut self, profile: &Path, place: &Path, evidence: &Evidence, keep: Keep) -> Loaded {
        let (files, bytes) = &mut self.used[usize::from(evidence.is_device_code)];
        if *files >= LIMIT_FILES || *bytes >= LIMIT_BYTES {
            return Err(Failure::Other(format!(
                "the profile has reached its limit of {LIMIT_FILES} source files or {} MiB",
                LIMIT_BYTES >> 20
            )));
        }
        let (text, facts) = source_file::read(place).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Failure::NotFound,
            _ => Failure::Other(format!("it cannot be read: {error}")),
        })?;
        *files += 1;
        *bytes += text.len();
        if keep == Keep::InProfile {
            match blob::store(profile, &text) {
                Ok(blob) => return Ok((blob, facts)),
                Err(_) => self.has_failed_to_save = true,
            }
        }
        let blob = BlobId::of(&text);
        self.unsaved.insert(blob, text);
        Ok((blob, facts))
    }
}

fn is_link_out_of(place: &Path, target: &Path) -> bool {
    matches!((place.canonicalize(), target.canonicalize()), (Ok(place), Ok(target)) if !place.starts_with(&target))
}

fn found(blob: BlobId, is_stale: bool) -> SourceState {
    if is_stale {
        SourceState::Stale(blob)
    } else {
        SourceState::Saved(blob)
    }
}

fn missing(reason: &str) -> SourceState {
    SourceState::Missing {
        reason: reason.to_owned(),
    }
}

/// Lower is better.
fn rank(state: &SourceState) -> u8 {
    match state {
        SourceState::Saved(_) => 0,
        SourceState::Stale(_) => 1,
        SourceState::Missing { .. } => 2,
    }
}
