//! One row per recording option.

use std::ffi::OsStr;

use super::settings::Options;
use super::values::{self, Capture, JitInfo, RankSet};

pub struct OptionSpec {
    /// The long flag, without its dashes.
    pub name: &'static str,
    pub short: Option<char>,
    /// What `--help` calls the value; `None` for a switch, whose variable is `1` or `0`.
    pub value: Option<&'static str>,
    pub help: &'static str,
    /// The error says what a right value looks like.
    pub apply: fn(&mut Options, &OsStr) -> Result<(), String>,
}

impl OptionSpec {
    pub fn variable(&self) -> String {
        format!("GPUPROF_{}", self.name.to_uppercase().replace('-', "_"))
    }
}

macro_rules! option {
    ($name:literal $($short:literal)?, $value:expr, $field:ident = $parse:expr, $help:literal) => {
        OptionSpec {
            name: $name,
            short: [$(Some($short),)? None][0],
            value: $value,
            help: $help,
            apply: |options, value| {
                let parse: fn(&OsStr) -> Result<_, String> = $parse;
                options.$field = parse(value)?;
                Ok(())
            },
        }
    };
}

#[rustfmt::skip]
pub const TABLE: &[OptionSpec] = &[
    option!("output" 'o', Some("DIR"), output = |value| Ok(Some(value.into())),
        "The profile's folder, new or empty [default: gpuprof-PROGRAM-PID]"),
    option!("jit-info", Some("debug|lines|off"),
        jit_info = |value| values::choice(value, &[("debug", JitInfo::Debug), ("lines", JitInfo::Lines), ("off", JitInfo::Off)]),
        "What to force onto JIT-compiled code; debug turns its optimizer off [default: debug]"),
    option!("period", Some("N"), period = |value| Ok(Some(values::number(value, 5..=31)? as u8)),
        "Sample each SM once in 2^N cycles, 5 to 31 [default: chosen from the first launches]"),
    option!("sampler-defaults", None, sampler_defaults = values::switch,
        "Leave the sampler's buffer size, and its period unless --period is given, to CUPTI"),
    option!("no-pc-sampling", None, no_pc_sampling = values::switch,
        "Keep timings alone: no hot lines or stalls"),
    option!("exact", None, exact = values::switch,
        "Tie each PC sample to its launch. Kernels then run one at a time, much slower"),
    option!("gpu-counters", None, gpu_counters = values::switch,
        "Sample DRAM bandwidth and SM and tensor activity, in place of hot lines and stalls"),
    option!("counter-interval", Some("TIME"), counter_interval = |value| values::counter_interval(value).map(Some),
        "The time between samples of --gpu-counters, 10us to 1s [default: 1ms]"),
    option!("pytorch", None, pytorch = values::switch,
        "Have PyTorch mark its operators with their shapes, and save its pool's snapshot when memory runs out"),
    option!("no-host", None, no_host = values::switch,
        "Take no host samples"),
    option!("event" 'e', Some("EVENT"), event = |value| Ok(Some(value.to_string_lossy().into_owned())),
        "Take host samples on this event, in perf's spelling; `gpuprof list` shows the events"),
    option!("host-frequency", Some("HZ"), host_frequency_hz = |value| values::number(value, 1..=20_000).map(Some),
        "Host samples a second for each running thread"),
    option!("stack-every", Some("N"), stack_every = |value| values::number(value, 0..=1_000_000).map(Some),
        "Take the host stack of about one launch in N, or of none with 0 [default: 1]"),
    option!("hardware-timestamps", None, hardware_timestamps = values::switch,
        "Have the GPU time kernels itself, which costs less; Blackwell and later"),
    option!("no-migrations", None, no_migrations = values::switch,
        "Do not trace unified memory's migrations"),
    option!("delay", Some("TIME"), delay = |value| values::duration(value).map(Some),
        "Start recording this long after the program starts"),
    option!("duration", Some("TIME"), duration = |value| values::positive_duration(value).map(Some),
        "Stop recording after this long; the program runs on"),
    option!("capture", Some("all|api|request"), capture = |value| values::choice(value, &[("all", Capture::All), ("api", Capture::Api), ("request", Capture::Request)]),
        "With api, record only between cudaProfilerStart and cudaProfilerStop; with request, only when `gpuprof capture` asks [default: all]"),
    option!("job", Some("ID"), job = |value| Ok(Some(value.to_string_lossy().into_owned())),
        "Names the job, where its launcher gives the ranks no common id"),
    option!("ranks", Some("LIST"), ranks = |value| RankSet::parse(value).map(Some),
        "Record only these ranks, such as 0,8-15"),
    option!("communication", Some("[KIND=]PATTERN"), communication = values::parse_kernel_rules,
        "Count the kernels whose name holds PATTERN as communication; may be repeated"),
    option!("max-size", Some("SIZE"), max_size_bytes = |value| values::size(value).map(Some),
        "Cap each process's timeline on disk; totals stay exact"),
    option!("source-map", Some("FROM=TO"), source_map = values::parse_source_map,
        "Look under TO for source files that were built under FROM; may be repeated"),
    option!("no-source", None, no_source = values::switch,
        "Save no source text in the profile"),
    option!("no-command-line", None, no_command_line = values::switch,
        "Save the program's name, but not its arguments or working folder"),
    option!("no-signal-handlers", None, no_signal_handlers = values::switch,
        "Do not catch SIGTERM, SIGINT and SIGHUP to save the last data before they end the program"),
    option!("cupti", Some("PATH"), cupti = |value| Ok(Some(value.into())),
        "The libcupti to use, or its folder, unless the program has loaded its own"),
    option!("yield-cupti", None, yield_cupti = values::switch,
        "Leave CUPTI to the program's own profiler, and record the host alone"),
];
