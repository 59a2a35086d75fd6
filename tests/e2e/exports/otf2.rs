//! OTF2 archives, read with `otf2-print`.

use std::collections::BTreeMap;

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

impl Archive {
    fn definition(&self, kind: &str, id: u64) -> &str {
        &self.definitions[&(kind.to_owned(), id)]
    }

    fn all(&self, kind: &str) -> Vec<&str> {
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
    let mut entered = BTreeMap::<u64, Vec<(u64, u64)>>::new();
    let mut counts = BTreeMap::<u64, u64>::new();
    for mut line in ran.stdout.lines() {
        let (kind, Ok(id)) = (word(&mut line), word(&mut line).parse()) else {
            continue;
        };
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
                stack.push((context, time_ns));
                assert_eq!(path.len(), stack.len());
            }
            "LEAVE" => {
                let (innermost, start_ns) = stack.pop().unwrap();
                assert_eq!(innermost, context);
                archive.slices.push(Slice {
                    owner,
                    track,
                    name: path.pop().unwrap(),
                    start_ns,
                    duration_ns: time_ns - start_ns,
                    within: path,
                    arguments: Default::default(),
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
    let samples = report
        .rows("host")
        .iter()
        .map(|row| number(&row["samples"]));
    assert_eq!(archive.samples.len() as u64, samples.sum::<u64>());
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
        region.starts_with("Name: \"large\"") && region.contains("Role: FUNCTION, Paradigm: CUDA")
    };
    assert_eq!(
        archive.all("REGION").into_iter().filter(is_kernel).count(),
        1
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
