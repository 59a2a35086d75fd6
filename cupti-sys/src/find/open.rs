//! Loads one copy of CUPTI and decides whether it will do.

use std::path::Path;

use libloading::os::unix::{Library, RTLD_LAZY, RTLD_LOCAL};

use super::copies::{check_driver, major_in_name};
use super::outcome::{Refusal, Source};
use super::{loaded, places};
use crate::driver::loader_message;
use crate::table::Table;
use crate::{Cupti, DriverVersion, Version};

impl Cupti {
    /// Loads the copy at `path`, with no search.
    pub fn open(
        path: &Path,
        source: Source,
        driver: Option<DriverVersion>,
    ) -> Result<Cupti, Refusal> {
        // SAFETY: CUPTI's constructors may run in any process.
        let load = |flags| unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_LOCAL | flags) };
        let already_loaded = load(libc::RTLD_NOLOAD);
        // A program may load its own copy by path and count on the soname from then on, as PyTorch does.
        let is_the_programs = already_loaded.is_ok()
            || source == Source::Bundled
            || path.ancestors().any(places::is_package_folder);
        let library = already_loaded
            .or_else(|_| load(0))
            .map_err(|error| Refusal::NotLoadable(loader_message(&error)))?;
        if !is_the_programs {
            loaded::hide_soname(path);
        }
        if lacks_its_driver(&library, driver) {
            return Err(Refusal::NeedsDriver);
        }
        let table = Table::of(&library);
        let mut version = Version(0);
        // SAFETY: the output is a live local.
        if unsafe { table.cuptiGetVersion(&mut version.0) }.is_err() || version.0 == 0 {
            return Err(Refusal::Stub);
        }
        if version < Version::OLDEST {
            return Err(Refusal::TooOld(version));
        }
        if major_in_name(path).is_none() {
            check_driver(version.cuda_major(), driver)?;
        }
        if let Some(name) = table.missing_essential() {
            return Err(Refusal::MissingFunction(name));
        }
        // CUPTI's threads and the driver's hooks into it live as long as the process.
        std::mem::forget(library);
        load_counter_library(path);
        Ok(Cupti {
            table: Box::leak(Box::new(table)),
            version,
        })
    }
}

/// From 13.2, each of CUPTI's functions first turns to the driver. If that is missing, a stub or an
/// imitation, even `cuptiGetVersion` fails, and in 13.2 it recurses until the stack is gone.
fn lacks_its_driver(cupti: &Library, driver: Option<DriverVersion>) -> bool {
    // SAFETY: the symbols are only looked for, and CUPTI would load the driver anyway.
    unsafe {
        let has = |library: &Library, name: &str| library.get::<*const ()>(name).is_ok();
        let is_whole = |driver: Library| {
            (["cuGetExportTable", "cuDeviceGetPCIBusId"].iter()).all(|name| has(&driver, name))
                // The stand-in has every name of cuda.h, but none of the private tables.
                && !has(&driver, "standin_cuptiGetVersion")
        };
        has(cupti, "cuptiActivityEnable_v2")
            && !(driver.is_some() && Library::new("libcuda.so.1").is_ok_and(is_whole))
    }
}

/// CUPTI opens `libnvperf_host.so` by name alone and has no run path, so it misses the one beside
/// it unless that folder is on the library path. Its profiler calls then fail as not initialized.
/// Once loaded, the library is found by its soname.
fn load_counter_library(cupti: &Path) {
    let sibling = cupti
        .canonicalize()
        .unwrap_or_else(|_| cupti.to_owned())
        .with_file_name("libnvperf_host.so");
    // SAFETY: CUPTI would run the same constructors. If there is no such file, CUPTI's own search follows.
    if let Ok(library) = unsafe { Library::open(Some(&sibling), RTLD_LAZY | RTLD_LOCAL) } {
        std::mem::forget(library);
    }
}
