//! Small profiles to resolve, in a folder that also holds the program's files.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gpuprof_record::resolved::{Resolved, SourceState};
use gpuprof_record::{
    Clock, CubinCrc, Process, PythonCode, PythonCodeId, Record, Tally, blob, file,
};
use gpuprof_resolve::{self as resolve, Resolution, Settings};
use tempfile::TempDir;

/// As the `lines` recording's cubin names it.
pub const TRUTH: &str = "/src/samples/truth.cu";

#[derive(Debug, PartialEq)]
pub enum Text {
    Saved(String),
    Stale(String),
    Missing(String),
}

pub struct Profile {
    root: TempDir,
    pub process: Process,
}

impl Profile {
    pub fn new() -> Self {
        let root = tempfile::Builder::new()
            .prefix("with spaces é ")
            .tempdir()
            .unwrap();
        fs::create_dir(root.path().join("profile")).unwrap();
        let unix_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
        let process = Process {
            working_dir: root.path().to_str().unwrap().to_owned(),
            save_source: true,
            clock: Clock {
                unix_ns,
                ..Clock::default()
            },
            ..Process::default()
        };
        Self { root, process }
    }

    pub fn path(&self, name: &str) -> String {
        self.root.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn folder(&self) -> PathBuf {
        self.root.path().join("profile")
    }

    pub fn process_file(&self, number: usize) -> PathBuf {
        self.folder().join(format!("host-{number}.frames"))
    }

    /// Writes one of the program's files, dated a minute ago.
    pub fn write(&self, name: &str, text: &str) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        set_modified(&path, SystemTime::now() - Duration::from_secs(60));
        path
    }

    pub fn record(&self, number: usize, records: &[Record]) {
        let all = [&[Record::Process(self.process.clone())], records].concat();
        fs::write(
            self.process_file(number),
            file::to_bytes(&Tally::default(), &all),
        )
        .unwrap();
    }

    /// The `lines` cubin, its source's folder renamed to one of the same length.
    pub fn cubin(&self, source_folder: &[u8; 12]) -> Record {
        let mut bytes = fs::read(recordings().join("lines/613769314.cubin")).unwrap();
        let at = bytes
            .windows(13)
            .position(|window| window == b"/src/samples\0")
            .unwrap();
        bytes[at..at + 12].copy_from_slice(source_folder);
        Record::Cubin {
            crc: CubinCrc(1),
            blob: blob::store(&self.folder(), &bytes).unwrap(),
        }
    }

    pub fn resolve_with(&self, trusted: bool, rules: &[(&str, &str)]) -> Resolution {
        let source_map = rules
            .iter()
            .map(|&(from, to)| (from.to_owned(), self.path(to)))
            .collect();
        resolve::run(
            &self.folder(),
            &Settings {
                source_map,
                trusted,
            },
            &|done, total| assert!(done <= total),
        )
        .unwrap()
    }

    pub fn resolve(&self) -> Resolution {
        self.resolve_with(true, &[])
    }

    pub fn text(&self, resolution: &Resolution, wanted: &str) -> Text {
        let text = |blob| String::from_utf8(resolution.blob(blob).unwrap()).unwrap();
        let state = resolution
            .of(&self.process_file(0))
            .iter()
            .find_map(|entry| match entry {
                Resolved::Source { path, state } if path == wanted => Some(state.clone()),
                _ => None,
            });
        match state.expect(wanted) {
            SourceState::Saved(blob) => Text::Saved(text(blob)),
            SourceState::Stale(blob) => Text::Stale(text(blob)),
            SourceState::Missing { reason } => Text::Missing(reason),
        }
    }

    pub fn assert_missing(&self, resolution: &Resolution, path: &str, words: &str) {
        let text = self.text(resolution, path);
        assert!(
            matches!(&text, Text::Missing(reason) if reason.contains(words)),
            "{path}: {text:?}"
        );
    }
}

fn recordings() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/recordings")
}

/// Text of the size that the `lines` cubin records for its source.
pub fn truth_text() -> String {
    "x\n".repeat(5426 / 2)
}

pub fn python(file: &str) -> Record {
    Record::PythonCode(PythonCode {
        id: PythonCodeId(0),
        function: "main".into(),
        file: file.into(),
    })
}

pub fn set_modified(path: impl AsRef<Path>, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}
