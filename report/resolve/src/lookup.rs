//! Work that the processes of a job share: each binary is read once.

use std::collections::BTreeSet;

use gpuprof_record::{Image, ImageId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::binary::Binary;
use super::needs::Needs;
use super::sidecar::Sidecar;
use super::symbols::{self, ImageSymbols};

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
