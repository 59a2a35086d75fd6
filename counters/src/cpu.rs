//! Which kind of core a CPU is, from `/proc/cpuinfo`.
//!
//! x86 model numbers are those of Linux 6.12's `tools/perf/pmu-events/arch/x86/mapfile.csv`; Arm part numbers
//! are the `cpuid` fields of `pmu/neoverse-*.json` in Arm's github.com/ARM-software/data.

use crate::number::number;

/// Cores that share event codes. Any other core gets only the kernel's generic events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Core {
    Skylake,
    SkylakeServer,
    IceLakeClient,
    IceLakeServer,
    GoldenCoveServer,
    GoldenCoveClient,
    Zen2,
    Zen3,
    Zen4,
    Zen5,
    NeoverseN1,
    NeoverseN2,
    NeoverseN3,
    NeoverseV1,
    NeoverseV2,
    NeoverseV3,
    Other,
}

impl Core {
    pub const WITH_TABLES: [Self; 16] = [
        Self::Skylake,
        Self::SkylakeServer,
        Self::IceLakeClient,
        Self::IceLakeServer,
        Self::GoldenCoveServer,
        Self::GoldenCoveClient,
        Self::Zen2,
        Self::Zen3,
        Self::Zen4,
        Self::Zen5,
        Self::NeoverseN1,
        Self::NeoverseN2,
        Self::NeoverseN3,
        Self::NeoverseV1,
        Self::NeoverseV2,
        Self::NeoverseV3,
    ];

    /// The core's word in the preset tables, its family's word there, and its name for people.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Skylake => ("skl", "intel", "Intel Skylake to Comet Lake"),
            Self::SkylakeServer => ("skx", "intel", "Intel Skylake to Cooper Lake Xeon"),
            Self::IceLakeClient => ("icl", "intel", "Intel Ice Lake to Rocket Lake"),
            Self::IceLakeServer => ("icx", "intel", "Intel Ice Lake Xeon"),
            Self::GoldenCoveServer => ("spr", "intel", "Intel Sapphire to Granite Rapids"),
            Self::GoldenCoveClient => ("adl", "intel", "Intel Golden Cove to Redwood Cove"),
            Self::Zen2 => ("zen2", "amd", "AMD Zen 2"),
            Self::Zen3 => ("zen3", "amd", "AMD Zen 3"),
            Self::Zen4 => ("zen4", "amd", "AMD Zen 4"),
            Self::Zen5 => ("zen5", "amd", "AMD Zen 5"),
            Self::NeoverseN1 => ("n1", "neoverse", "Arm Neoverse N1"),
            Self::NeoverseN2 => ("n2", "neoverse", "Arm Neoverse N2"),
            Self::NeoverseN3 => ("n3", "neoverse", "Arm Neoverse N3"),
            Self::NeoverseV1 => ("v1", "neoverse", "Arm Neoverse V1"),
            Self::NeoverseV2 => ("v2", "neoverse", "Arm Neoverse V2"),
            Self::NeoverseV3 => ("v3", "neoverse", "Arm Neoverse V3"),
            Self::Other => ("other", "other", "a core with no event table in gpuprof"),
        }
    }

    pub fn name(self) -> &'static str {
        self.words().2
    }

    pub(crate) fn word(self) -> &'static str {
        self.words().0
    }

    pub(crate) fn is_called(self, word: &str) -> bool {
        let (own, family, _) = self.words();
        word == own || word == family
    }

    /// The core of processor number `cpu`, or of the first one listed.
    pub(crate) fn detect(cpuinfo: &str, cpu: Option<u64>) -> Self {
        let number = |block: &str, key: &str| field(block, key).and_then(number);
        let mut blocks = cpuinfo.split("\n\n");
        let Some(block) = blocks.find(|block| cpu.is_none() || number(block, "processor") == cpu)
        else {
            return Self::Other;
        };
        if number(block, "CPU implementer") == Some(0x41) {
            return number(block, "CPU part").map_or(Self::Other, Self::arm);
        }
        match (
            field(block, "vendor_id"),
            number(block, "cpu family"),
            number(block, "model"),
        ) {
            (Some("GenuineIntel"), Some(6), Some(model)) => Self::intel(model),
            (Some("AuthenticAMD"), Some(family), Some(model)) => Self::amd(family, model),
            _ => Self::Other,
        }
    }

    fn intel(model: u64) -> Self {
        match model {
            0x4e | 0x5e | 0x8e | 0x9e | 0xa5 | 0xa6 => Self::Skylake,
            0x55 => Self::SkylakeServer,
            0x7d | 0x7e | 0x8c | 0x8d | 0xa7 => Self::IceLakeClient,
            0x6a | 0x6c => Self::IceLakeServer,
            0x8f | 0xcf | 0xad | 0xae => Self::GoldenCoveServer,
            0x97 | 0x9a | 0xb7 | 0xba | 0xbf | 0xaa | 0xac => Self::GoldenCoveClient,
            _ => Self::Other,
        }
    }

    fn amd(family: u64, model: u64) -> Self {
        match (family, model) {
            (23, 0x30..) => Self::Zen2,
            (25, 0x00..=0x0f | 0x20..=0x2f | 0x40..=0x5f) => Self::Zen3,
            (25, _) => Self::Zen4,
            // Family 26 has later cores too, at model numbers that the table's source did not know.
            (26, 0x00..=0x2f | 0x40..=0x4f | 0x60..=0x7f) => Self::Zen5,
            _ => Self::Other,
        }
    }

    fn arm(part: u64) -> Self {
        match part {
            0xd0c => Self::NeoverseN1,
            0xd49 => Self::NeoverseN2,
            0xd8e => Self::NeoverseN3,
            0xd40 => Self::NeoverseV1,
            0xd4f => Self::NeoverseV2,
            0xd84 => Self::NeoverseV3,
            _ => Self::Other,
        }
    }
}

/// The value of the first `key: value` line.
pub(crate) fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim())
}
