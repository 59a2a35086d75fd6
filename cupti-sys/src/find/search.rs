//! Goes through the places in order.

use std::path::Path;

use super::copies::{check_driver, copies_at, major_in_name};
use super::outcome::{Found, NotFound, Origin, Refusal, Refused, Source};
use super::places::Search;
use crate::{Cupti, DriverVersion};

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
