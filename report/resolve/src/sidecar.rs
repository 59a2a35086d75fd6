//! A sidecar's entries, keyed so that a later run can add to them.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::path::Path;

use gpuprof_record::file::{self, Reader};
use gpuprof_record::resolved::{ImageState, Resolved, SourceState, Symbol, sidecar_of};
use gpuprof_record::{ImageId, Tally, folder};

#[derive(Clone, Default)]
pub(super) struct Sidecar {
    /// `None` when it is absent or damaged.
    pub covers_bytes: Option<u64>,
    pub sources: BTreeMap<String, SourceState>,
    pub images: BTreeMap<ImageId, ImageState>,
    pub addresses: BTreeMap<(ImageId, u64), Vec<Symbol>>,
}

impl Sidecar {
    /// Keeps what is readable of a damaged one: the files that it came from may be gone.
    pub fn read(process_file: &Path) -> Self {
        let mut sidecar = Self::default();
        if sidecar.add_file(&sidecar_of(process_file)).is_err() {
            sidecar.covers_bytes = None;
        }
        sidecar
    }

    fn add_file(&mut self, path: &Path) -> Result<(), file::Error> {
        for entry in Reader::new(BufReader::new(folder::open_inside(path)?))? {
            match entry? {
                Resolved::Covers { file_bytes } => self.covers_bytes = Some(file_bytes),
                Resolved::Source { path, state } => _ = self.sources.insert(path, state),
                Resolved::Image { image, state } => _ = self.images.insert(image, state),
                Resolved::Address {
                    image,
                    address,
                    frames,
                } => _ = self.addresses.insert((image, address), frames),
            }
        }
        Ok(())
    }

    pub fn write(&self, process_file: &Path) -> io::Result<()> {
        let bytes = file::to_bytes(&Tally::default(), &self.clone().into_entries());
        folder::write_atomically(&sidecar_of(process_file), &bytes)
    }

    pub fn into_entries(self) -> Vec<Resolved> {
        let covers = self
            .covers_bytes
            .map(|file_bytes| Resolved::Covers { file_bytes });
        let sources = self
            .sources
            .into_iter()
            .map(|(path, state)| Resolved::Source { path, state });
        let images = self
            .images
            .into_iter()
            .map(|(image, state)| Resolved::Image { image, state });
        let addresses = self
            .addresses
            .into_iter()
            .map(|((image, address), frames)| Resolved::Address {
                image,
                address,
                frames,
            });
        covers
            .into_iter()
            .chain(sources)
            .chain(images)
            .chain(addresses)
            .collect()
    }
}
