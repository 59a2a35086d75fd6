//! GPU counters and memory. Each metric has a location of its own, in its process's group.

use std::io;

use gpuprof_model::{GpuMetric, ProcessId, Profile};

use super::binding::Archive;
use super::definitions::{Definitions, Kind, Location, Metric, Timing};
use crate::tracks;

pub struct Metrics<'a> {
    pub archive: &'a Archive,
    pub definitions: &'a mut Definitions,
    pub group: u32,
}

impl Metrics<'_> {
    /// A GPU's counters count all its work, and go with the first process that used it.
    pub fn write(&mut self, profile: &Profile, process: ProcessId) -> io::Result<()> {
        let counters = profile.counters.iter();
        for series in counters.filter(|it| profile[it.gpu].processes.first() == Some(&process)) {
            for metric in GpuMetric::ALL {
                let (unit, per_unit) = metric.unit();
                let values = (series.samples.iter())
                    .filter_map(|it| Some((it.start_ns, it.value(metric)? / per_unit)));
                let location = format!("{} {}", series.gpu.label(), metric.label());
                let texts = [metric.label(), "Mean over a sample that starts here", unit];
                self.series(&location, texts, Timing::Point, values)?;
            }
        }
        for (location, points) in tracks::memory(&profile[process]) {
            let values = points.map(|(time_ns, bytes)| (time_ns, bytes as f64));
            let texts = ["memory held", "Allocated and not yet freed", "bytes"];
            self.series(&location, texts, Timing::UntilNext, values)?;
        }
        Ok(())
    }

    /// `texts` are the metric's name, description and unit.
    fn series(
        &mut self,
        location: &str,
        texts: [&str; 3],
        timing: Timing,
        values: impl Iterator<Item = (u64, f64)>,
    ) -> io::Result<()> {
        let (definitions, mut values) = (&mut *self.definitions, values.peekable());
        if values.peek().is_none() {
            return Ok(());
        }
        let [name, description, unit] = texts.map(|text| definitions.string(text));
        let (metric, _) = definitions.metrics.of(&Metric {
            name,
            description,
            unit,
            timing,
        });
        let mut out = self.archive.events(definitions.locations.len() as u64)?;
        let mut events = 0;
        for (time_ns, value) in values {
            out.metric(time_ns, metric, value)?;
            definitions.length_ns = definitions.length_ns.max(time_ns);
            events += 1;
        }
        let name = definitions.string(location);
        definitions.locations.push(Location {
            name,
            kind: Kind::Metric,
            events,
            group: self.group,
        });
        out.close()
    }
}
