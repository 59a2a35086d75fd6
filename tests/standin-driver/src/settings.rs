//! The `STANDIN_*` variables, read once.

use crate::process::{Harm, fail};
use std::path::PathBuf;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Works,
    Forbidden,
    Unsupported,
    Busy,
    NoStallReasons,
    Silent,
    /// It works, but the question whether the hardware is free is refused, as from Rubin on.
    Unaskable,
    /// Compute capability 12, where setting the hardware buffer's size makes every read fail.
    Sm120,
    /// The same, and setting the period ends sampling without an error.
    Sm120Silent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BadTimes {
    Zero,
    Reversed,
    Huge,
    Early,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Counters {
    Work,
    TwoPasses,
    Overflow,
    UnknownClock,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InCallbacks {
    Allowed,
    Refused,
    Hangs,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meter {
    Time,
    Stack,
}

pub struct Settings {
    uuid: u128,
    pub devices: u32,
    pub hidden_devices: u32,
    pub mig: bool,
    pub meter: Option<Meter>,
    pub cupti_version: u32,
    pub driver_version: i32,
    sampling: Sampling,
    sampling_device: Option<u32>,
    pub no_kernel_records: bool,
    pub counters: Counters,
    pub other_subscriber: bool,
    pub bad_times: Option<BadTimes>,
    pub bad_times_every: u64,
    pub drop_every: u64,
    pub memory_bytes: usize,
    pub migrations: bool,
    pub own_checksum: bool,
    pub block_ns: u64,
    pub conditional_turns: u64,
    pub compiling_in_callbacks: InCallbacks,
    pub jit_log: Option<PathBuf>,
    pub last_image: Option<PathBuf>,
}

impl Settings {
    pub fn sampling(&self, device: u32) -> Sampling {
        match self.sampling_device {
            Some(only) if only != device => Sampling::Works,
            _ => self.sampling,
        }
    }

    pub fn is_sm_120(&self) -> bool {
        matches!(self.sampling, Sampling::Sm120 | Sampling::Sm120Silent)
    }

    pub fn uuid(&self, device: u32) -> [u8; 16] {
        self.uuid.wrapping_add(device.into()).to_be_bytes()
    }
}

fn read<T>(name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let refuse = || {
        fail(
            Harm::BadSetUp,
            &format!("{name} cannot be {text:?}: see docs/standin.md"),
        )
    };
    Some(parse(&text).unwrap_or_else(refuse))
}

fn number<T: std::str::FromStr>(name: &str, default: T) -> T {
    read(name, |text| text.parse().ok()).unwrap_or(default)
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    read(name, |text| {
        choices
            .iter()
            .find(|(word, _)| *word == text)
            .map(|(_, value)| *value)
    })
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    uuid: read("STANDIN_UUID", |text| {
        u128::from_str_radix(&text.replace('-', ""), 16).ok()
    })
    .unwrap_or_else(|| u128::from(std::process::id()) << 64),
    devices: number("STANDIN_DEVICES", 1),
    hidden_devices: number("STANDIN_HIDDEN_DEVICES", 0),
    meter: choice(
        "STANDIN_METER",
        &[("time", Meter::Time), ("stack", Meter::Stack)],
    ),
    mig: number("STANDIN_MIG", 0) != 0,
    cupti_version: number("STANDIN_CUPTI_VERSION", 130_001),
    driver_version: number("STANDIN_DRIVER_VERSION", 13_000),
    sampling: choice(
        "STANDIN_SAMPLING",
        &[
            ("forbidden", Sampling::Forbidden),
            ("unsupported", Sampling::Unsupported),
            ("busy", Sampling::Busy),
            ("no-stall-reasons", Sampling::NoStallReasons),
            ("unaskable", Sampling::Unaskable),
            ("silent", Sampling::Silent),
            ("sm_120", Sampling::Sm120),
            ("sm_120-silent", Sampling::Sm120Silent),
        ],
    )
    .unwrap_or(Sampling::Works),
    sampling_device: read("STANDIN_SAMPLING_DEVICE", |text| text.parse().ok()),
    no_kernel_records: number("STANDIN_NO_KERNEL_RECORDS", 0) != 0,
    counters: choice(
        "STANDIN_COUNTERS",
        &[
            ("two-passes", Counters::TwoPasses),
            ("overflow", Counters::Overflow),
            ("unknown-clock", Counters::UnknownClock),
        ],
    )
    .unwrap_or(Counters::Work),
    other_subscriber: number("STANDIN_OTHER_SUBSCRIBER", 0) != 0,
    bad_times: choice(
        "STANDIN_BAD_TIMES",
        &[
            ("zero", BadTimes::Zero),
            ("reversed", BadTimes::Reversed),
            ("huge", BadTimes::Huge),
            ("early", BadTimes::Early),
        ],
    ),
    bad_times_every: number("STANDIN_BAD_TIMES_EVERY", 1),
    drop_every: number("STANDIN_DROP_EVERY", 0),
    memory_bytes: number("STANDIN_MEMORY_BYTES", crate::hardware::MEMORY_BYTES),
    migrations: number("STANDIN_MIGRATIONS", 0) != 0,
    own_checksum: number("STANDIN_OWN_CHECKSUM", 0) != 0,
    block_ns: number("STANDIN_BLOCK_NS", 1000),
    conditional_turns: number("STANDIN_CONDITIONAL_TURNS", 0),
    compiling_in_callbacks: choice(
        "STANDIN_COMPILING_IN_CALLBACKS",
        &[
            ("allowed", InCallbacks::Allowed),
            ("refused", InCallbacks::Refused),
            ("hangs", InCallbacks::Hangs),
        ],
    )
    .unwrap_or(InCallbacks::Allowed),
    jit_log: std::env::var_os("STANDIN_JIT_LOG").map(PathBuf::from),
    last_image: std::env::var_os("STANDIN_LAST_IMAGE").map(PathBuf::from),
});
