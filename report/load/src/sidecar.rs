//! What was looked up for a process outside the program.

use gpuprof_record::ImageId;
use gpuprof_record::resolved::{ImageState, Resolved, SourceState, Symbol};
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
                Resolved::Source { path, state } => drop(sidecar.sources.insert(path, state)),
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
