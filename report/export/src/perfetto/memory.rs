//! A counter track for a process's memory on each GPU, and for its pinned host memory.

use std::io;

use gpuprof_model::Process;

use super::messages::{COUNTER, CounterDescriptor, TrackDescriptor, TrackEvent};
use super::packets::Packets;
use crate::tracks;

pub fn write(process: &Process, parent: u64, packets: &mut Packets) -> io::Result<()> {
    for (name, points) in tracks::memory(process) {
        let track = packets.track(TrackDescriptor {
            name,
            parent_uuid: Some(parent),
            counter: Some(CounterDescriptor {
                unit_name: "bytes".into(),
            }),
            ..Default::default()
        })?;
        for (time_ns, bytes) in points {
            let event = TrackEvent {
                double_counter_value: Some(bytes as f64),
                ..Default::default()
            };
            packets.event(track, time_ns, COUNTER, event)?;
        }
    }
    Ok(())
}
