//! A host binary, apart from any process.

use gpuprof_record::Image;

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
