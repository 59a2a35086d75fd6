//! Folded stacks, as flame graph tools read them: `outer;inner WEIGHT` on each line.

use std::collections::BTreeMap;
use std::io::{self, Write};

use gpuprof_analysis::host_event;
use gpuprof_model::names::{file_name, function_name};
use gpuprof_model::{FrameId, Profile, StackId, ThreadState};
use gpuprof_terms::format::plain;
use gpuprof_terms::sum::add;

use crate::stacks::{self, DeviceFrame, Weight, frame_text};

struct Lines<'a> {
    out: &'a mut dyn Write,
    profile: &'a Profile,
    host_frames: Vec<String>,
    is_empty: bool,
}

impl Lines<'_> {
    /// `frames` are those shown of `stack`, and `inner` follow them.
    fn write(
        &mut self,
        (stack, frames): (Option<StackId>, &[FrameId]),
        inner: impl IntoIterator<Item = String>,
        value: u64,
    ) -> io::Result<()> {
        if value == 0 {
            return Ok(());
        }
        self.is_empty = false;
        let inner = Vec::from_iter(inner.into_iter().map(|name| escaped(&name)));
        let host = frames.iter().map(|it| &*self.host_frames[it.index()]);
        let all = stacks::missing(self.profile, stack).into_iter().chain(host);
        let all = Vec::from_iter(all.chain(inner.iter().map(String::as_str)));
        writeln!(self.out, "{} {value}", all.join(";"))
    }
}

/// Fails if there is no stack, since no reader takes an empty file.
pub fn write(profile: &Profile, weight: Weight, out: &mut dyn Write) -> io::Result<()> {
    let host_frames = profile.frames.iter().map(|it| escaped(&frame_text(it)));
    let mut lines = Lines {
        out,
        profile,
        host_frames: host_frames.collect(),
        is_empty: true,
    };
    let whole = |stack: Option<StackId>| (stack, stack.map_or(&[][..], |id| &profile[id].frames));
    let lacking = match weight {
        Weight::GpuTimeNs | Weight::Samples => {
            let by_time = weight == Weight::GpuTimeNs;
            stacks::each(profile, false, |stack| {
                let inner = std::iter::once(stack.kernel.name.clone());
                let inner = inner.chain(stack.device.iter().map(device_text));
                let value = if by_time {
                    stack.gpu_time_ns
                } else {
                    stack.samples
                };
                lines.write(whole(stack.host), inner, value)
            })?;
            match by_time {
                true => "timed kernel, so there is no stack",
                false => "PC samples",
            }
        }
        Weight::Host => {
            let (mut sums, by_samples) = (BTreeMap::new(), host_event(profile).is_some());
            for total in (profile.host.iter()).filter(|it| it.state != ThreadState::Blocked) {
                let value = if by_samples {
                    total.samples
                } else {
                    total.time_ns
                };
                add(sums.entry(total.stack).or_default(), value);
            }
            for (stack, value) in sums {
                let frames = stacks::sample_frames(profile, stack);
                lines.write((Some(stack), &frames), None, value)?;
            }
            "samples of running host threads"
        }
        Weight::Memory => {
            let mut sums = BTreeMap::new();
            let spaces = profile.processes.iter().flat_map(|it| it.memory_spaces());
            for held in spaces.filter(|it| !it.is_host()).flat_map(|it| &it.stacks) {
                add(sums.entry(held.stack).or_default(), held.balance.live_bytes);
            }
            for (stack, value) in sums {
                lines.write(whole(stack), None, value)?;
            }
            "device memory that is live at the end"
        }
    };
    match lines.is_empty {
        false => Ok(()),
        true => Err(io::Error::other(format!(
            "the profile has no {lacking}; `gpuprof report` says why"
        ))),
    }
}

fn device_text(frame: &DeviceFrame) -> String {
    let place = format!("{}:{}", file_name(&frame.place.file), frame.place.line);
    match &frame.function {
        Some(function) => format!("{} ({place})", function_name(function)),
        None => place,
    }
}

/// The format has no escapes, so what a reader would take for syntax gets a look-alike: the
/// separator, the start of a comment, and the space before a number, which makes a second weight.
fn escaped(name: &str) -> String {
    let name = plain(name).trim().replace(';', "\u{ff1b}");
    let name = match name.strip_prefix('#') {
        Some(rest) => format!("\u{ff03}{rest}"),
        None => name,
    };
    match name.rsplit_once(' ') {
        Some((start, last)) if last.chars().all(|c| c.is_ascii_digit() || c == '.') => {
            format!("{start}\u{a0}{last}")
        }
        _ if name.is_empty() => "[unnamed]".into(),
        _ => name,
    }
}
