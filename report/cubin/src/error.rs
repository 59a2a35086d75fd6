//! Why a cubin cannot be read.

/// A cubin that cannot be read. Its kernels keep their samples and stalls, and have no lines.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum CubinError {
    #[error("not a cubin: it has no 64-bit CUDA ELF header")]
    NotACubin,
    #[error("damaged cubin: {0}")]
    Damaged(String),
    #[error(
        "the cubin's line table has DWARF version {0}, and this gpuprof reads 2 to 4: upgrade gpuprof"
    )]
    LineTableVersion(u16),
}

impl CubinError {
    pub(super) fn damaged(what: &str) -> Self {
        Self::Damaged(what.to_owned())
    }
}

impl From<object::Error> for CubinError {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<gimli::Error> for CubinError {
    fn from(error: gimli::Error) -> Self {
        Self::Damaged(format!("line table: {error}"))
    }
}

/// Bytes that reading may still look at or copy.
///
/// Tables in a cubin refer to bytes by offset, so a small hostile file can name one long string a
/// million times. Charging each use keeps time and memory in proportion to the file.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn for_input(size_bytes: usize) -> Self {
        Self(size_bytes.saturating_mul(8))
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), CubinError> {
        let left = self.0.checked_sub(bytes);
        self.0 = left.ok_or_else(|| CubinError::damaged("its tables overlap"))?;
        Ok(())
    }
}
