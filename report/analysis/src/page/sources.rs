//! The source files that the page names, each once.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{Frame, Kernel, LineKind, Place, Source, SourceState, Text};
use gpuprof_report_types::page::{FileLine, SourceFile};
use gpuprof_terms::format::shortened;
use rustc_hash::FxHashMap;

use crate::labels::Labels;

/// Of a longer device file, and of any host file, only the lines near those that are named are kept.
const WHOLE_UP_TO_LINES: usize = 2_000;
const CONTEXT_LINES: u32 = 25;
const HOST_CONTEXT_LINES: u32 = 10;
pub const LONGEST_LINE: usize = 1_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Device,
    Ptx,
    Host,
}

struct File<'a> {
    path: Text,
    side: Side,
    source: Option<&'a Source>,
    named: BTreeSet<u32>,
}

pub struct Files<'a, 'l> {
    pub labels: &'l Labels<'a>,
    files: Vec<File<'a>>,
    /// Two builds may name one path and mean different texts.
    positions: FxHashMap<(Text, Side, Option<*const Source>), usize>,
}

impl<'a, 'l> Files<'a, 'l> {
    pub fn new(labels: &'l Labels<'a>) -> Self {
        Self {
            labels,
            files: Vec::new(),
            positions: FxHashMap::default(),
        }
    }

    pub fn place(&mut self, kernel: &'a Kernel, place: &Place) -> FileLine {
        let side = match kernel.line_kind {
            LineKind::Ptx => Side::Ptx,
            _ => Side::Device,
        };
        let source = kernel.sources.get(&place.file).map(|source| &**source);
        self.name(&place.file, place.line, side, source)
    }

    pub fn host_place(&mut self, frame: &Frame) -> Option<FileLine> {
        let (path, line) = frame.file.as_ref().zip(frame.line)?;
        let source = self.labels.profile.host_sources.get(path);
        Some(self.name(path, line, Side::Host, source))
    }

    fn name(&mut self, path: &Text, line: u32, side: Side, source: Option<&'a Source>) -> FileLine {
        let key = (path.clone(), side, source.map(std::ptr::from_ref));
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.files.push(File {
                path: path.clone(),
                side,
                source,
                named: BTreeSet::new(),
            });
            self.files.len() - 1
        });
        self.files[position].named.insert(line);
        (position, line)
    }

    pub fn finish(self) -> Vec<SourceFile> {
        let finish = |file: &File| {
            let (path, label) = match file.side {
                Side::Device => (&*file.path, self.labels.files.file(&file.path)),
                Side::Host => (&*file.path, self.labels.host_files.file(&file.path)),
                Side::Ptx => ("PTX", "PTX".into()),
            };
            let note = match file.source.map(|source| &source.state) {
                Some(SourceState::Saved) => None,
                Some(SourceState::Stale) => Some(format!(
                    "{path} changed after its code was built or loaded, so its lines may have moved."
                )),
                Some(SourceState::Missing { reason }) => {
                    Some(format!("No text for {path}: {reason}."))
                }
                None => Some(format!("No text for {path}: it is not in the profile.")),
            };
            let kept = |source| kept_lines(source, &file.named, file.side);
            SourceFile {
                path: path.into(),
                label,
                note,
                lines: file.source.map(kept).unwrap_or_default(),
            }
        };
        self.files.iter().map(finish).collect()
    }
}

fn kept_lines(source: &Source, named: &BTreeSet<u32>, side: Side) -> BTreeMap<u32, String> {
    let reach = match side {
        Side::Host => HOST_CONTEXT_LINES,
        _ if source.lines.len() > WHOLE_UP_TO_LINES => CONTEXT_LINES,
        _ => u32::MAX,
    };
    let is_near = |&(number, _): &(u32, _)| {
        let near = number.saturating_sub(reach)..=number.saturating_add(reach);
        named.range(near).next().is_some()
    };
    let kept = (1..).zip(&source.lines).filter(is_near);
    kept.map(|(number, text)| (number, shortened(text, LONGEST_LINE)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_or_a_host_file_keeps_the_lines_near_those_named() {
        let source = |lines: usize| Source {
            lines: (1..=lines).map(|line| format!("line {line}")).collect(),
            state: SourceState::Saved,
        };
        let named = BTreeSet::from([3, 1_000]);
        assert_eq!(
            kept_lines(&source(2_000), &named, Side::Device).len(),
            2_000
        );
        assert_eq!(
            kept_lines(&source(2_000), &named, Side::Host).len(),
            13 + 21
        );
        let kept = kept_lines(&source(2_001), &named, Side::Device);
        assert_eq!(kept.len(), 28 + 51);
        assert_eq!((kept[&975].as_str(), kept.get(&974)), ("line 975", None));
    }
}
