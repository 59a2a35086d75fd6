//! Which cubin a function handle came from.
//!
//! An activity record names only its kernel's symbol, and autotuning loads many builds of one
//! symbol. A module's cubin is the one that was loaded during the call that made its handle or,
//! with lazy loading, during the first call that needed it.

use std::ffi::c_void;
use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Release},
};
use std::sync::{Mutex, MutexGuard, PoisonError};

use cupti_sys::raw::{Handle, KernelGetFunctionParams, ModuleLoadDataParams};
use gpuprof_record::CubinCrc;
use rustc_hash::FxHashMap;

use super::api::Role;

const MAX_HANDLES: usize = 200_000;
/// A function of a kernel of a library is the longest chain.
const MAX_LINKS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    Unloaded,
    Build(CubinCrc),
    /// Several cubins were loaded for it, as for GPUs of different kinds.
    Ambiguous,
    PartOf(Handle),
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
    builds: FxHashMap<Handle, Option<CubinCrc>>,
}

impl Handles {
    /// # Safety
    /// `params` are those of a successful call with this role, which is a load or [`Role::Derive`].
    pub unsafe fn learn(&self, role: Role, params: *const c_void, loaded: Option<CubinCrc>) {
        // SAFETY: all calls of a role begin with the fields of the one named here, and success
        // means that the output was written.
        let learnt = unsafe {
            match role {
                Role::Derive => params
                    .cast::<KernelGetFunctionParams>()
                    .as_ref()
                    .and_then(|call| Some((*call.function.as_ref()?, Link::PartOf(call.kernel)))),
                _ => params
                    .cast::<ModuleLoadDataParams>()
                    .as_ref()
                    .and_then(|call| Some((*call.module.as_ref()?, Link::Unloaded))),
            }
        };
        if let Some((handle, link)) = learnt {
            self.link(handle, link, loaded);
        }
    }

    fn link(&self, handle: Handle, link: Link, loaded: Option<CubinCrc>) {
        let mut links = self.links();
        if links.len() > MAX_HANDLES {
            links.clear();
        }
        self.set(&mut links, handle, link);
        self.resolve(&mut links, handle, loaded);
    }

    /// `loaded` is the cubin that this very launch loaded, if it loaded exactly one.
    #[inline]
    pub fn build_of(
        &self,
        function: Handle,
        loaded: Option<CubinCrc>,
        cache: &mut Cache,
    ) -> Option<CubinCrc> {
        let generation = self.generation.load(Acquire);
        if cache.generation != generation {
            cache.generation = generation;
            cache.builds.clear();
        }
        if loaded.is_some() {
            return self.resolve(&mut self.links(), function, loaded);
        }
        *cache
            .builds
            .entry(function)
            .or_insert_with(|| self.resolve(&mut self.links(), function, None))
    }

    fn resolve(
        &self,
        links: &mut FxHashMap<Handle, Link>,
        mut handle: Handle,
        loaded: Option<CubinCrc>,
    ) -> Option<CubinCrc> {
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
            return if let Link::Build(crc) = link {
                Some(crc)
            } else {
                None
            };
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
    use super::*;

    const MODULE: Handle = Handle(1);
    const FUNCTION: Handle = Handle(2);

    #[test]
    fn a_reused_handle_gives_the_new_build() {
        let (handles, mut cache) = (Handles::default(), Cache::default());
        for crc in [CubinCrc(7), CubinCrc(8)] {
            handles.link(MODULE, Link::Unloaded, Some(crc));
            handles.link(FUNCTION, Link::PartOf(MODULE), None);
            assert_eq!(handles.build_of(FUNCTION, None, &mut cache), Some(crc));
        }
    }

    #[test]
    fn a_lazy_load_names_the_build_until_a_second_one_differs() {
        let (handles, mut cache) = (Handles::default(), Cache::default());
        handles.link(MODULE, Link::Unloaded, None);
        handles.link(FUNCTION, Link::PartOf(MODULE), None);
        let builds = [None, Some(7), None, Some(8), None]
            .map(|loaded| handles.build_of(FUNCTION, loaded.map(CubinCrc), &mut cache));
        assert_eq!(
            builds,
            [None, Some(CubinCrc(7)), Some(CubinCrc(7)), None, None]
        );
    }
}
