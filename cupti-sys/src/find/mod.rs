//! Finds the CUPTI to use, and says where it looked.

mod loaded;
mod open;
mod places;

use std::fmt;
use std::path::{Path, PathBuf};

pub use places::{PREFIX_VARIABLE, Search};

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
        let needs_driver = |refused: &Refused| refused.why == Refusal::NeedsDriver;
        if self.driver.is_none() && self.refused.iter().any(needs_driver) {
            return "Install NVIDIA's driver.".into();
        }
        let is_cuda_12 = self.driver.is_some_and(|driver| driver.major() < 13);
        let package = if is_cuda_12 {
            "nvidia-cuda-cupti-cu12"
        } else {
            "nvidia-cuda-cupti"
        };
        format!("Run `pip install {package}`, or set GPUPROF_CUPTI to libcupti or its folder.")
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

impl Cupti {
    /// Loads the first usable CUPTI in the order of [`Source`]. `override_path` is a file or a
    /// folder. With `driver` known, a CUPTI that the driver cannot run is passed over.
    pub fn find(
        override_path: Option<&Path>,
        driver: Option<DriverVersion>,
    ) -> Result<Found, NotFound> {
        let search = Search::of_this_process(override_path, driver);
        let (cupti, origin) =
            search.first_usable(|path, source| Self::open(path, source, driver))?;
        Ok(Found { cupti, origin })
    }
}

/// The `13` of `libcupti.so.13`. A toolkit's full names, like `libcupti.so.2025.3.1`, have none.
fn major_in_name(path: &Path) -> Option<u32> {
    path.file_name()?
        .to_str()?
        .strip_prefix("libcupti.so.")?
        .parse()
        .ok()
}

fn is_cupti(path: &Path) -> bool {
    // Wheels that carry their own copy rename it `libcupti-HASH.so.12`.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("libcupti.so") || (name.starts_with("libcupti-") && name.contains(".so"))
}

/// The copies at a place, which is a file or a folder: the newest major version first.
fn copies_at(place: &Path) -> Vec<PathBuf> {
    if place.is_file() {
        return vec![place.to_owned()];
    }
    let mut copies = places::children(place);
    copies.retain(|path| is_cupti(path) && path.is_file());
    copies.sort_by_key(|path| std::cmp::Reverse(major_in_name(path)));
    copies
}

fn check_driver(cupti_major: u32, driver: Option<DriverVersion>) -> Result<(), Refusal> {
    match driver {
        Some(driver) if driver.major() < cupti_major => Err(Refusal::DriverTooOld {
            cupti_major,
            driver,
        }),
        _ => Ok(()),
    }
}

impl Search {
    /// Offers each copy to `open`, in order and once, until one is accepted.
    pub fn first_usable<T>(
        &self,
        mut open: impl FnMut(&Path, Source) -> Result<T, Refusal>,
    ) -> Result<(T, Origin), NotFound> {
        let (mut refused, mut searched, mut tried) = (Vec::new(), Vec::new(), Vec::new());
        for (source, place) in self.places() {
            // A loaded file may since have been deleted; the loader still knows it by name.
            let copies = if source == Source::Loaded {
                vec![place.clone()]
            } else {
                copies_at(&place)
            };
            if copies.is_empty() && source == Source::Override {
                refused.push(Refused {
                    path: place,
                    found: source,
                    why: Refusal::Absent,
                });
            } else if copies.is_empty() && !searched.contains(&place) {
                searched.push(place);
            }
            for path in copies {
                let file = path.canonicalize().unwrap_or_else(|_| path.clone());
                let major = major_in_name(&path);
                if tried.iter().any(|(other, its_major)| {
                    *other == file && (major.is_none() || major == *its_major)
                }) {
                    continue;
                }
                let runnable = major.map_or(Ok(()), |major| check_driver(major, self.driver));
                match runnable.and_then(|()| open(&path, source)) {
                    Ok(opened) => {
                        match source {
                            Source::Loaded => refused.extend(self.override_displaced_by(&file)),
                            // A folder that holds two versions was followed if either is used.
                            Source::Override => refused.retain(|other| other.found != source),
                            _ => {}
                        }
                        return Ok((
                            opened,
                            Origin {
                                path,
                                source,
                                refused,
                            },
                        ));
                    }
                    Err(why) => refused.push(Refused {
                        path,
                        found: source,
                        why,
                    }),
                }
                tried.push((file, major));
            }
        }
        Err(NotFound {
            refused,
            searched,
            driver: self.driver,
        })
    }

    fn override_displaced_by(&self, file: &Path) -> Option<Refused> {
        let path = self.override_path.clone()?;
        let is_same = copies_at(&path)
            .iter()
            .any(|copy| copy.canonicalize().is_ok_and(|copy| copy == file));
        (!is_same).then_some(Refused {
            path,
            found: Source::Override,
            why: Refusal::ProgramHasItsOwn,
        })
    }
}
