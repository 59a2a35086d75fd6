//! The one label of each frame, call site and file.

use std::sync::OnceLock;

use gpuprof_model::fold::{Role, role};
use gpuprof_model::{Frame, FrameId, FrameKind, Profile, StackId, call_sites};
use gpuprof_report_types::{self as types, Shared};
use gpuprof_terms::format::shortened;
use gpuprof_terms::order::Order;
use rustc_hash::FxHashMap;

use crate::distinct;
use crate::files::FileLabels;

pub struct Labels<'a> {
    pub profile: &'a Profile,
    /// Those of device code.
    pub files: FileLabels<'a>,
    pub host_files: FileLabels<'a>,
    /// By [`StackId::index`].
    sites: Vec<Option<FrameId>>,
    site_labels: FxHashMap<FrameId, String>,
    /// A summary names few of them, so each is made at its first use.
    frames: Vec<OnceLock<Shared<types::Frame>>>,
}

impl<'a> Labels<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let paths = profile
            .frames
            .iter()
            .filter_map(|frame| frame.file.as_deref());
        let (host_files, sites) = (FileLabels::new(paths.collect()), call_sites(profile));
        Self {
            profile,
            files: FileLabels::of_kernels(profile),
            site_labels: site_labels(profile, &host_files, &sites),
            host_files,
            sites,
            frames: vec![OnceLock::new(); profile.frames.len()],
        }
    }

    /// The frame that stands for a stack.
    pub fn site(&self, stack: Option<StackId>) -> Option<FrameId> {
        self.sites[stack?.index()]
    }

    pub fn frame(&self, id: FrameId) -> &Shared<types::Frame> {
        self.frames[id.index()].get_or_init(|| {
            let frame = &self.profile[id];
            let site_label = self.site_labels.get(&id).cloned();
            Shared::new(types::Frame {
                function: (&frame.function).into(),
                file: frame.file.as_ref().map(Into::into),
                line: frame.line,
                kind: match frame.kind {
                    FrameKind::Native | FrameKind::Unnamed => types::FrameKind::Native,
                    FrameKind::Inlined => types::FrameKind::Inlined,
                    FrameKind::Python => types::FrameKind::Python,
                },
                id: id.0,
                label: site_label
                    .unwrap_or_else(|| label(&self.host_files, frame, &frame.short_name())),
                system: role(frame) == Role::System,
            })
        })
    }
}

/// `step (train.py:12)`.
fn label(files: &FileLabels, frame: &Frame, function: &str) -> String {
    let function = shortened(function, 80);
    match (
        frame.file.as_deref().map(|file| files.file(file)),
        frame.line,
    ) {
        (Some(file), Some(line)) => format!("{function} ({file}:{line})"),
        (Some(file), None) => format!("{function} ({file})"),
        (None, _) => function,
    }
}

/// Call sites stand side by side in tables, so overloads and templates get their full names there.
fn site_labels(
    profile: &Profile,
    files: &FileLabels,
    sites: &[Option<FrameId>],
) -> FxHashMap<FrameId, String> {
    let mut ids: Vec<FrameId> = sites.iter().flatten().copied().collect();
    ids.order();
    ids.dedup();
    let frame = |position: usize| &profile[ids[position]];
    let short = |position| label(files, frame(position), &frame(position).short_name());
    let mut labels: Vec<String> = (0..ids.len()).map(short).collect();
    distinct::lengthen(&mut labels, &|position| {
        label(files, frame(position), &frame(position).function)
    });
    distinct::lengthen(&mut labels, &|position| {
        format!("{} in {}", short(position), frame(position).image_name())
    });
    distinct::number(&mut labels);
    ids.into_iter().zip(labels).collect()
}
