//! What `/proc` and `/sys` say about the machine's counters and about this process's right to use them.

use std::path::{Path, PathBuf};

use perf_event_open_sys::bindings::{PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW};

use crate::Core;
use crate::cpu::field;
use crate::pmu::{Pmu, file_names, line};

const CAP_SYS_ADMIN: u64 = 1 << 21;
const CAP_PERFMON: u64 = 1 << 38;

#[derive(Debug, Clone)]
pub struct Machine {
    root: PathBuf,
    pub(crate) pmus: Vec<Pmu>,
    first_core: Core,
    pub(crate) virtualized: bool,
}

impl Machine {
    pub fn here() -> Self {
        Self::under(Path::new("/"))
    }

    /// The machine whose `proc` and `sys` folders are in `root`.
    pub fn under(root: &Path) -> Self {
        let cpuinfo = line(&root.join("proc/cpuinfo")).unwrap_or_default();
        let devices = root.join("sys/bus/event_source/devices");
        let mut pmus: Vec<Pmu> = file_names(&devices)
            .iter()
            .filter_map(|name| Pmu::read(&devices.join(name), &cpuinfo))
            .collect();
        pmus.sort_by_key(|pmu| pmu.kind);
        Self {
            root: root.to_owned(),
            pmus,
            first_core: Core::detect(&cpuinfo, None),
            virtualized: field(&cpuinfo, "flags")
                .is_some_and(|flags| flags.split(' ').any(|flag| flag == "hypervisor")),
        }
    }

    /// The kinds of core: more than one on a hybrid CPU.
    pub fn cores(&self) -> Vec<Core> {
        let cores: Vec<Core> = self.core_pmus().filter_map(|pmu| pmu.core).collect();
        if cores.is_empty() {
            vec![self.first_core]
        } else {
            cores
        }
    }

    pub(crate) fn core_pmus(&self) -> impl Iterator<Item = &Pmu> {
        self.pmus.iter().filter(|pmu| pmu.core.is_some())
    }

    /// Whether events of this `perf_event_attr::type` use a core's counters.
    pub(crate) fn is_core_event(&self, kind: u32) -> bool {
        matches!(
            kind,
            PERF_TYPE_HARDWARE | PERF_TYPE_HW_CACHE | PERF_TYPE_RAW
        ) || self.core_pmus().any(|pmu| pmu.kind == kind)
    }

    pub(crate) fn is_hybrid(&self) -> bool {
        self.core_pmus().count() > 1
    }

    pub(crate) fn pmu(&self, name: &str) -> Option<&Pmu> {
        self.pmus.iter().find(|pmu| pmu.name == name)
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// `kernel.perf_event_paranoid`; absent from a kernel built without perf events.
    pub fn paranoid(&self) -> Option<i32> {
        line(&self.path("proc/sys/kernel/perf_event_paranoid"))?
            .parse()
            .ok()
    }

    /// The NMI watchdog keeps one hardware counter for itself.
    pub(crate) fn has_watchdog(&self) -> bool {
        line(&self.path("proc/sys/kernel/nmi_watchdog")).is_some_and(|value| value == "1")
    }

    fn status(&self, key: &str) -> Option<String> {
        field(&line(&self.path("proc/self/status"))?, key).map(str::to_owned)
    }

    pub(crate) fn has_seccomp_filter(&self) -> bool {
        self.status("Seccomp").is_some_and(|mode| mode == "2")
    }

    /// Whether `perf_event_paranoid` is waived. Capabilities held only inside a user namespace do not count.
    pub(crate) fn is_privileged(&self) -> bool {
        let held = self
            .status("CapEff")
            .and_then(|hex| u64::from_str_radix(&hex, 16).ok())
            .unwrap_or(0);
        let in_namespace = line(&self.path("proc/self/uid_map"))
            .is_some_and(|map| !map.split_whitespace().eq(["0", "0", "4294967295"]));
        held & (CAP_SYS_ADMIN | CAP_PERFMON) != 0 && !in_namespace
    }
}
