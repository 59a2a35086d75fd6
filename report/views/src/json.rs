//! A report as JSON that is safe on a terminal. It is written as it is serialized, never held whole.

use std::io::{self, BufWriter, Write};

use gpuprof_report_types::diff::Comparison;
use gpuprof_report_types::{Report, StatusReport};
use gpuprof_terms::format::is_unsafe;
use serde::Serialize;

/// The report must have its details.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write_any(report, out)
}

pub fn write_diff(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    write_any(comparison, out)
}

pub fn write_status(status: &StatusReport, out: &mut dyn Write) -> io::Result<()> {
    write_any(status, out)
}

fn write_any(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, Escaped(out));
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// JSON escapes only the first 32 control characters, and a terminal obeys others too.
struct Escaped<'a>(&'a mut dyn Write);

impl Write for Escaped<'_> {
    /// serde_json writes whole characters, and `BufWriter` cuts no write in two.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        let mut from = 0;
        for (at, found) in
            text.match_indices(|character| character >= '\x7f' && is_unsafe(character))
        {
            self.0.write_all(text[from..at].as_bytes())?;
            for unit in found.encode_utf16() {
                write!(self.0, "\\u{unit:04x}")?;
            }
            from = at + found.len();
        }
        self.0.write_all(text[from..].as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
