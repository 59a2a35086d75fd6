//! Tracepoints, by their files in tracefs.

use std::ffi::CString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use perf_event_open_sys::bindings::PERF_TYPE_TRACEPOINT;

use crate::number::number;
use crate::pmu::{file_names, line};
use crate::{Code, Machine, Refusal};

pub(crate) struct Tracepoints<'a> {
    events: PathBuf,
    machine: &'a Machine,
}

impl<'a> Tracepoints<'a> {
    pub fn of(machine: &'a Machine) -> Result<Self, Refusal> {
        let places = [
            "sys/kernel/tracing/events",
            "sys/kernel/debug/tracing/events",
        ]
        .map(|place| machine.path(place));
        match places.iter().find(|place| place.read_dir().is_ok()) {
            Some(events) => Ok(Self {
                events: events.clone(),
                machine,
            }),
            None => {
                let mounted = fs::read_dir(&places[0])
                    .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
                Err(Refusal::no_tracepoints(mounted, machine))
            }
        }
    }

    pub fn systems(&self) -> Vec<String> {
        folders(&self.events)
    }

    pub fn events(&self, system: &str) -> Vec<String> {
        folders(&self.events.join(system))
    }

    pub fn code(&self, system: &str, event: &str) -> Result<Code, Refusal> {
        line(&self.events.join(system).join(event).join("id"))
            .and_then(|id| number(&id))
            .map(|id| Code::new(PERF_TYPE_TRACEPOINT, id))
            .ok_or_else(|| Refusal::no_tracepoints(true, self.machine))
    }
}

fn folders(folder: &Path) -> Vec<String> {
    let mut names = file_names(folder);
    names.retain(|name| folder.join(name).is_dir());
    names
}

/// Whether `name` fits a shell's pattern.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else {
        return false;
    };
    // SAFETY: both are C strings.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}
