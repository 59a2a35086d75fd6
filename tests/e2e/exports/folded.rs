//! Folded stacks, drawn by inferno.

use std::collections::BTreeMap;
use std::fs;

use inferno::flamegraph::{self, Options};

use super::{by_kernel, export, job, plain, sums};
use crate::harness::{Report, Run, Sandbox};

/// The width of the flame graph's frames by name. The whole is `all`.
pub fn widths(folded: &str) -> BTreeMap<String, u64> {
    let (mut options, mut svg) = (Options::default(), Vec::new());
    (options.min_width, options.no_javascript) = (0.0, true);
    flamegraph::from_lines(&mut options, folded.lines(), &mut svg).unwrap();
    let svg = String::from_utf8(svg).unwrap();
    sums(svg.split("<title>").skip(1).map(|frame| {
        let (title, rectangle) = frame.split_once("</title>").unwrap();
        let entities = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&apos;", "'"),
            ("&amp;", "&"),
        ];
        let name = title.rsplit_once(" (").unwrap().0.to_owned();
        let name = entities
            .into_iter()
            .fold(name, |name, (entity, character)| {
                name.replace(entity, character)
            });
        let width = rectangle
            .split_once("fg:w=\"")
            .unwrap()
            .1
            .split('"')
            .next()
            .unwrap();
        (name, width.parse::<u64>().unwrap())
    }))
}

pub fn read(sandbox: &Sandbox) -> BTreeMap<String, u64> {
    widths(&fs::read_to_string(sandbox.path("folded")).unwrap())
}

fn assert_widths(mut widths: BTreeMap<String, u64>, report: &Report, field: &str) {
    let mut expected = by_kernel(report, field, |name| plain(name).replace(';', "；"));
    expected.insert("all".into(), expected.values().sum());
    widths.retain(|name, _| expected.contains_key(name));
    assert_eq!(widths, expected);
}

pub fn assert_agrees(sandbox: &Sandbox, report: &Report) {
    assert_widths(read(sandbox), report, "gpu_time_ns");
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn stacks_run_from_the_host_to_device_lines() {
    let sandbox = job(&[]);
    export(&sandbox, "folded").succeeds();
    let folded = fs::read_to_string(sandbox.path("folded")).unwrap();
    assert!(
        folded.contains(";main (job.c:66);forward (job.c:19);large;kernel.cu:10 "),
        "{folded}"
    );
    assert_eq!(widths(&folded)["forward (job.c:19)"], 48_000_000);
}

#[test]
fn samples_can_be_the_weight_and_go_to_standard_output() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    let ran = sandbox
        .gpuprof(&["export", "-f", "folded", "--weight", "samples", "-o", "-"])
        .succeeds();
    assert!(
        ran.stdout
            .contains(";math_bound;truth.cu:24;polish (truth.cu:19) ")
    );
    assert_widths(widths(&ran.stdout), &sandbox.report(&[]), "samples");
}
