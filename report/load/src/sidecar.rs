//! What was looked up for a process outside the program.

use gpuprof_record::resolved::{ImageState, Resolved, SourceState, Symbol};
use gpuprof_record::{ImageId, ptx_path};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Sidecar {
    pub sources: FxHashMap<String, SourceState>,
    pub images: FxHashMap<ImageId, ImageState>,
    pub addresses: FxHashMap<(ImageId, u64), Vec<Symbol>>,
}

impl Sidecar {
    pub fn new(entries: Vec<Resolved>) -> Self {
        let mut sidecar = Self::default();
        for entry in entries {
            match entry {
                Resolved::Covers { .. } => {}
                Resolved::Source { path, state } => {
                    // Profiles of format 1 keep a cubin's octal spelling.
                    if let Some(path) = ptx_path::with_letters(path.as_bytes()) {
                        sidecar.sources.entry(path).or_insert_with(|| state.clone());
                    }
                    sidecar.sources.insert(path, state);
                }
                Resolved::Image { image, state } => drop(sidecar.images.insert(image, state)),
                Resolved::Address {
                    image,
                    address,
                    frames,
                } => drop(sidecar.addresses.insert((image, address), frames)),
            }
        }
        sidecar
    }
}
