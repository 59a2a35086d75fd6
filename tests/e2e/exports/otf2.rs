//! OTF2 archives, read with `otf2-print`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::timeline::{self, Slice};
use super::{export, job, number, plain, sums};
use crate::harness::{Report, Run, Sandbox};

#[derive(Default)]
pub struct Archive {
    /// The attributes of each definition, by its kind and id.
    definitions: BTreeMap<(String, u64), String>,
    pub slices: Vec<Slice>,
    /// A location's name, and functions from the outermost.
    pub samples: Vec<(String, Vec<String>)>,
    /// Times and values, by the name of their location.
    pub metrics: BTreeMap<String, Vec<(u64, f64)>>,
}

/// The text and id of an attribute like `Group: "rank 0" <3>`. `None` if it is undefined.
fn attribute<'a>(attributes: &'a str, label: &str) -> Option<(&'a str, u64)> {
    let rest = attributes.split_once(&format!("{label}: \""))?.1;
    let (text, rest) = rest.split_once("\" <")?;
    Some((text, rest.split_once('>')?.0.parse().ok()?))
}

fn word<'a>(line: &mut &'a str) -> &'a str {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    *line = rest.trim_start();
    word
}

/// Each is like `("bytes" <0>; UINT64; 4096)`.
fn values(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.split("(\"").skip(1).map(|value| {
        let (name, rest) = value.split(')').next().unwrap().split_once('"').unwrap();
        (name, rest.rsplit(' ').next().unwrap())
    })
}

impl Archive {
    fn definition(&self, kind: &str, id: u64) -> &str {
        &self.definitions[&(kind.to_owned(), id)]
    }

    pub fn all(&self, kind: &str) -> Vec<&str> {
        let own = self.definitions.iter().filter(|(key, _)| key.0 == kind);
        own.map(|(_, attributes)| &**attributes).collect()
    }

    /// The regions of a calling context, outermost first.
    fn path(&self, context: u64) -> Vec<String> {
        let context = self.definition("CALLING_CONTEXT", context);
        let mut path =
            attribute(context, "Parent").map_or(Vec::new(), |(_, parent)| self.path(parent));
        path.push(attribute(context, "Region").unwrap().0.into());
        path
    }
}

/// Fails on any warning, and unless each location's events nest and are as many as it announces.
pub fn read(sandbox: &Sandbox) -> Archive {
    let ran = sandbox
        .command("otf2-print")
        .args(["-A", "-Werror", "otf2/traces.otf2"])
        .succeeds();
    assert_eq!(ran.stderr, "");
    assert!(!ran.stdout.contains("INVALID") && !ran.stdout.contains('\x1b'));
    let mut archive = Archive::default();
    let mut entered = BTreeMap::<u64, Vec<(u64, u64, Value)>>::new();
    let mut last_entered = 0;
    let mut counts = BTreeMap::<u64, u64>::new();
    for mut line in ran.stdout.lines() {
        if line.trim_start().starts_with("ADDITIONAL ATTRIBUTES") {
            let arguments = &mut entered
                .get_mut(&last_entered)
                .unwrap()
                .last_mut()
                .unwrap()
                .2;
            for (name, value) in values(line) {
                arguments[name] = value.parse::<u64>().unwrap().into();
            }
            continue;
        }
        let (kind, Ok(id)) = (word(&mut line), word(&mut line).parse()) else {
            continue;
        };
        if kind == "METRIC" {
            *counts.entry(id).or_default() += 1;
            let location = attribute(archive.definition("LOCATION", id), "Name");
            let points = archive.metrics.entry(location.unwrap().0.into());
            let (time_ns, value) = (word(&mut line), values(line).next().unwrap().1);
            (points.or_default()).push((time_ns.parse().unwrap(), value.parse().unwrap()));
            continue;
        }
        let Some(event) = kind.strip_prefix("CALLING_CONTEXT_") else {
            archive.definitions.insert((kind.into(), id), line.into());
            continue;
        };
        *counts.entry(id).or_default() += 1;
        let time_ns: u64 = word(&mut line).parse().unwrap();
        let context = attribute(line, "Calling Context").unwrap().1;
        let [track, owner] = ["Name", "Group"].map(|label| {
            attribute(archive.definition("LOCATION", id), label)
                .unwrap()
                .0
                .to_owned()
        });
        let (mut path, stack) = (archive.path(context), entered.entry(id).or_default());
        match event {
            "ENTER" => {
                stack.push((context, time_ns, Value::Null));
                last_entered = id;
                assert_eq!(path.len(), stack.len());
            }
            "LEAVE" => {
                let (innermost, start_ns, arguments) = stack.pop().unwrap();
                assert_eq!(innermost, context);
                archive.slices.push(Slice {
                    owner,
                    track,
                    name: path.pop().unwrap(),
                    start_ns,
                    duration_ns: time_ns - start_ns,
                    within: path,
                    arguments,
                });
            }
            _ => archive.samples.push((track, path)),
        }
    }
    assert!(entered.values().all(Vec::is_empty));
    assert_eq!(counts.len(), archive.all("LOCATION").len());
    for (location, count) in counts {
        assert!(
            archive
                .definition("LOCATION", location)
                .contains(&format!("# Events: {count},"))
        );
    }
    archive
}

pub fn assert_agrees(sandbox: &Sandbox, report: &Report) {
    let archive = read(sandbox);
    timeline::assert_agrees(&archive.slices, report, plain);
    let samples = match report.has_note("imported_trace") {
        // They are not known to be of running threads, so `host` leaves them out.
        true => number(&report.0["summary"]["host_samples"]),
        false => (report
            .rows("host")
            .iter()
            .map(|row| number(&row["samples"])))
        .sum(),
    };
    assert_eq!(archive.samples.len() as u64, samples);
}

#[test]
#[ignore = "needs otf2-print and the NVTX headers: run tests/run-heavy"]
fn threads_and_streams_are_locations_and_samples_are_calling_contexts() {
    let sandbox = job(&[]);
    export(&sandbox, "otf2").succeeds();
    let archive = read(&sandbox);
    timeline::assert_shows_the_job(&archive.slices);
    let types = |kind| {
        let all = archive.all(kind).into_iter();
        sums(all.map(|it| {
            (
                it.split("Type: ")
                    .nth(1)
                    .unwrap()
                    .split(',')
                    .next()
                    .unwrap(),
                1,
            )
        }))
    };
    assert_eq!(
        types("LOCATION_GROUP"),
        [("ACCELERATOR", 2), ("PROCESS", 2)].into()
    );
    assert_eq!(types("LOCATION")["ACCELERATOR_STREAM"], 6);
    let is_kernel = |region: &&str| {
        region.starts_with("Name: \"large\"")
            && region.contains("Role: FUNCTION, Paradigm: CUDA")
            && region.contains("File: \"kernel.cu\"")
    };
    assert_eq!(
        archive.all("REGION").into_iter().filter(is_kernel).count(),
        1
    );

    let large = archive.slices.iter().find(|slice| slice.name == "large");
    assert_eq!(
        large.unwrap().arguments,
        json!({ "grid_x": 2000, "grid_y": 1, "grid_z": 1, "block_x": 32, "block_y": 1, "block_z": 1, "registers": 32, "shared_bytes": 0 })
    );

    let in_prepare = archive
        .samples
        .iter()
        .filter(|(_, path)| path.ends_with(&["main".into(), "prepare".into()]));
    let by_location = sums(in_prepare.map(|(location, _)| (location, 1)));
    let report = sandbox.report(&[]);
    let expected = report
        .rows("host")
        .iter()
        .find(|row| row["function"] == "prepare")
        .unwrap();
    assert_eq!(
        (by_location.len(), by_location.values().sum()),
        (2, number(&expected["samples"]))
    );
    assert!(
        archive
            .all("SOURCE_CODE_LOCATION")
            .iter()
            .any(|place| place.contains("job.c") && place.ends_with("Line Number: 14"))
    );
}

#[test]
#[ignore = "needs otf2-print: run tests/run-heavy"]
fn counters_are_metrics_that_rise_under_a_kernel() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile("long_kernels.c", &["--gpu-counters", "--no-host"]);
    export(&sandbox, "otf2").succeeds();
    let (archive, mean) = (read(&sandbox), &report.rows("gpu_counters")[0]["mean"]);
    let kernel = archive.slices.iter().find(|slice| slice.name == "long_one");
    let middle_ns = kernel.map(|it| it.start_ns + it.duration_ns / 2).unwrap();
    for (metric, unit, expected) in [
        ("DRAM read", "GB/s", 1000.0),
        ("SM active", "%", 100.0),
        ("tensor active", "%", 25.0),
    ] {
        let points = &archive.metrics[&format!("GPU 0 {metric}")];
        assert_eq!(points.len() as u64, number(&mean["samples"]), "{metric}");
        let under = points.iter().rfind(|point| point.0 <= middle_ns).unwrap();
        assert!((under.1 / expected - 1.0).abs() < 0.01, "{metric}");
        let is_it = |member: &&str| {
            ["Name", "Unit"].map(|label| attribute(member, label).unwrap().0) == [metric, unit]
        };
        assert!(archive.all("METRIC_MEMBER").iter().any(is_it), "{metric}");
    }
}
