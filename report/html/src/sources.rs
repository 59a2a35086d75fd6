//! The source files of the page's kernels, each once.

use std::collections::BTreeSet;

use gpuprof_model::{Kernel, Place, Source, SourceState, Text};
use gpuprof_terms::format::shortened;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::list;

/// Of a longer file, only the lines near those that have samples are kept.
const WHOLE_UP_TO_LINES: usize = 2_000;
const CONTEXT_LINES: u32 = 25;
pub const LONGEST_LINE: usize = 1_000;

struct File<'a> {
    path: Text,
    is_ptx: bool,
    source: Option<&'a Source>,
    named: BTreeSet<u32>,
}

#[derive(Default)]
pub struct Files<'a> {
    files: Vec<File<'a>>,
    /// Two builds may name one path and mean different texts.
    positions: FxHashMap<(Text, Option<*const Source>), usize>,
}

impl<'a> Files<'a> {
    /// A place as the page has it: the file's position, and the line.
    pub fn place(&mut self, kernel: &'a Kernel, place: &Place) -> Value {
        let source = kernel.sources.get(&place.file).map(|source| &**source);
        let key = (place.file.clone(), source.map(std::ptr::from_ref));
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.files.push(File {
                path: place.file.clone(),
                is_ptx: kernel.line_kind == gpuprof_model::LineKind::Ptx,
                source,
                named: BTreeSet::new(),
            });
            self.files.len() - 1
        });
        self.files[position].named.insert(place.line);
        json!([position, place.line])
    }

    pub fn finish(self) -> Value {
        list(&self.files, |file| {
            let state = file.source.map(|source| &source.state);
            json!({
                "path": if file.is_ptx { "PTX" } else { &*file.path },
                "stale": state == Some(&SourceState::Stale),
                "missing": match state {
                    Some(SourceState::Missing { reason }) => Some(reason.as_str()),
                    None => Some("it is not in the profile"),
                    Some(_) => None,
                },
                "lines": file.source.map_or(json!({}), |source| kept_lines(source, &file.named)),
            })
        })
    }
}

fn kept_lines(source: &Source, named: &BTreeSet<u32>) -> Value {
    let is_near = |number: u32| {
        let near = number.saturating_sub(CONTEXT_LINES)..=number.saturating_add(CONTEXT_LINES);
        named.range(near).next().is_some()
    };
    let kept = (1..)
        .zip(&source.lines)
        .filter(|&(number, _)| source.lines.len() <= WHOLE_UP_TO_LINES || is_near(number));
    Value::Object(
        kept.map(|(number, text)| (number.to_string(), shortened(text, LONGEST_LINE).into()))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_keeps_the_lines_near_its_samples() {
        let source = |lines: usize| Source {
            lines: (1..=lines).map(|line| format!("line {line}")).collect(),
            state: SourceState::Saved,
        };
        let named = BTreeSet::from([3, 1_000]);
        assert_eq!(
            kept_lines(&source(2_000), &named)
                .as_object()
                .unwrap()
                .len(),
            2_000
        );
        let kept = kept_lines(&source(2_001), &named);
        assert_eq!(kept.as_object().unwrap().len(), 28 + 51);
        assert_eq!(
            (&kept["975"], &kept["974"]),
            (&json!("line 975"), &Value::Null)
        );
    }
}
