//! Cubins and source text, stored once in a profile under the hash of their content.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bincode::{Decode, Encode};
use sha2::{Digest, Sha256};

use crate::limits::BLOB_BYTES;
use crate::plain_file;

pub(crate) const FOLDER: &str = "blobs";

/// The first half of the content's SHA-256. Being a number, it cannot name a path of its own choosing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub struct BlobId(pub [u8; 16]);

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        let digest = Sha256::digest(bytes);
        Self(std::array::from_fn(|index| digest[index]))
    }

    fn path(self, profile: &Path) -> io::Result<PathBuf> {
        let blobs = profile.join(FOLDER);
        if blobs.is_symlink() {
            return Err(io::Error::other("the profile's blobs folder is a link"));
        }
        Ok(blobs.join(self.to_string()))
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// Safe to call from many processes at once.
pub fn store(profile: &Path, bytes: &[u8]) -> io::Result<BlobId> {
    let id = BlobId::of(bytes);
    let path = id.path(profile)?;
    if !path.is_file() {
        std::fs::create_dir_all(profile.join(FOLDER))?;
        plain_file::write_atomically(&path, bytes)?;
    }
    Ok(id)
}

pub fn load(profile: &Path, id: BlobId) -> io::Result<Vec<u8>> {
    let mut file = plain_file::open_inside(&id.path(profile)?)?;
    if file.metadata()?.len() > BLOB_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {BLOB_BYTES} bytes"
        )));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    if BlobId::of(&bytes) != id {
        return Err(io::Error::other(
            "it is damaged: its content does not match its name",
        ));
    }
    Ok(bytes)
}
