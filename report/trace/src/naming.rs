//! What ranges are named, in ever less detail.
//!
//! All that is inside a range is kept apart from the like inside a range of another name. So numbered
//! steps, or shapes that never repeat, make the report's tree grow with the trace.

use gpuprof_record::NameId;
use gpuprof_record::limits::name_text;
use rustc_hash::FxHashMap;

use crate::read::{Label, Role};

/// Each also lacks what those before it lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lacks {
    #[default]
    Nothing,
    StepNumbers,
    AnnotationNumbers,
    Shapes,
}

pub struct Naming {
    pub lacks: Lacks,
    /// By label.
    pub ranges: Vec<NameId>,
}

/// Those that differ from each other, the most detailed first. New names are added to `texts`.
pub fn namings(labels: &[Label], texts: &mut Vec<String>) -> Vec<Naming> {
    let mut all = vec![Naming {
        lacks: Lacks::Nothing,
        ranges: labels.iter().map(|label| label.with_shapes).collect(),
    }];
    let mut added = FxHashMap::default();
    for lacks in [Lacks::StepNumbers, Lacks::AnnotationNumbers, Lacks::Shapes] {
        let before = &all[all.len() - 1].ranges;
        let rename = |(label, &old): (&Label, &NameId)| {
            let text = shortened(label.role, &texts[label.name.0 as usize], lacks);
            let Some(text) = text.filter(|text| *text != texts[old.0 as usize]) else {
                return old;
            };
            *added.entry(text).or_insert_with_key(|text: &String| {
                texts.push(text.clone());
                NameId(texts.len() as u32 - 1)
            })
        };
        let ranges: Vec<NameId> = labels.iter().zip(before).map(rename).collect();
        if ranges != *before {
            all.push(Naming { lacks, ranges });
        }
    }
    all
}

fn shortened(role: Role, name: &str, lacks: Lacks) -> Option<String> {
    let text: Vec<u8> = match (lacks, role) {
        (Lacks::StepNumbers, Role::Step) => "ProfilerStep".into(),
        (Lacks::AnnotationNumbers, Role::Annotation) => {
            let runs = name
                .as_bytes()
                .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            let runs = runs.map(|run| if run[0].is_ascii_digit() { b"N" } else { run });
            runs.flatten().copied().collect()
        }
        (Lacks::Shapes, Role::Operator | Role::Backward) => format!("{name}, sizes = []").into(),
        _ => return None,
    };
    Some(name_text(&text))
}
