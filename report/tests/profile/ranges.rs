//! Numbered ranges, and the counts of ranges whose time is partly unknown.

use gpuprof_record::{RangeTotal, Record};
use gpuprof_report::analysis::ranges;
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::{MS, text};

/// Each path is entered once for a millisecond, and launches a kernel of that length.
fn entering<S: AsRef<str>>(paths: impl IntoIterator<Item = S>) -> Recording {
    let (mut run, mut at_ns) = (Recording::new(1), 0);
    let kernel = run.kernel("k");
    for path in paths {
        run.range = None;
        for name in path.as_ref().split('>') {
            let range = run.enter_range(name);
            run.range_span(range, at_ns, MS);
        }
        let site = run.launch_site(&[]);
        run.launch(site, kernel, at_ns, MS);
        at_ns += 2 * MS;
    }
    run.end(at_ns).clone()
}

/// Each row as `name: count, launches`, indented by its depth.
pub fn rows(profile: &Profile) -> Vec<String> {
    let rows = ranges(profile).into_iter();
    rows.map(|row| {
        format!(
            "{}{}: {}, {}",
            " ".repeat(row.depth),
            row.name,
            row.spans,
            row.kernels.count
        )
    })
    .collect()
}

pub fn selecting(run: &Recording, name: &str) -> Profile {
    let selection = Selection {
        range: Some(name.into()),
        ..Selection::default()
    };
    load_all(std::slice::from_ref(run), selection).unwrap()
}

#[test]
fn numbered_ranges_are_one_row_at_every_depth() {
    let paths = (0..12).map(|n| format!("epoch {}>batch #{}>load_{n}", n / 4, n % 4));
    let profile = entering(paths).load();
    assert_eq!(
        rows(&profile),
        ["epoch: 12, 12", " batch: 12, 12", "  load: 12, 12"]
    );
    let batch = &ranges(&profile)[1];
    assert_eq!(
        (batch.names, batch.parent.as_deref(), batch.host_ns),
        (4, Some("epoch"), 12 * MS)
    );
}

#[test]
fn names_that_only_end_in_a_digit_stay_apart() {
    let layers = ["conv1", "conv2", "conv3"].map(|layer| format!(">{layer}"));
    let paths = (0..3).flat_map(|n| layers.clone().map(|layer| format!("step{n}{layer}")));
    let mut run = entering(paths);
    // Each step is entered once, around its three layers.
    let steps: Vec<_> = (run.records.iter())
        .filter_map(|record| match record {
            Record::Range(range) if range.parent.is_none() => Some(range.id),
            _ => None,
        })
        .enumerate()
        .filter_map(|(index, id)| (index % 3 != 0).then_some(id))
        .collect();
    run.records.retain(
        |record| !matches!(record, Record::RangeSpans(spans) if steps.contains(&spans.0[0].range)),
    );
    assert_eq!(
        rows(&run.load()),
        ["step: 3, 9", " conv1: 3, 3", " conv2: 3, 3", " conv3: 3, 3"]
    );
    assert_eq!(
        rows(&entering(["fp16", "fp32", "pass 1"]).load()),
        ["fp16: 1, 1", "fp32: 1, 1", "pass 1: 1, 1"]
    );
}

#[test]
fn a_stem_or_one_name_can_be_selected_and_the_ranges_around_it_keep_their_ends() {
    let run = entering(["step 1>a", "step 2>a", "step 3>b", "other"]);
    assert_eq!(
        rows(&selecting(&run, "step")),
        ["step: 3, 3", " a: 2, 2", " b: 1, 1"]
    );
    assert_eq!(
        rows(&selecting(&run, "step 3")),
        ["step 3: 1, 1", " b: 1, 1"]
    );
    assert_eq!(rows(&selecting(&run, "a")), ["step: 2, 2", " a: 2, 2"]);
}

#[test]
fn a_range_has_only_its_time_inside_a_window() {
    let mut run = entering(["step"]);
    run.process.windowed = true;
    for (time_ns, open) in [(0, true), (MS / 4, false)] {
        run.push(Record::Window { time_ns, open });
    }
    assert_eq!(ranges(&run.load())[0].host_ns, MS / 4);
}

#[test]
fn spans_past_the_cap_are_summed_or_else_said_to_be_missing() {
    let mut run = entering(["step"]);
    run.push(Record::TimelineCapped { time_ns: MS });
    let released = run.load();
    assert!(ranges(&released)[0].partial);
    assert!(text(&released, &Default::default()).contains("at least 1 time"));

    let total = RangeTotal {
        range: run.range.unwrap(),
        thread: run.thread,
        count: 9,
        total_ns: 9 * MS,
    };
    let row = &ranges(&run.push(Record::RangeTotals(vec![total])).load())[0];
    assert_eq!((row.spans, row.host_ns, row.partial), (10, 10 * MS, false));
}

/// Request N takes N ms, for N from 1 to 200, in a shuffled order.
fn serving() -> Recording {
    let mut run = Recording::new(1);
    for place in 0..200 {
        let number = place * 37 % 200 + 1;
        run.range = None;
        let range = run.enter_range(&format!("request {number}"));
        run.range_span(range, place * 1000 * MS, number * MS);
    }
    run
}

fn typed_rows(profile: &Profile) -> Vec<gpuprof_report::types::Range> {
    use gpuprof_report::analysis::{Context, report};
    report(&Context::whole(profile, Default::default())).ranges
}

#[test]
fn requests_have_a_median_a_99th_percentile_and_a_place_for_the_slowest() {
    let profile = serving().end(300_000 * MS).load();
    let row = &typed_rows(&profile)[0];
    assert_eq!(
        (row.host_p50_ns, row.host_p99_ns),
        (Some(100 * MS), Some(198 * MS))
    );
    let slowest = Vec::from_iter(row.slowest.iter().map(|entry| entry.duration_ns / MS));
    assert_eq!(slowest, [200, 199, 198, 197, 196]);
    let first = &row.slowest[0];
    assert_eq!((&*first.name, first.start_ns), ("request 200", 27_000 * MS));
}

#[test]
fn there_is_no_percentile_where_some_entries_have_no_times() {
    let mut run = serving();
    let total = RangeTotal {
        thread: gpuprof_record::ThreadId(1),
        range: run.range.unwrap(),
        count: 50,
        total_ns: 90_000 * MS,
    };
    let time_ns = 250_000 * MS;
    run.push(Record::TimelineCapped { time_ns });
    run.push(Record::RangeTotals(vec![total]));
    let row = &typed_rows(&run.end(400_000 * MS).load())[0];
    assert_eq!(
        (row.count, row.host_p50_ns, row.host_p99_ns),
        (250, None, None)
    );
}
