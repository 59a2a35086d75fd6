//! The source files that cubins name. Each cubin of a job is read once.

use std::collections::BTreeSet;
use std::path::Path;

use gpuprof_cubin::{Cubin, SourceFile};
use gpuprof_record::blob::{self, BlobId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The file table of each cubin. One that cannot be read has none: the report says why.
pub(super) struct CubinFiles(FxHashMap<BlobId, Vec<SourceFile>>);

impl CubinFiles {
    pub fn read(profile: &Path, cubins: BTreeSet<BlobId>) -> Self {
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
