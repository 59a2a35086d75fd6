//! Small `/proc` and `/sys` trees. `epyc_vm` was recorded; the others are constructed after the kernel's PMU drivers.

use gpuprof_counters::{Event, Machine, resolve};
use tempfile::TempDir;

pub struct Tree(TempDir);

impl Tree {
    pub fn new(cpuinfo: &str) -> Self {
        Self(TempDir::new().unwrap())
            .file("proc/cpuinfo", cpuinfo)
            .file("proc/sys/kernel/perf_event_paranoid", "2")
            .pmu("software", 1, &[])
    }

    pub fn file(self, path: &str, text: &str) -> Self {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{text}\n")).unwrap();
        self
    }

    pub fn pmu(self, name: &str, kind: u32, files: &[(&str, &str)]) -> Self {
        let folder = format!("sys/bus/event_source/devices/{name}");
        let tree = self.file(&format!("{folder}/type"), &kind.to_string());
        files.iter().fold(tree, |tree, (file, text)| {
            tree.file(&format!("{folder}/{file}"), text)
        })
    }

    pub fn machine(&self) -> Machine {
        Machine::under(self.0.path())
    }

    pub fn event(&self, text: &str) -> Event {
        resolve(text, &self.machine())
            .unwrap()
            .remove(0)
            .events
            .remove(0)
    }

    /// The type and `config` of each counter behind an event.
    pub fn codes(&self, text: &str) -> Vec<(u32, u64)> {
        self.event(text)
            .terms
            .unwrap()
            .iter()
            .flat_map(|term| &term.codes)
            .map(|code| (code.kind, code.config[0]))
            .collect()
    }

    pub fn error(&self, text: &str) -> String {
        resolve(text, &self.machine()).unwrap_err().to_string()
    }
}

fn x86(vendor: &str, family: u32, model: u32) -> String {
    format!(
        "processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nmodel\t\t: {model}\nmodel name\t: some: CPU\n"
    )
}

/// A Firecracker guest on an AMD EPYC (Milan), with `flags` cut short.
pub fn epyc_vm() -> Tree {
    let cpuinfo = "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\nstepping\t: 1\nflags\t\t: fpu vme rdrand hypervisor lahf_lm";
    Tree::new(cpuinfo).pmu(
        "msr",
        9,
        &[
            ("format/event", "config:0-63"),
            ("events/tsc", "event=0x00"),
        ],
    )
}

const INTEL_FORMAT: [(&str, &str); 6] = [
    ("format/event", "config:0-7"),
    ("format/umask", "config:8-15"),
    ("format/inv", "config:23"),
    ("format/cmask", "config:24-31"),
    ("format/ldlat", "config1:0-15"),
    ("events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
];

pub fn intel(model: u32) -> Tree {
    let power = [
        ("cpumask", "0"),
        ("format/event", "config:0-7"),
        ("events/energy-pkg", "event=0x02"),
        ("events/energy-pkg.unit", "Joules"),
        ("events/energy-pkg.scale", "2.5e-10"),
    ];
    Tree::new(&x86("GenuineIntel", 6, model))
        .pmu("cpu", 4, &INTEL_FORMAT)
        .pmu("power", 20, &power)
}

pub fn alder_lake() -> Tree {
    Tree::new(&x86("GenuineIntel", 6, 0x97))
        .pmu(
            "cpu_core",
            4,
            &[&INTEL_FORMAT[..], &[("cpus", "0-15")]].concat(),
        )
        .pmu(
            "cpu_atom",
            10,
            &[
                &INTEL_FORMAT[..],
                &[
                    ("cpus", "16-23"),
                    ("events/mem-loads", "event=0xd0,umask=0x5,ldlat=3"),
                ],
            ]
            .concat(),
        )
}

pub fn amd(family: u32, model: u32) -> Tree {
    Tree::new(&x86("AuthenticAMD", family, model)).pmu(
        "cpu",
        4,
        &[
            ("format/event", "config:0-7,32-35"),
            ("format/umask", "config:8-15"),
        ],
    )
}

pub fn arm(part: u32) -> Tree {
    let cpu = |number| {
        format!(
            "processor\t: {number}\nBogoMIPS\t: 2000.00\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: {part:#x}\n"
        )
    };
    Tree::new(&format!("{}\n{}", cpu(0), cpu(1))).pmu(
        "armv8_pmuv3_0",
        8,
        &[
            ("cpus", "0-1"),
            ("format/event", "config:0-15"),
            ("events/stall_backend", "event=0x0024"),
        ],
    )
}
