//! What one process file defines, under the file's own ids.

use std::collections::BTreeMap;

use gpuprof_model::Text;
use gpuprof_record::blob::BlobId;
use gpuprof_record::{
    CubinCrc, Device, DeviceId, Image, ImageId, Module, NameId, PythonCode, PythonCodeId, Range,
    RangeId, Shape, ShapeId, Stack, StackId, ThreadId,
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
    /// The ranges that have the selected name, and those together with all that they enclose.
    pub named_ranges: FxHashSet<RangeId>,
    pub selected_ranges: FxHashSet<RangeId>,
    pub modules: FxHashMap<CubinCrc, Module>,
    pub cubins: FxHashMap<CubinCrc, BlobId>,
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
        let named = selected_name.is_some_and(|name| *self.name(range.name) == *name);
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
        self.ranges.push(range);
    }

    /// The text that the program handed to a compiler as `path`, to build this cubin.
    pub fn compiled_text(&self, crc: CubinCrc, path: &str) -> Option<BlobId> {
        self.source_texts.get(&(crc, path.into())).copied()
    }
}
