//! Folded stacks, as flame graph tools read them: `outer;inner WEIGHT` on each line.

use std::io::{self, Write};

use gpuprof_model::Profile;
use gpuprof_model::names::{file_name, function_name};
use gpuprof_terms::format::plain;

use crate::stacks::{self, DeviceFrame, frame_text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    GpuTimeNs,
    Samples,
}

/// Fails if there is no stack, since no reader takes an empty file.
pub fn write(profile: &Profile, weight: Weight, out: &mut dyn Write) -> io::Result<()> {
    let host_frames: Vec<String> = profile
        .frames
        .iter()
        .map(|frame| escaped(&frame_text(frame)))
        .collect();
    let mut is_empty = true;
    stacks::each(profile, |stack| {
        let value = match weight {
            Weight::GpuTimeNs => stack.gpu_time_ns,
            Weight::Samples => stack.samples,
        };
        if value == 0 {
            return Ok(());
        }
        is_empty = false;
        let host = stack
            .host
            .iter()
            .flat_map(|&host| &profile[host].frames)
            .map(|frame| &*host_frames[frame.index()]);
        for frame in stack.missing(profile).into_iter().chain(host) {
            write!(out, "{frame};")?;
        }
        write!(out, "{}", escaped(&stack.kernel.name))?;
        for frame in stack.device {
            write!(out, ";{}", escaped(&device_text(frame)))?;
        }
        writeln!(out, " {value}")
    })?;
    match (is_empty, weight) {
        (false, _) => Ok(()),
        (true, Weight::GpuTimeNs) => Err(io::Error::other(
            "the profile has no timed kernel, so there is no stack; `gpuprof report` says why",
        )),
        (true, Weight::Samples) => Err(io::Error::other(
            "the profile has no PC samples; `gpuprof report` says why",
        )),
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
