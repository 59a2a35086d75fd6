//! Files that are cut, damaged, foreign or past a limit.

use std::fs::File;

use gpuprof_report::types::Needs;
use gpuprof_report::{Progress, Request, analysis};

use super::made::{Trace, gzip, save, training};
use crate::harness::{Run, Sandbox};

#[track_caller]
fn assert_file_refused(sandbox: &Sandbox, words: &str) {
    let ran = sandbox.gpuprof(&["report", "trace.json"]).run();
    assert_eq!((ran.status.code(), &*ran.stdout), (Some(2), ""));
    assert!(
        ran.stderr.contains("trace.json") && ran.stderr.contains(words),
        "{}",
        ran.stderr
    );
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let sandbox = Sandbox::new();
    save(&sandbox, "trace.json", bytes);
    assert_file_refused(&sandbox, words);
}

#[test]
fn a_trace_that_is_cut_anywhere_says_so() {
    let (sandbox, mut trace) = (Sandbox::new(), Trace::new());
    trace.launch(0, "k", (20, 5));
    let request = Request::folder(sandbox.path("trace.json"));
    for whole in [trace.text().into_bytes(), gzip(trace.text())] {
        for length in 2..whole.len() {
            save(&sandbox, "trace.json", &whole[..length]);
            let error = gpuprof_report::load(&request, &Progress::default()).err();
            let message = error.unwrap().to_string();
            assert!(message.contains("cut short"), "{length}: {message}");
        }
    }
    assert_refused(&training()[..5_000], "cut short after 5,000 bytes");
    assert_refused(b"\x28\xb5\x2f\xfd\x00\x50\x01\x08\x00{", "cut short");
}

#[test]
fn damage_is_not_passed_over() {
    let text = training();
    let lost_comma = text.replacen("\"X\", \"cat\"", "\"X\" \"cat\"", 1);
    assert_refused(lost_comma, "damaged at byte");
    assert_refused(text.repeat(2), "more text follows its end");
    let mut zeroed = text.clone().into_bytes();
    zeroed[4_096..8_192].fill(0);
    assert_refused(zeroed, "damaged at byte");
    let mut packed = gzip(&text);
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    assert_refused(packed, "cannot be unpacked");
}

#[test]
fn a_foreign_file_is_told_what_it_lacks() {
    let chrome = r#"{"traceEvents": [{"ph": "X", "cat": "v8", "name": "gc", "ts": 1, "dur": 2}]}"#;
    for (bytes, words) in [
        (&b""[..], "it is empty"),
        (b"\x7fELF\x02\x01", "it is not JSON"),
        (&gzip("name,time\n"), "it is not JSON"),
        (b"{\"a\": 1}\n{\"a\": 2}\n", "it is not one JSON value"),
        (b"{\"nodes\": [1, 2]}", "it has no `traceEvents`"),
        (chrome.as_bytes(), "its events are another tool's"),
        (
            Trace::new().text().as_bytes(),
            "check the profiler's schedule",
        ),
    ] {
        assert_refused(bytes, words);
    }
}

/// `start`, then `item` for `mebibytes`, and no end: an error can only come before the end is read.
fn endless(start: &str, item: &str, mebibytes: usize) -> Vec<u8> {
    let mebibyte = gzip(item.repeat((1 << 20) / item.len()));
    [gzip(start), mebibyte.repeat(mebibytes)].concat()
}

#[test]
fn a_large_foreign_file_is_given_up_early() {
    let item = format!("{{\"ph\": \"B\", \"name\": \"{}\"}},", "x".repeat(1_000));
    assert_refused(endless("[", &item, 4_000), "another tool's");
}

#[test]
fn size_is_limited() {
    let sandbox = Sandbox::new();
    let sparse = File::create(sandbox.path("trace.json")).unwrap();
    sparse.set_len(17 << 30).unwrap();
    assert_file_refused(&sandbox, "limit of 16 GiB unpacked");

    let start = "{\"deviceProperties\": [], \"traceEvents\": [";
    let item = format!("\"{}\",", "x".repeat(1_000));
    assert_refused(endless(start, &item, 20_000), "limit of 16 GiB unpacked");
    assert_refused(endless(start, " ", 1_000), "64 MiB for one event");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| training().replacen("1.5", &("[".repeat(depth) + &"]".repeat(depth)), 1);
    // The trace, its list, the event and its `args` are four levels.
    assert_refused(nested(125), "limit of 128 levels of nesting");
    assert_refused("[".repeat(1_000_000), "limit of 128 levels of nesting");
    let sandbox = Sandbox::new();
    save(&sandbox, "trace.json", nested(124));
    assert_eq!(sandbox.report(&["trace.json"]).0["summary"]["launches"], 20);
}

#[test]
fn no_number_in_a_trace_makes_the_report_panic() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let request = Request::folder(sandbox.path("trace.json"));
    let extremes = "0 -1 1 4294967295 4294967296 4611686018427387 -4611686018427387 9223372036854775807 1e30 null";
    let (text, extremes) = (training(), Vec::from_iter(extremes.split(' ')));
    for _ in 0..60 {
        let change = |word: &str| {
            let end = word.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
            match end.len() < word.len() && random.u8(..40) == 0 {
                true => random.choice(&extremes).unwrap().to_string() + end,
                false => word.into(),
            }
        };
        let changed: String = text.split_inclusive([' ', '[']).map(change).collect();
        save(&sandbox, "trace.json", changed);
        let profile = gpuprof_report::load(&request, &Progress::default()).unwrap();
        let report = analysis::report(&analysis::Context::whole(&profile, Needs::DETAILS));
        assert_eq!(report.summary.launches, 20);
    }
}
