//! What one process file defines, under the file's own ids.

use std::collections::BTreeMap;

use gpuprof_model::Text;
use gpuprof_model::names::range_stem;
use gpuprof_record::blob::BlobId;
use gpuprof_record::{
    CubinCrc, Device, DeviceId, Image, ImageId, Module, NameId, PythonCode, PythonCodeId, Range,
    RangeId, Shape, ShapeId, SiteId, Stack, StackId, ThreadId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::idle::GpuKey;

#[derive(Default)]
pub struct Tables {
    pub names: FxHashMap<NameId, Text>,
    pub devices: FxHashMap<DeviceId, Device>,
    pub thread_names: BTreeMap<ThreadId, String>,
    pub images: FxHashMap<ImageId, Image>,
    pub codes: FxHashMap<PythonCodeId, PythonCode>,
    pub stacks: BTreeMap<StackId, Stack>,
    pub shapes: FxHashMap<ShapeId, Shape>,
    /// In the order of their definition.
    pub ranges: Vec<Range>,
    range_positions: FxHashMap<RangeId, usize>,
    /// The ranges that have the selected name or stem, and those together with all that they enclose.
    pub named_ranges: FxHashSet<RangeId>,
    pub selected_ranges: FxHashSet<RangeId>,
    pub captured_in: FxHashMap<SiteId, RangeId>,
    pub modules: FxHashMap<CubinCrc, Module>,
    pub cubins: FxHashMap<CubinCrc, BlobId>,
    pub similar_builds: FxHashMap<CubinCrc, Vec<CubinCrc>>,
    pub source_texts: FxHashMap<(CubinCrc, String), BlobId>,
}

impl Tables {
    pub fn name(&self, id: NameId) -> Text {
        self.names
            .get(&id)
            .cloned()
            .unwrap_or_else(|| "[unnamed]".into())
    }

    pub fn gpu_key(&self, device: DeviceId) -> GpuKey {
        self.devices
            .get(&device)
            .map(|device| device.uuid)
            .filter(|uuid| *uuid != [0; 16])
            .ok_or(device)
    }

    pub fn define_range(&mut self, range: Range, selected_name: Option<&str>) {
        let named = selected_name.is_some_and(|wanted| {
            let name = self.name(range.name);
            *name == *wanted || range_stem(&name).is_some_and(|stem| stem.text == wanted)
        });
        if named {
            self.named_ranges.insert(range.id);
        }
        if named
            || range
                .parent
                .is_some_and(|parent| self.selected_ranges.contains(&parent))
        {
            self.selected_ranges.insert(range.id);
        }
        self.range_positions
            .entry(range.id)
            .or_insert(self.ranges.len());
        self.ranges.push(range);
    }

    /// A range and those around it, innermost first. A parent that is defined after its child is none.
    pub fn enclosing(&self, range: Option<RangeId>) -> impl Iterator<Item = Range> {
        let position = |range: Option<RangeId>| self.range_positions.get(&range?).copied();
        let parent = move |&child: &usize| {
            position(self.ranges[child].parent).filter(|&parent| parent < child)
        };
        std::iter::successors(position(range), parent).map(|position| self.ranges[position])
    }

    /// The text that the program handed to a compiler as `path`, to build this cubin.
    pub fn compiled_text(&self, crc: CubinCrc, path: &str) -> Option<BlobId> {
        self.source_texts.get(&(crc, path.into())).copied()
    }
}
