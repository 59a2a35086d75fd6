//! What one process file defines, under the file's own ids.

use std::collections::BTreeMap;

use gpuprof_record::blob::BlobId;
use gpuprof_record::{
    CubinCrc, Device, DeviceId, Image, ImageId, Module, NameId, PythonCode, PythonCodeId, Range,
    RangeId, Shape, ShapeId, Stack, StackId, ThreadId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::idle::GpuKey;
use crate::model::Text;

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
    /// Each with the number of source texts that came before it.
    pub modules: FxHashMap<CubinCrc, (Module, usize)>,
    pub cubins: FxHashMap<CubinCrc, BlobId>,
    pub source_texts: Vec<(String, BlobId)>,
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

    /// The text that the program compiled under `path`. Programs give many texts one name, such as
    /// `default_program`: a module is built from the last one before it.
    pub fn compiled_text(&self, crc: CubinCrc, path: &str) -> Option<BlobId> {
        let before = self.modules.get(&crc).map_or(0, |&(_, before)| before);
        let (earlier, later) = self.source_texts.split_at(before);
        let named = |(name, blob): &(String, BlobId)| (name == path).then_some(*blob);
        earlier.iter().rev().find_map(named).or_else(|| {
            let mut texts = later.iter().filter_map(named);
            texts
                .next()
                .filter(|&first| texts.all(|other| other == first))
        })
    }
}
