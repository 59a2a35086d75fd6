//! The source that NVRTC was given, and which cubins were built from it.
//!
//! Names say little: most programs are called `default_program`. But a cubin with line info holds
//! its PTX, however it was linked and loaded, and that tells which compilation it came from.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gpuprof_record::outbox::Outbox;
use gpuprof_record::{Notice, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ptx::{self, Fingerprint};

/// For compiled text, and again for the text of programs that have not been destroyed.
const LIMIT_BYTES: usize = 32 << 20;
/// The rough cost of an entry in a table.
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ProgramId(pub usize);

/// By the path that line tables give. `None` where it is not known which text is meant.
type Files = BTreeMap<String, Option<Arc<[u8]>>>;

struct Handed {
    name: Box<[u8]>,
    text: Option<Box<[u8]>>,
}

#[derive(Default)]
pub struct Texts(Mutex<State>);

#[derive(Default)]
struct State {
    programs: FxHashMap<ProgramId, Vec<Handed>>,
    program_bytes: usize,
    builds: FxHashMap<Fingerprint, Files>,
    /// Headers repeat from one program to the next.
    distinct: FxHashSet<Arc<[u8]>>,
    build_bytes: usize,
}

impl Texts {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes each file's name and text.
    pub(super) fn created<'a>(
        &self,
        id: ProgramId,
        files: impl Iterator<Item = (&'a CStr, &'a CStr)>,
    ) {
        self.destroyed(id);
        let mut state = self.state();
        let files = files.map(|(name, text)| {
            let text = Some(text.to_bytes())
                .filter(|text| state.program_bytes + text.len() <= LIMIT_BYTES);
            state.program_bytes += text.map_or(0, <[u8]>::len);
            Handed {
                name: name.to_bytes().into(),
                text: text.map(Box::from),
            }
        });
        let files = files.collect();
        state.programs.insert(id, files);
    }

    pub(super) fn destroyed(&self, id: ProgramId) {
        let mut state = self.state();
        for file in state.programs.remove(&id).unwrap_or_default() {
            state.program_bytes -= file.text.map_or(0, |text| text.len());
        }
    }

    pub(super) fn any_name(&self, id: ProgramId, test: impl Fn(&[u8]) -> bool) -> bool {
        let state = self.state();
        state
            .programs
            .get(&id)
            .into_iter()
            .flatten()
            .any(|file| test(&file.name))
    }

    pub(super) fn compiled(&self, id: ProgramId, ptx: &[u8], outbox: &Outbox) {
        let (fingerprint, folder) = (
            Fingerprint::of_ptx(ptx),
            std::env::current_dir().unwrap_or_default(),
        );
        let named: Vec<_> = ptx::files(ptx).collect();
        let mut state = self.state();
        let State {
            programs,
            builds,
            distinct,
            build_bytes,
            ..
        } = &mut *state;
        let mut files = Files::new();
        for (spelling, path) in named {
            let path = Path::new(OsStr::from_bytes(&path));
            let is_named = |file: &&Handed| {
                let name = Path::new(OsStr::from_bytes(&file.name));
                name == path || folder.join(name) == path
            };
            let Some(file) = programs.get(&id).into_iter().flatten().find(is_named) else {
                continue;
            };
            let text = file.text.as_deref().and_then(|text| {
                if !distinct.contains(text) && *build_bytes + text.len() <= LIMIT_BYTES {
                    *build_bytes += text.len();
                    distinct.insert(text.into());
                }
                distinct.get(text).cloned()
            });
            if text.is_none() {
                outbox.note(Notice::JitSourceLimit {
                    mebibytes: LIMIT_BYTES >> 20,
                });
            }
            files.insert(
                limits::name_text(spelling),
                text.filter(|text| !renumbers_lines(text)),
            );
        }
        // Past the limit nothing is added, but a text that turns out to be ambiguous is withdrawn.
        let known = builds.get(&fingerprint);
        files.retain(|path, _| {
            let is_known = known.is_some_and(|known| known.contains_key(path));
            let fits = *build_bytes <= LIMIT_BYTES;
            if fits && !is_known {
                *build_bytes += path.len() + ENTRY_BYTES;
            } else if !is_known {
                outbox.note(Notice::JitSourceLimit {
                    mebibytes: LIMIT_BYTES >> 20,
                });
            }
            fits || is_known
        });
        if !files.is_empty() {
            merge(builds.entry(fingerprint).or_default(), files);
        }
    }

    /// The paths in a cubin's line tables whose text was handed to NVRTC, each with that text.
    pub fn of_cubin(&self, cubin: &[u8], outbox: &Outbox) -> Vec<(String, Arc<[u8]>)> {
        if self.state().builds.is_empty() {
            return Vec::new();
        }
        let mut files = Files::new();
        for fingerprint in Fingerprint::all_in(cubin).unwrap_or_default() {
            merge(
                &mut files,
                self.state()
                    .builds
                    .get(&fingerprint)
                    .cloned()
                    .unwrap_or_default(),
            );
        }
        let certain = files.into_iter().filter_map(|(path, text)| {
            if text.is_none() {
                outbox.note(Notice::JitSourceUncertain { path: path.clone() });
            }
            Some((path, text?))
        });
        certain.collect()
    }
}

/// A path with two different texts gets neither.
fn merge(files: &mut Files, more: Files) {
    for (path, text) in more {
        let known = files.entry(path).or_insert_with(|| text.clone());
        if *known != text {
            *known = None;
        }
    }
}

/// After a `#line` directive, line tables no longer count the lines of this text.
fn renumbers_lines(text: &[u8]) -> bool {
    text.split(|&byte| byte == b'\n')
        .filter_map(|line| line.trim_ascii_start().strip_prefix(b"#"))
        .map(<[u8]>::trim_ascii_start)
        .any(|directive| {
            directive.starts_with(b"line") || directive.first().is_some_and(u8::is_ascii_digit)
        })
}

#[cfg(test)]
mod tests {
    use std::ffi::CString;

    use super::*;

    #[test]
    fn memory_is_bounded_and_a_note_says_so() {
        let (texts, outbox) = (Texts::default(), Outbox::default());
        for round in 0..5 {
            let text = CString::new(vec![b'a' + round; LIMIT_BYTES / 3]).unwrap();
            let (id, ptx) = (ProgramId(1), format!("mov {round};\n.file 1 \"/k.cu\""));
            texts.created(id, [(c"/k.cu", &*text)].into_iter());
            texts.compiled(id, ptx.as_bytes(), &outbox);
            texts.destroyed(id);
        }
        let state = texts.state();
        assert_eq!((state.distinct.len(), state.program_bytes), (2, 0));
        assert_eq!(outbox.drain().count(), 1);
    }

    #[test]
    fn line_directives_are_found() {
        assert!(renumbers_lines(b"int a;\n  # line 7\n") && renumbers_lines(b"# 7 \"a.cu\""));
        assert!(!renumbers_lines(b"#include <a>\n// #line 7\n"));
    }
}
