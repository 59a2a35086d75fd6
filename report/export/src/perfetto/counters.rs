//! A counter track for each GPU and metric of `--gpu-counters`.

use std::io;

use gpuprof_report::model::{CounterSeries, GpuMetric, Profile};

use super::messages::{COUNTER, CounterDescriptor, TrackDescriptor, TrackEvent};
use super::packets::Packets;

pub fn write(profile: &Profile, series: &CounterSeries, packets: &mut Packets) -> io::Result<()> {
    let name = format!(
        "GPU {} counters on {}",
        series.gpu.0, profile[series.gpu].host
    );
    let parent_uuid = Some(packets.track(TrackDescriptor {
        name,
        ..Default::default()
    })?);
    for metric in GpuMetric::ALL {
        let (unit, per_unit) = metric.unit();
        let values = series
            .samples
            .iter()
            .filter_map(|sample| Some((sample.start_ns, sample.value(metric)? / per_unit)));
        let mut values = values.peekable();
        if values.peek().is_none() {
            continue;
        }
        let track = packets.track(TrackDescriptor {
            name: format!("{} ({unit})", metric.label()),
            parent_uuid,
            counter: Some(CounterDescriptor {
                unit_name: unit.into(),
            }),
            ..Default::default()
        })?;
        for (time_ns, value) in values {
            packets.event(
                track,
                time_ns,
                COUNTER,
                TrackEvent {
                    double_counter_value: Some(value),
                    ..Default::default()
                },
            )?;
        }
    }
    Ok(())
}
