//! The values that options take, and how they are spelt.

use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::time::Duration;

use bincode::{Decode, Encode};

use crate::collective::{KernelRule, Operation};

/// What is forced onto JIT-compiled code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum JitInfo {
    #[default]
    Debug,
    Lines,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Capture {
    #[default]
    All,
    /// Only between `cudaProfilerStart` and `cudaProfilerStop`.
    Api,
    /// Only when `gpuprof capture` asks.
    Request,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RankSet(Vec<RangeInclusive<u32>>);

impl RankSet {
    pub(super) fn parse(value: &OsStr) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
                .filter(|range| !range.is_empty())
        };
        let ranges: Option<_> = value.to_string_lossy().split(',').map(range).collect();
        ranges
            .map(Self)
            .ok_or_else(|| "expected ranks and rising ranges, such as 0,8-15".into())
    }

    pub fn contains(&self, rank: u32) -> bool {
        self.0.iter().any(|range| range.contains(&rank))
    }

    /// How many ranks of a job of this size are in the set.
    pub fn count_below(&self, world_size: u32) -> u32 {
        (0..world_size).filter(|&rank| self.contains(rank)).count() as u32
    }
}

pub(super) fn choice<T: Copy>(value: &OsStr, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices
        .iter()
        .find(|(name, _)| value.eq_ignore_ascii_case(name));
    let names = || {
        choices
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
            .join(", ")
    };
    found
        .map(|(_, choice)| *choice)
        .ok_or_else(|| format!("expected one of {}", names()))
}

pub(super) fn switch(value: &OsStr) -> Result<bool, String> {
    choice(
        value,
        &[
            ("1", true),
            ("0", false),
            ("true", true),
            ("false", false),
            ("yes", true),
            ("no", false),
        ],
    )
}

pub(super) fn number(value: &OsStr, allowed: RangeInclusive<u32>) -> Result<u32, String> {
    let number = value
        .to_string_lossy()
        .parse()
        .ok()
        .filter(|number| allowed.contains(number));
    number.ok_or_else(|| {
        format!(
            "expected a whole number from {} to {}",
            allowed.start(),
            allowed.end()
        )
    })
}

pub fn duration(value: &OsStr) -> Result<Duration, String> {
    let text = value.to_string_lossy();
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(&text).ok());
    duration.ok_or_else(|| "expected seconds, or a time with its unit such as 500ms or 2min".into())
}

pub fn positive_duration(value: &OsStr) -> Result<Duration, String> {
    Some(duration(value)?)
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "expected a time above zero".into())
}

pub(super) fn counter_interval(value: &OsStr) -> Result<Duration, String> {
    Some(duration(value)?)
        .filter(|interval| (Duration::from_micros(10)..=Duration::from_secs(1)).contains(interval))
        .ok_or_else(|| "expected a time from 10us to 1s".into())
}

pub(super) fn size(value: &OsStr) -> Result<u64, String> {
    let size = value.to_string_lossy().parse::<bytesize::ByteSize>();
    size.map(|size| size.as_u64())
        .map_err(|_| "expected a size such as 500MB or 2GiB".into())
}

/// One `FROM=TO` rule a line.
pub fn parse_source_map(value: &OsStr) -> Result<Vec<(String, String)>, String> {
    let rule = |line: &str| {
        line.split_once('=')
            .filter(|(_, to)| !to.is_empty())
            .map(|(from, to)| (from.into(), to.into()))
    };
    let rules: Option<_> = value.to_string_lossy().lines().map(rule).collect();
    rules.ok_or_else(|| "expected FROM=TO, such as /build/src=./src".into())
}

/// One `[KIND=]PATTERN` rule a line.
pub fn parse_kernel_rules(value: &OsStr) -> Result<Vec<KernelRule>, String> {
    let rule = |line: &str| {
        let (operation, pattern) = match line.split_once('=') {
            None => (Some(Operation::Collective), line),
            Some(("compute", pattern)) => (None, pattern),
            Some((kind, pattern)) => (Some(Operation::named(kind)?), pattern),
        };
        let pattern = pattern.trim().to_owned();
        (!pattern.is_empty()).then_some(KernelRule { operation, pattern })
    };
    let rules: Option<Vec<_>> = value.to_string_lossy().lines().map(rule).collect();
    rules.filter(|rules| !rules.is_empty()).ok_or_else(|| {
        let kinds: Vec<_> = Operation::all().map(Operation::name).collect();
        format!(
            "expected a part of a kernel's name, or KIND=PART where KIND is {} or compute",
            kinds.join(", ")
        )
    })
}
