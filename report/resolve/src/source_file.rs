//! One source file: reading it safely, and judging whether it is still what was compiled.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use gpuprof_cubin::SourceFile;
use gpuprof_record::folder;

pub(super) const SECOND_NS: u64 = 1_000_000_000;

const FILE_LIMIT_BYTES: u64 = 16 << 20;
const SYSTEM_FILE_LIMIT_BYTES: u64 = 1 << 20;

/// What ends a line, beside LF and CRLF. A form feed never does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineEnds {
    /// As nvcc, gcc, clang and Python read a file.
    LoneCrToo,
    /// As NVRTC reads the text that it is given.
    NothingElse,
}

/// Splits saved source text into lines: element 0 is line 1.
pub fn source_lines(bytes: &[u8], ends: LineEnds) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let text = match ends {
        LineEnds::LoneCrToo => text.replace("\r\n", "\n").replace('\r', "\n"),
        LineEnds::NothingElse => text.into(),
    };
    text.lines().map(str::to_owned).collect()
}

pub(super) fn modified_unix_ns(metadata: &Metadata) -> u64 {
    let seconds = u64::try_from(metadata.mtime()).unwrap_or(0);
    seconds
        .saturating_mul(SECOND_NS)
        .saturating_add(metadata.mtime_nsec().cast_unsigned())
}

/// What is known of a source file as it was when code was made from it.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub is_device_code: bool,
    size_bytes: Option<u64>,
    /// The compiler's record of when the file was last changed.
    modified_s: Option<u64>,
    made_by_unix_ns: u64,
}

impl Evidence {
    pub fn of_device_file(file: &SourceFile, made_by_unix_ns: u64) -> Self {
        Self {
            is_device_code: true,
            size_bytes: file.size_bytes,
            modified_s: file.modified_s,
            made_by_unix_ns,
        }
    }

    pub fn of_host_file(made_by_unix_ns: u64) -> Self {
        Self {
            is_device_code: false,
            size_bytes: None,
            modified_s: None,
            made_by_unix_ns,
        }
    }

    /// For a file that several pieces of code came from: the oldest decides.
    pub fn and(self, other: Self) -> Self {
        let age = |evidence: &Self| {
            (
                evidence.modified_s.unwrap_or(u64::MAX),
                evidence.size_bytes.is_none(),
            )
        };
        let oldest = std::cmp::min_by_key(self, other, age);
        Self {
            is_device_code: self.is_device_code || other.is_device_code,
            made_by_unix_ns: self.made_by_unix_ns.min(other.made_by_unix_ns),
            ..oldest
        }
    }
}

/// What is known of a source file as it is now.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    size_bytes: u64,
    lines_ending_in_lf: u64,
    lines_ending_in_crlf: u64,
    modified_unix_ns: u64,
}

impl Facts {
    pub fn is_stale(&self, then: &Evidence) -> bool {
        let is_newer = match then.modified_s {
            Some(modified_s) => self.modified_unix_ns / SECOND_NS > modified_s,
            None => self.modified_unix_ns > then.made_by_unix_ns,
        };
        is_newer || then.size_bytes.is_some_and(|size| size != self.size_bytes)
    }

    /// A copy or checkout has a time of its own, and may have other line ends.
    pub fn is_stale_copy(&self, then: &Evidence) -> bool {
        let sizes = [
            self.size_bytes,
            self.size_bytes + self.lines_ending_in_lf,
            self.size_bytes - self.lines_ending_in_crlf,
        ];
        then.size_bytes.is_some_and(|size| !sizes.contains(&size))
    }
}

/// Reads a regular file of a size worth saving. Pipes and devices are never opened.
pub(super) fn read(path: &Path) -> io::Result<(Vec<u8>, Facts)> {
    let path = path.canonicalize()?;
    let file = folder::open_inside(&path)?;
    let metadata = file.metadata()?;
    let is_system = ["/usr/include", "/usr/lib"]
        .iter()
        .any(|folder| path.starts_with(folder));
    let limit = if is_system {
        SYSTEM_FILE_LIMIT_BYTES
    } else {
        FILE_LIMIT_BYTES
    };
    if metadata.len() > limit {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            limit >> 20
        )));
    }
    let mut bytes = Vec::new();
    // Files under /proc claim to be empty, and are not source.
    file.take(metadata.len()).read_to_end(&mut bytes)?;
    let line_ends = bytes.iter().filter(|&&byte| byte == b'\n').count() as u64;
    let lines_ending_in_crlf = bytes.windows(2).filter(|pair| pair == b"\r\n").count() as u64;
    let facts = Facts {
        size_bytes: bytes.len() as u64,
        lines_ending_in_lf: line_ends - lines_ending_in_crlf,
        lines_ending_in_crlf,
        modified_unix_ns: modified_unix_ns(&metadata),
    };
    Ok((bytes, facts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_however_the_file_was_saved() {
        let lines = |bytes| source_lines(bytes, LineEnds::LoneCrToo);
        for text in [
            "é\n\nb\n",
            "é\n\nb",
            "\u{feff}é\r\n\r\nb\r\n",
            "é\r\rb\r",
            "é\r\r\nb",
        ] {
            assert_eq!(lines(text.as_bytes()), ["é", "", "b"]);
        }
        assert_eq!(lines(b"\xe9\x0c\x0b\nb"), ["\u{fffd}\x0c\x0b", "b"]);
    }

    #[test]
    fn nvrtc_reads_past_a_lone_cr() {
        assert_eq!(
            source_lines(b"//a\rb\r\nc", LineEnds::NothingElse),
            ["//a\rb", "c"]
        );
    }
}
