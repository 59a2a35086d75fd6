//! What a handle stands for: which cubin a function came from, and how many kernels a graph has.
//!
//! An activity record names only its kernel's symbol, and autotuning loads many builds of one
//! symbol. A module's cubin is the one that was loaded during the call that made its handle or,
//! with lazy loading, during the first call that needed it.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Release},
};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cupti_sys::raw::Handle;
use gpuprof_process::{Aside, Guest};
use gpuprof_record::{CubinCrc, NameId};
use rustc_hash::FxHashMap;

const MAX_HANDLES: usize = 200_000;
/// A function of a kernel of a library is the longest chain.
const MAX_LINKS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    Unloaded,
    Build(CubinCrc),
    /// Several cubins were loaded for it, as for GPUs of different kinds.
    Ambiguous,
    PartOf(Handle),
    /// An executable graph, with its number of kernels if that is known.
    Graph(Option<u32>),
}

impl Link {
    pub fn build(self) -> Option<CubinCrc> {
        match self {
            Self::Build(crc) => Some(crc),
            _ => None,
        }
    }

    pub fn kernels(self) -> Option<u64> {
        match self {
            Self::Graph(kernels) => kernels.map(u64::from),
            _ => None,
        }
    }
}

/// What a launch runs.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub link: Link,
    pub name: Option<NameId>,
}

#[derive(Default)]
pub struct Handles {
    links: Mutex<FxHashMap<Handle, Link>>,
    /// Rises whenever an answer may have changed, since the driver reuses handles.
    generation: AtomicU64,
}

/// A thread's own answers, which spare it the lock.
#[derive(Default)]
pub struct Cache {
    generation: u64,
    /// With whether the name has been asked for.
    targets: FxHashMap<Handle, (Target, bool)>,
}

impl Handles {
    /// `loaded` is the cubin that the call which made the handle loaded, if it loaded exactly one.
    pub fn link(&self, _: Aside, handle: Handle, link: Link, loaded: Option<CubinCrc>) {
        let mut links = self.links();
        if links.len() > MAX_HANDLES {
            links.clear();
        }
        self.set(&mut links, handle, link);
        self.resolve(&mut links, handle, loaded);
    }

    /// `loaded` is as above, for this very launch. `name` is asked aside, once for each handle.
    #[inline]
    pub fn target(
        &self,
        guest: Guest,
        (handle, name): (Handle, Option<impl FnOnce() -> Option<NameId>>),
        loaded: Option<CubinCrc>,
        cache: &mut Cache,
    ) -> Target {
        let generation = self.generation.load(Acquire);
        if cache.generation == generation
            && loaded.is_none()
            && let Some(&(known, is_named)) = cache.targets.get(&handle)
            && (is_named || name.is_none())
        {
            return known;
        }
        guest.aside(|_| {
            if std::mem::replace(&mut cache.generation, generation) != generation {
                cache.targets.clear();
            }
            let link = self
                .resolve(&mut self.links(), handle, loaded)
                .unwrap_or_default();
            let (is_named, name) = (name.is_some(), name.and_then(|name| name()));
            let target = Target { link, name };
            cache.targets.insert(handle, (target, is_named));
            target
        })
    }

    fn resolve(
        &self,
        links: &mut FxHashMap<Handle, Link>,
        mut handle: Handle,
        loaded: Option<CubinCrc>,
    ) -> Option<Link> {
        for _ in 0..MAX_LINKS {
            let link = match (links.get(&handle).copied()?, loaded) {
                (Link::PartOf(whole), _) => {
                    handle = whole;
                    continue;
                }
                (Link::Unloaded, Some(crc)) => Link::Build(crc),
                (Link::Build(before), Some(crc)) if before != crc => Link::Ambiguous,
                (link, _) => link,
            };
            self.set(links, handle, link);
            return Some(link);
        }
        None
    }

    fn set(&self, links: &mut FxHashMap<Handle, Link>, handle: Handle, link: Link) {
        if links.insert(handle, link) != Some(link) {
            self.generation.fetch_add(1, Release);
        }
    }

    fn links(&self) -> MutexGuard<'_, FxHashMap<Handle, Link>> {
        self.links.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use gpuprof_process::guest::{enter, enter_aside};

    use super::*;

    const MODULE: Handle = Handle(1);
    const FUNCTION: Handle = Handle(2);

    fn load(handles: &Handles, loaded: Option<CubinCrc>) {
        enter_aside(|aside| {
            handles.link(aside, MODULE, Link::Unloaded, loaded);
            handles.link(aside, FUNCTION, Link::PartOf(MODULE), None);
        });
    }

    fn launch(handles: &Handles, loaded: Option<CubinCrc>, cache: &mut Cache) -> Option<CubinCrc> {
        let function = (FUNCTION, Some(|| None));
        enter(|guest| handles.target(guest, function, loaded, cache).link.build()).unwrap()
    }

    #[test]
    fn a_reused_handle_gives_the_new_build() {
        let (handles, mut cache) = (Handles::default(), Cache::default());
        for crc in [CubinCrc(7), CubinCrc(8)] {
            load(&handles, Some(crc));
            assert_eq!(launch(&handles, None, &mut cache), Some(crc));
        }
    }

    #[test]
    fn a_lazy_load_names_the_build_until_a_second_one_differs() {
        let (handles, mut cache) = (Handles::default(), Cache::default());
        load(&handles, None);
        let builds = [None, Some(7), None, Some(8), None]
            .map(|loaded| launch(&handles, loaded.map(CubinCrc), &mut cache));
        assert_eq!(
            builds,
            [None, Some(CubinCrc(7)), Some(CubinCrc(7)), None, None]
        );
    }
}
