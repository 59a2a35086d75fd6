//! What a search gives: the copy to use, or why each was passed over.

use std::fmt;
use std::path::PathBuf;

use crate::{Cupti, DriverVersion, Version};

/// How a copy of CUPTI was found, in order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Loaded,
    Override,
    Bundled,
    LoaderPath,
    Toolkit,
    Conda,
    Pip,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Loaded => "loaded by the program",
            Self::Override => "named by GPUPROF_CUPTI",
            Self::Bundled => "bundled with the program",
            Self::LoaderPath => "on the library path",
            Self::Toolkit => "in a CUDA toolkit",
            Self::Conda => "in a conda environment",
            Self::Pip => "installed by pip",
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("there is no libcupti there")]
    Absent,
    #[error("it cannot be loaded: {0}")]
    NotLoadable(String),
    #[error("it is a stub, or no CUPTI at all: it tells no version")]
    Stub,
    #[error("it is CUPTI {0} (API version {number}), and 12.0 or newer is needed", number = .0.0)]
    TooOld(Version),
    #[error("it lacks the function {0}")]
    MissingFunction(&'static str),
    #[error("it needs a CUDA {cupti_major} driver, and this one is for CUDA {driver}")]
    DriverTooOld {
        cupti_major: u32,
        driver: DriverVersion,
    },
    #[error("it is CUPTI 13.2 or newer, which cannot start without NVIDIA's driver")]
    NeedsDriver,
    #[error("the program has loaded a copy of its own")]
    ProgramHasItsOwn,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} ({found}) was not used: {why}", path.display())]
pub struct Refused {
    pub path: PathBuf,
    pub found: Source,
    pub why: Refusal,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    pub path: PathBuf,
    pub source: Source,
    /// Copies that came earlier in the order and were passed over.
    pub refused: Vec<Refused>,
}

impl Origin {
    /// Why the override was not followed, which the user must be told.
    pub fn ignored_override(&self) -> Option<&Refused> {
        self.refused
            .iter()
            .find(|refused| refused.found == Source::Override)
    }
}

#[derive(Debug, Clone)]
pub struct Found {
    pub cupti: Cupti,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NotFound {
    pub refused: Vec<Refused>,
    /// The folders that hold no libcupti.
    pub searched: Vec<PathBuf>,
    pub driver: Option<DriverVersion>,
}

impl NotFound {
    pub fn cure(&self) -> String {
        const OR_NAME_IT: &str = "or set GPUPROF_CUPTI to libcupti or its folder.";
        let any = |is: fn(&Refused) -> bool| self.refused.iter().any(is);
        let package = match self.driver {
            None if any(|refused| refused.why == Refusal::NeedsDriver) => {
                return "Install NVIDIA's driver.".into();
            }
            None => {
                return format!(
                    "With NVIDIA's driver in place, run `pip install nvidia-cuda-cupti` (for a CUDA 12 driver, nvidia-cuda-cupti-cu12), {OR_NAME_IT}"
                );
            }
            Some(driver) if driver.major() < Version::OLDEST.cuda_major() => {
                return format!(
                    "No CUPTI that gpuprof can use runs on this driver, which is for CUDA {driver}: upgrade the driver to one for CUDA 12 or newer (release 525 on)."
                );
            }
            Some(driver) if driver.major() == 12 => "nvidia-cuda-cupti-cu12",
            Some(_) => "nvidia-cuda-cupti",
        };
        // pip leaves alone a package that it has installed, however broken.
        let is_broken = any(|refused| {
            refused.found == Source::Pip
                && matches!(
                    refused.why,
                    Refusal::NotLoadable(_) | Refusal::Stub | Refusal::MissingFunction(_)
                )
        });
        let again = if is_broken { " --force-reinstall" } else { "" };
        format!("Run `pip install {package}{again}`, {OR_NAME_IT}")
    }
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("No usable libcupti was found.")?;
        for refused in &self.refused {
            write!(f, " {refused}.")?;
        }
        let folders: Vec<_> = self
            .searched
            .iter()
            .map(|folder| folder.to_string_lossy())
            .collect();
        write!(f, " There is none in: {}.", folders.join(", "))
    }
}

impl std::error::Error for NotFound {}
