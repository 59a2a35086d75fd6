//! A failed CUPTI call.

use std::fmt;

use crate::Status;

pub type Result<T> = std::result::Result<T, Error>;

/// A function that this CUPTI lacks fails with [`Status::API_NOT_IMPLEMENTED`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {status}")]
pub struct Error {
    pub call: &'static str,
    pub status: Status,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({})",
            self.c_name().unwrap_or("a CUPTI status"),
            self.0
        )
    }
}

impl Status {
    pub(crate) fn of(self, call: &'static str) -> Result<()> {
        if self == Self::SUCCESS {
            Ok(())
        } else {
            Err(Error { call, status: self })
        }
    }

    /// The driver keeps profiling for administrators (`ERR_NVGPUCTRPERM`).
    pub fn is_forbidden(self) -> bool {
        matches!(
            self,
            Self::INSUFFICIENT_PRIVILEGES | Self::VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES
        )
    }

    /// This GPU, the way it is set up, or this CUPTI cannot do it at all.
    pub fn is_unsupported(self) -> bool {
        matches!(
            self,
            Self::NOT_SUPPORTED
                | Self::API_NOT_IMPLEMENTED
                | Self::VIRTUALIZED_DEVICE_NOT_SUPPORTED
                | Self::CONFIDENTIAL_COMPUTING_NOT_SUPPORTED
                | Self::CMP_DEVICE_NOT_SUPPORTED
                | Self::MIG_DEVICE_NOT_SUPPORTED
                | Self::SLI_DEVICE_NOT_SUPPORTED
                | Self::WSL_DEVICE_NOT_SUPPORTED
        )
    }
}
