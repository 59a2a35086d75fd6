//! The strings, functions and locations that samples refer to.

use gpuprof_model::names::file_name;
use gpuprof_model::{FrameId, FrameKind, Profile, StackId};
use gpuprof_terms::format::plain;
use rustc_hash::FxHashMap;

use super::messages::{self, Function, Line, Location, Mapping, ValueType};
use crate::numbering::Numbering;
use crate::omitted::{Format, omitted};
use crate::stacks::{self, Stack, Weight};

const MAPPING_ID: u64 = 1;

pub fn signed(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}

/// The ids of functions and locations start at 1.
fn id(number: u32) -> u64 {
    u64::from(number) + 1
}

#[derive(Default)]
pub struct Tables {
    strings: Numbering<String>,
    /// A name and a file.
    functions: Numbering<(i64, i64)>,
    locations: Numbering<Vec<Line>>,
    host_stacks: FxHashMap<Vec<FrameId>, Vec<u64>>,
}

impl Tables {
    /// pprof prints texts to a terminal as they are.
    pub fn string(&mut self, text: &str) -> i64 {
        self.strings.of(&*plain(text)).0.into()
    }

    fn line(&mut self, function: &str, file: &str, line: u32) -> Line {
        let function = (self.string(function), self.string(file));
        Line {
            function_id: id(self.functions.of(&function).0),
            line: line.into(),
        }
    }

    fn location(&mut self, lines: &[Line]) -> u64 {
        id(self.locations.of(lines).0)
    }

    pub fn bare_location(&mut self, function: &str) -> u64 {
        let line = self.line(function, "", 0);
        self.location(&[line])
    }

    pub fn device_locations(&mut self, stack: &Stack) -> Vec<u64> {
        let (kernel, mut lines) = (&stack.kernel.name, Vec::new());
        for (depth, frame) in stack.device.iter().enumerate().rev() {
            let function = match &frame.function {
                Some(function) => function,
                None if depth == 0 => kernel,
                None => &format!("[inlined from {}]", file_name(&frame.place.file)),
            };
            lines.push(self.line(function, &frame.place.file, frame.place.line));
        }
        match stack.device.first() {
            None => vec![self.bare_location(kernel)],
            Some(called) if called.function.is_some() => {
                vec![self.location(&lines), self.bare_location(kernel)]
            }
            Some(_) => vec![self.location(&lines)],
        }
    }

    /// `frames` are those shown of `stack`, outermost first.
    pub fn host_locations(
        &mut self,
        profile: &Profile,
        stack: Option<StackId>,
        frames: &[FrameId],
    ) -> Vec<u64> {
        if !self.host_stacks.contains_key(frames) {
            let inward: Vec<_> = frames.iter().rev().map(|&frame| &profile[frame]).collect();
            let mut locations = Vec::new();
            for physical in inward.split_inclusive(|frame| frame.kind != FrameKind::Inlined) {
                let lines: Vec<Line> = physical
                    .iter()
                    .map(|frame| {
                        self.line(
                            &frame.function,
                            frame.file.as_deref().unwrap_or(""),
                            frame.line.unwrap_or(0),
                        )
                    })
                    .collect();
                locations.push(self.location(&lines));
            }
            self.host_stacks.insert(frames.to_vec(), locations);
        }
        let mut locations = self.host_stacks[frames].clone();
        locations.extend(stacks::missing(profile, stack).map(|name| self.bare_location(name)));
        locations
    }

    /// `types` are names and units, of which pprof first shows the one at `default`.
    pub fn finish(
        mut self,
        profile: &Profile,
        weight: Weight,
        types: &[(&str, &str)],
        default: usize,
    ) -> messages::Profile {
        let sample_type = Vec::from_iter(types.iter().map(|(name, unit)| ValueType {
            r#type: self.string(name),
            unit: self.string(unit),
        }));
        let omitted = omitted(profile, Format::Pprof(weight));
        let program = profile
            .processes
            .first()
            .and_then(|process| process.info.command.first());
        // A mapping that has everything keeps pprof from looking for the program.
        let mapping = Mapping {
            id: MAPPING_ID,
            filename: self.string(program.map_or("", |word| file_name(word))),
            has_functions: true,
            has_filenames: true,
            has_line_numbers: true,
            has_inline_frames: true,
        };
        let notes = profile.notes.iter().map(|note| &*note.message);
        let comment = (stacks::estimate(profile)
            .filter(|_| weight.is_of_kernels())
            .into_iter())
        .chain(notes)
        .chain(omitted.as_deref())
        .map(|text| self.string(text))
        .collect();
        let location = |(number, lines): (u32, &Vec<Line>)| Location {
            id: id(number),
            mapping_id: MAPPING_ID,
            line: lines.clone(),
        };
        let function = |(number, &(name, filename)): (u32, &(i64, i64))| Function {
            id: id(number),
            name,
            filename,
        };
        messages::Profile {
            default_sample_type: sample_type[default].r#type,
            sample_type,
            sample: Vec::new(),
            mapping: vec![mapping],
            location: self
                .locations
                .in_order()
                .into_iter()
                .map(location)
                .collect(),
            function: self
                .functions
                .in_order()
                .into_iter()
                .map(function)
                .collect(),
            string_table: self
                .strings
                .in_order()
                .into_iter()
                .map(|(_, text)| text.clone())
                .collect(),
            time_nanos: signed(profile.start_unix_ns),
            duration_nanos: signed(profile.wall_ns),
            comment,
        }
    }
}
