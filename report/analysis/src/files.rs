//! Source files by as much of their paths as tells them apart.

use std::collections::BTreeMap;

use gpuprof_model::names::file_name;
use gpuprof_model::{Kernel, LineKind, Place, Profile};
use gpuprof_terms::format::shortened;
use rustc_hash::{FxHashMap, FxHashSet};

/// It holds only the paths that need more than their last part.
pub struct FileLabels<'a>(FxHashMap<&'a str, String>);

impl<'a> FileLabels<'a> {
    pub fn new(paths: FxHashSet<&'a str>) -> Self {
        // In this order, the path that shares the longest ending with another is its neighbour.
        let mut by_ending = BTreeMap::<Vec<&str>, Vec<&str>>::new();
        for path in paths {
            let parts = path.rsplit(['/', '\\']).filter(|&part| part != ".");
            by_ending.entry(parts.collect()).or_default().push(path);
        }
        let files: Vec<_> = by_ending.into_iter().collect();
        let mut labels = FxHashMap::default();
        for (position, (parts, spellings)) in files.iter().enumerate() {
            let shared = |other: Option<usize>| {
                let other = other.and_then(|other| files.get(other));
                other.map_or(0, |(other, _)| {
                    other.iter().zip(parts).take_while(|(a, b)| a == b).count()
                })
            };
            let shared = shared(position.checked_sub(1)).max(shared(Some(position + 1)));
            if shared > 0 {
                let ending: Vec<&str> = parts.iter().take(shared + 1).rev().copied().collect();
                labels.extend(spellings.iter().map(|&path| (path, ending.join("/"))));
            }
        }
        Self(labels)
    }

    /// Of the files that device lines name.
    pub fn of_kernels(profile: &'a Profile) -> Self {
        let lines = profile.kernels.iter().flat_map(|kernel| &kernel.lines);
        let places = lines.flat_map(|line| [&line.place].into_iter().chain(&line.inlined_at));
        Self::new(places.map(|place| &*place.file).collect())
    }

    pub fn file(&self, path: &str) -> String {
        shortened(self.0.get(path).map_or(file_name(path), |label| label), 60)
    }

    /// `truth.cu:19`, or `PTX:177`.
    pub fn place(&self, kernel: &Kernel, place: &Place) -> String {
        match kernel.line_kind {
            LineKind::Ptx => format!("PTX:{}", place.line),
            _ => format!("{}:{}", self.file(&place.file), place.line),
        }
    }

    /// A place, and the call that it is inlined into if that is elsewhere.
    pub fn called(&self, kernel: &Kernel, place: &Place, from: &Place) -> String {
        let label = self.place(kernel, place);
        match from {
            _ if from == place => label,
            _ if from.file == place.file => format!("{label} from {}", from.line),
            _ => format!("{label} from {}", self.place(kernel, from)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gets_as_much_of_its_path_as_tells_it_apart() {
        let expected = [
            ("/src/main.cu", "main.cu"),
            ("/src/./main.cu", "main.cu"),
            ("/src/a/util.cuh", "a/util.cuh"),
            ("/src/b/util.cuh", "src/b/util.cuh"),
            (r"C:\lib\b\util.cuh", "lib/b/util.cuh"),
            ("util.cuh", "util.cuh"),
            ("/é/k.cu", "/é/k.cu"),
            ("é/k.cu", "é/k.cu"),
        ];
        let labels = FileLabels::new(expected.iter().map(|&(path, _)| path).collect());
        for (path, label) in expected {
            assert_eq!(labels.file(path), label);
        }
    }
}
