//! The fields beside the events: GPUs, rank, host and clock.

use std::collections::BTreeMap;

use gpuprof_record::limits::name_text;
use gpuprof_record::{Device, DeviceId};

use crate::json::Value;

const WARP_THREADS: u32 = 32;

#[derive(Default)]
pub struct Header {
    pub devices: BTreeMap<DeviceId, Device>,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub host: Option<String>,
    /// What the events' times count from.
    pub base_unix_ns: i64,
    pub has_events: bool,
    /// It has a field that only Kineto writes.
    pub is_kineto: bool,
}

impl Header {
    /// Of the fields that are lists.
    pub(super) fn wants(key: &[u8]) -> bool {
        matches!(key, b"deviceProperties" | b"computeProperties")
    }

    pub(super) fn add(&mut self, key: &[u8], value: Value) {
        match key {
            _ if Self::wants(key) => value.each_item(|properties| {
                let device = device(properties);
                self.devices.insert(device.id, device);
            }),
            b"distributedInfo" => {
                self.rank = value.field("rank").number();
                self.world_size = value.field("world_size").number();
            }
            b"host_name" => self.host = Some(name_text(&value.text())),
            b"baseTimeNanoseconds" => self.base_unix_ns = value.number().unwrap_or(0),
            _ => return,
        }
        self.is_kineto = true;
    }
}

fn device(properties: Value) -> Device {
    let number = |name| properties.field(name).number::<u32>().unwrap_or(0);
    let named = Device {
        id: DeviceId(number("id")),
        name: name_text(&properties.field("name").text()),
        memory_bytes: properties.field("totalGlobalMem").number().unwrap_or(0),
        ..Device::default()
    };
    // AMD's GPUs fill in the same fields, but none of CUDA's rules holds for them.
    let is_amd = named.name.contains("AMD") || number("warpSize") > WARP_THREADS;
    if is_amd || number("computeMajor") == 0 {
        return named;
    }
    let compute_capability = (number("computeMajor"), number("computeMinor"));
    Device {
        compute_capability,
        sm_count: number("numSms"),
        max_warps_per_sm: number("maxThreadsPerMultiprocessor") / WARP_THREADS,
        max_blocks_per_sm: max_blocks_per_sm(compute_capability),
        registers_per_sm: number("regsPerMultiprocessor"),
        shared_bytes_per_sm: number("sharedMemPerMultiprocessor"),
        ..named
    }
}

/// A trace does not say. With 0, no occupancy is worked out.
fn max_blocks_per_sm(compute_capability: (u32, u32)) -> u32 {
    match compute_capability {
        (3, _) | (7, 5) | (8, 6 | 7) => 16,
        (8, 9) | (12, _) => 24,
        (5..=7 | 9, _) | (8, 0) | (10, 0 | 3) => 32,
        _ => 0,
    }
}
