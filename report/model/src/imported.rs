//! The records of an imported trace, which are in no file.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use gpuprof_record::folder;

/// A process file in memory.
#[derive(Clone)]
pub struct Imported(pub Arc<Vec<u8>>);

impl std::fmt::Debug for Imported {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Imported({} bytes)", self.0.len())
    }
}

/// The frames of a process, wherever they are.
pub fn open_frames<'a>(
    path: &Path,
    imported: Option<&'a Imported>,
) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match imported {
        Some(Imported(bytes)) => Box::new(&bytes[..]),
        None => Box::new(folder::open_inside(path)?),
    })
}
