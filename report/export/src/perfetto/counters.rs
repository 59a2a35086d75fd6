//! A counter track for each GPU and metric of `--gpu-counters`.

use std::io;

use gpuprof_model::{CounterSample, CounterSeries, GpuMetric, Profile};

use super::messages::{
    COUNTER, CounterDescriptor, SLICE_BEGIN, SLICE_END, TrackDescriptor, TrackEvent,
};
use super::packets::Packets;

pub fn write(profile: &Profile, series: &CounterSeries, packets: &mut Packets) -> io::Result<()> {
    let name = format!(
        "GPU {} counters on {}",
        series.gpu.0, profile[series.gpu].host
    );
    let parent = packets.track(TrackDescriptor {
        name,
        ..Default::default()
    })?;
    write_sampled(series, parent, packets)?;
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
            parent_uuid: Some(parent),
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

/// Perfetto draws a counter's last value on through time that was not sampled, so slices mark what was.
fn write_sampled(series: &CounterSeries, track: u64, packets: &mut Packets) -> io::Result<()> {
    let follows = |one: &CounterSample, next: &CounterSample| {
        next.start_ns.saturating_sub(one.end_ns()) <= one.duration_ns / 2
    };
    for stretch in series.samples.chunk_by(follows) {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        let event = packets.named("counters", "sampled", Vec::new());
        packets.event(track, first.start_ns, SLICE_BEGIN, event)?;
        packets.event(track, last.end_ns(), SLICE_END, TrackEvent::default())?;
    }
    Ok(())
}
