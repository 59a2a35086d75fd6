//! Work that the processes of a job share: each binary and each cubin is read once.

use std::collections::BTreeSet;
use std::path::Path;

use gpuprof_cubin::{Cubin, SourceFile};
use gpuprof_record::blob::{self, BlobId};
use gpuprof_record::{Image, ImageId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::needs::Needs;
use super::sidecar::Sidecar;
use super::symbols::{self, ImageSymbols};

/// A binary as it was when it ran. Unlike an image's id, it means the same in every process.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Binary {
    pub path: String,
    pub build_id: Vec<u8>,
    pub size_bytes: u64,
    pub modified_unix_ns: u64,
}

impl From<&Image> for Binary {
    fn from(image: &Image) -> Self {
        let Image {
            path,
            build_id,
            size_bytes,
            modified_unix_ns,
            ..
        } = image.clone();
        Self {
            path,
            build_id,
            size_bytes,
            modified_unix_ns,
        }
    }
}

type Wanted = FxHashMap<Binary, BTreeSet<u64>>;

pub(super) struct Images(FxHashMap<Binary, ImageSymbols>);

impl Images {
    pub fn wanted<'a>(processes: impl Iterator<Item = (&'a Needs, &'a Sidecar)>) -> Wanted {
        let mut wanted = Wanted::default();
        for (needs, sidecar) in processes {
            for (image, addresses) in unnamed(needs, sidecar) {
                wanted.entry(image.into()).or_default().extend(addresses);
            }
        }
        wanted
    }

    pub fn look_up(wanted: Wanted, step: &(dyn Fn() + Sync)) -> Self {
        let look_up = |(binary, addresses): (Binary, BTreeSet<u64>)| {
            let found = symbols::look_up(&binary, &Vec::from_iter(addresses));
            step();
            (binary, found)
        };
        Self(wanted.into_par_iter().map(look_up).collect())
    }

    /// Names that the sidecar has already stay: the binary may have been rebuilt since.
    pub fn fill(&self, needs: &Needs, sidecar: &mut Sidecar) {
        for (image, addresses) in unnamed(needs, sidecar) {
            let Some(found) = self.0.get(&image.into()) else {
                continue;
            };
            sidecar.images.insert(image.id, found.state);
            let named = addresses.into_iter().filter_map(|address| {
                Some(((image.id, address), found.frames.get(&address)?.clone()))
            });
            sidecar.addresses.extend(named);
        }
    }
}

fn unnamed<'a>(needs: &'a Needs, sidecar: &Sidecar) -> Vec<(&'a Image, Vec<u64>)> {
    let mut by_image = FxHashMap::<ImageId, Vec<u64>>::default();
    for &(image, address) in needs
        .addresses
        .iter()
        .filter(|key| !sidecar.addresses.contains_key(key))
    {
        by_image.entry(image).or_default().push(address);
    }
    by_image
        .into_iter()
        .filter_map(|(image, addresses)| Some((needs.images.get(&image)?, addresses)))
        .collect()
}

/// The file table of each cubin. One that cannot be read has none: the report says why.
pub(super) struct CubinFiles(FxHashMap<BlobId, Vec<SourceFile>>);

impl CubinFiles {
    pub fn read<'a>(profile: &Path, processes: impl Iterator<Item = &'a Needs>) -> Self {
        let cubins: BTreeSet<_> = processes
            .flat_map(|needs| needs.cubins.keys().copied())
            .collect();
        let files = |id| {
            let bytes = blob::load(profile, id).ok()?;
            Some((id, Cubin::parse(&bytes).ok()?.source_files().to_vec()))
        };
        Self(cubins.into_par_iter().filter_map(files).collect())
    }

    pub fn of(&self, cubin: BlobId) -> &[SourceFile] {
        self.0.get(&cubin).map_or(&[], Vec::as_slice)
    }
}
