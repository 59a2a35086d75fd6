//! Writes JSON that is safe on a terminal, without holding its longest list in memory.

use std::io::{self, Write};

use gpuprof_terms::format::is_unsafe;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

/// Writes `object`, with `rows` as the value of its field `list`.
pub fn write<I: Iterator<Item = Value>>(
    object: &Value,
    list: &str,
    rows: impl Fn() -> I,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::pretty(Escaped(out));
    let mut fields = serializer.serialize_map(None)?;
    for (name, value) in object.as_object().into_iter().flatten() {
        if name == list {
            fields.serialize_entry(name, &Rows(&rows))?;
        } else {
            fields.serialize_entry(name, value)?;
        }
    }
    fields.end()?;
    writeln!(out)
}

/// Writes a value that is held whole.
pub fn write_value(value: &Value, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaped(out), value)?;
    writeln!(out)
}

struct Rows<F>(F);

impl<I: Iterator<Item = Value>, F: Fn() -> I> Serialize for Rows<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// JSON escapes only the first 32 control characters, and a terminal obeys others too.
struct Escaped<'a>(&'a mut dyn Write);

impl Write for Escaped<'_> {
    /// serde_json writes whole characters.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.iter().all(|&byte| byte < 0x7f) {
            return self.0.write(bytes);
        }
        for character in String::from_utf8_lossy(bytes).chars() {
            match is_unsafe(character) {
                true => write!(self.0, "\\u{:04x}", u32::from(character))?,
                false => write!(self.0, "{character}")?,
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
