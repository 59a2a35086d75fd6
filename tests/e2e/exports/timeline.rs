//! What the two timeline formats have in common.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::{list, number, sums, text};
use crate::harness::Report;

#[derive(Clone, Debug, Deserialize)]
pub struct Slice {
    /// The process, or the track above this one.
    pub owner: String,
    pub track: String,
    pub name: String,
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The names of the slices that enclose it, outermost first.
    pub within: Vec<String>,
    #[serde(default)]
    pub arguments: Value,
}

impl Slice {
    pub fn is_on_gpu(&self) -> bool {
        self.track.starts_with("GPU ") && self.track.contains(" stream ")
    }
}

/// Counts and times of kernels, copies and ranges, bytes, and each rank's time in each kernel.
pub fn assert_agrees(slices: &[Slice], report: &Report, written: impl Fn(&str) -> String) {
    let both = |name: String, count, ns| [((name.clone(), "count"), count), ((name, "ns"), ns)];
    let totals = |keep: &dyn Fn(&Slice) -> bool| {
        let kept = slices.iter().filter(|slice| keep(slice));
        sums(kept.flat_map(|slice| both(slice.name.clone(), 1, slice.duration_ns)))
    };
    let work = |table, name: &'static str, count: &'static str| {
        let written = &written;
        report.rows(table).iter().flat_map(move |row| {
            both(
                written(text(&row[name])),
                number(&row[count]),
                number(&row["gpu_time_ns"]),
            )
        })
    };
    assert_eq!(
        totals(&Slice::is_on_gpu),
        sums(work("kernels", "name", "launches").chain(work("transfers", "kind", "count")))
    );

    let moved = |slice: &Slice| (slice.name.clone(), number(&slice.arguments["bytes"]));
    let copied = |row: &Value| (written(text(&row["kind"])), number(&row["bytes"]));
    assert_eq!(
        sums(slices.iter().map(moved)),
        sums(report.rows("transfers").iter().map(copied))
    );

    // The report also lists the ranges around a selected one, with the time that they share with it.
    let selected = &report.0["selection"]["range"];
    let is_exported = |row: &&Value| selected.is_null() || row["name"] == *selected;
    let ranges = sums(
        report
            .rows("ranges")
            .iter()
            .filter(is_exported)
            .flat_map(|row| {
                both(
                    written(text(&row["name"])),
                    number(&row["count"]),
                    number(&row["host_ns"]),
                )
            }),
    );
    let is_range =
        |slice: &Slice| !slice.is_on_gpu() && ranges.contains_key(&(slice.name.clone(), "count"));
    assert_eq!(totals(&is_range), ranges);

    for kernel in report.rows("kernels") {
        let name = written(text(&kernel["name"]));
        for rank in list(&kernel["ranks"]) {
            let owner = format!("rank {}:", rank["rank"]);
            let own = slices.iter().filter(|slice| {
                slice.is_on_gpu() && slice.name == name && slice.owner.starts_with(&owner)
            });
            assert_eq!(
                own.map(|slice| slice.duration_ns).sum::<u64>(),
                number(&rank["gpu_time_ns"]),
                "{owner} {name}"
            );
        }
    }
}

/// Each rank of `job.c` has two threads and three streams, and its work lies where it happened.
pub fn assert_shows_the_job(slices: &[Slice]) {
    for rank in 0..2 {
        let owner = format!("rank {rank}:");
        let named = |name: &str| -> Vec<&Slice> {
            let own = slices
                .iter()
                .filter(|slice| slice.owner.starts_with(&owner));
            own.filter(|slice| slice.name == name).collect()
        };
        let tracks = |names: &[&str]| -> BTreeSet<&str> {
            names
                .iter()
                .flat_map(|name| named(name))
                .map(|slice| &*slice.track)
                .collect()
        };
        let streams = tracks(&["large", "small", "node"]);
        assert_eq!(streams.len(), 3, "{streams:?}");
        assert!(
            streams
                .iter()
                .all(|stream| stream.starts_with(&format!("GPU {rank} stream "))),
            "{streams:?}"
        );
        assert_eq!(tracks(&["cuLaunchKernel"]).len(), 2);
        assert!(
            named("forward")
                .iter()
                .all(|range| range.within == ["step"])
        );
        assert_eq!(
            tracks(&["late"]),
            [&*format!("{}, overlap 1", named("early")[0].track)].into()
        );

        // The first launch also waits for the sampler to be set up, which is no second launch.
        assert_eq!(named("cuLaunchKernel").len(), 2 + 5 + 12);
        assert!(!named("gpuprof's own set-up").is_empty());

        // Each step ends with a wait for the GPU.
        assert_eq!(named("step").len(), 3);
        for step in named("step") {
            let inside = |slice: &&Slice| {
                step.start_ns <= slice.start_ns
                    && slice.start_ns + slice.duration_ns <= step.start_ns + step.duration_ns
            };
            assert_eq!(named("large").into_iter().filter(inside).count(), 4);
        }
    }
}
