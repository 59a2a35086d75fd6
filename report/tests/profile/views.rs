use gpuprof_record::resolved::SourceState;
use gpuprof_record::{CallKind, CubinCrc, Module, Note, Record, ThreadState};
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::lines::{SOURCE, recorded, truth_cu};
use crate::{MS, Options, all_views, text};

fn truth() -> Profile {
    recorded("lines")
        .source(SOURCE, &truth_cu(), SourceState::Saved)
        .load()
}

fn only(pattern: &str) -> Options {
    Options {
        kernel: Some(pattern.into()),
        ..Options::default()
    }
}

#[test]
fn summary() {
    let [text, markdown, csv, _] = all_views(&truth(), &Options::default());
    insta::assert_snapshot!("summary_text", text);
    insta::assert_snapshot!("summary_markdown", markdown);
    insta::assert_snapshot!("summary_csv", csv);
}

#[test]
fn annotated_source() {
    let profile = truth();
    insta::assert_snapshot!(
        ["math_bound", "gather"]
            .map(|name| text(&profile, &only(name)))
            .join("\n")
    );
}

#[test]
fn a_range_that_outlives_its_parent_is_not_called_open() {
    let mut run = Recording::new(1);
    let kernel = run.kernel("work");
    let [early, late] = ["early", "late"].map(|name| run.enter_range(name));
    run.range = None;
    for (index, name) in [(1, "late"), (2, "open")] {
        run.enter_range(name);
        let site = run.launch_site(&["main@t.c:1"]);
        run.launch(site, kernel, index * 2 * MS, MS);
    }
    run.range_span(early, 0, MS)
        .range_span(late, MS / 2, 9 * MS);
    let report = text(&run.end(10 * MS).load(), &Options::default());
    for expected in ["late continued", "open no end recorded"] {
        let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(
            report.lines().any(|line| words(line).contains(expected)),
            "{report}"
        );
    }
}

#[test]
fn names_that_are_not_cpp_keep_their_brackets() {
    let mut run = Recording::new(1);
    let kernel = run.kernel("fusion<3>(a)");
    let site = run.launch_site(&["train.<locals>.step@t.py:2"]);
    run.launch(site, kernel, 0, MS)
        .launch(site, kernel, 30 * MS, MS);
    let stack = ["load.<locals>.<lambda>@t.py:4", "python3!_PyEval"];
    run.host_samples(ThreadState::Running, &stack, MS..30 * MS, MS);
    let report = text(
        &run.end(31 * MS).load(),
        &Options {
            all: true,
            ..Options::default()
        },
    );
    assert!(
        report.contains("  fusion<3>(a)  ") && report.contains("train.<locals>.step (t.py:2)"),
        "{report}"
    );
    assert_eq!(
        report.matches("load.").count(),
        report.matches("load.<locals>.<lambda>").count()
    );
    assert!(
        report.contains("100%  load.<locals>.<lambda>\n"),
        "{report}"
    );
}

#[test]
fn ranks_and_ranges() {
    let job = load_all(&crate::ranks::job(4, 4), Selection::default()).unwrap();
    insta::assert_snapshot!(
        [job, crate::callers::with_ranges().load()]
            .map(|profile| text(&profile, &Options::default()))
            .join("\n")
    );
}

#[test]
fn a_debug_build_is_marked_beside_its_time_and_few_samples_are_called_that() {
    let mut run = Recording::new(1);
    let (site, kernel) = (run.launch_site(&[]), run.kernel("k"));
    run.push(Record::Module(Module {
        crc: CubinCrc(1),
        debug_info: true,
        debug_forced: true,
    }));
    let profile = run
        .launch(site, kernel, 0, MS)
        .pc_samples(CubinCrc(1), "k", 11, &[(0, "wait", 9)])
        .end(MS)
        .load();
    let text = text(&profile, &Options::default());
    for expected in [
        "1.00 ms  debug build",
        "--jit-info=lines",
        "Too few samples",
        "--period 8",
    ] {
        assert!(text.contains(expected), "{expected} in {text}");
    }
}

#[test]
fn the_summary_is_cut_but_json_and_all_are_not() {
    let mut run = Recording::new(1);
    let site = run.launch_site(&[]);
    for index in 0..30 {
        let kernel = run.kernel(&format!("{}_{index:02}_{}", "a".repeat(50), "z".repeat(50)));
        run.launch(site, kernel, 0, 100 - index);
    }
    let profile = run.end(100).load();
    let shown = |text: &str| {
        (0..30)
            .filter(|index| text.contains(&format!("a_{index:02}_z")))
            .count()
    };
    let [summary, _, csv, json] = all_views(&profile, &Options::default());
    assert_eq!(
        [
            &summary,
            &csv,
            &json,
            &text(
                &profile,
                &Options {
                    all: true,
                    ..Options::default()
                }
            )
        ]
        .map(|text| shown(text)),
        [8, 30, 30, 30]
    );
}

#[test]
fn hostile_text_stays_text_in_every_view() {
    const HOSTILE: &str = "=1+1\x1b[2J\u{9b}\r\n\"'|<script>`[a](b)\u{202e}";
    let mut run = recorded("lines");
    run.source(
        SOURCE,
        format!("{}\n", HOSTILE.replace('\n', ""))
            .repeat(99)
            .as_bytes(),
        SourceState::Saved,
    );
    run.process.command = vec![HOSTILE.into()];
    run.push(Record::Note(Note {
        code: HOSTILE.into(),
        message: HOSTILE.into(),
    }))
    .enter_range(HOSTILE);
    let (site, kernel) = (
        run.site(
            CallKind::Sync,
            HOSTILE,
            &[&format!("{HOSTILE}@{HOSTILE}:1")],
        ),
        run.kernel(HOSTILE),
    );
    run.launch(site, kernel, 900 * MS, 900 * MS).pc_samples(
        CubinCrc(1),
        HOSTILE,
        9,
        &[(0, HOSTILE, 1)],
    );
    let mut profile = run
        .host_samples(ThreadState::Running, &[HOSTILE], 0..900 * MS, 100 * MS)
        .end(1_800 * MS)
        .load();
    profile.folders = vec!["my runs/it's".into()];

    for options in [
        Options {
            all: true,
            ..Options::default()
        },
        Options {
            all: true,
            ..only("*")
        },
    ] {
        let views = all_views(&profile, &options);
        for view in &views {
            assert_eq!(
                view.chars()
                    .find(|&c| c.is_control() && c != '\n' || c == '\u{202e}'),
                None
            );
        }
        let [_, markdown, csv, json] = views;
        assert!(!markdown.contains("<script>") && !markdown.contains("[a](b)"));
        let cells: Vec<String> = csv::Reader::from_reader(csv.as_bytes())
            .records()
            .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>())
            .collect();
        assert!(
            cells.iter().any(|cell| cell.starts_with("'=1+1"))
                && !cells.iter().any(|cell| cell.starts_with('='))
        );
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&json).unwrap()["kernels"][0]["symbol"],
            HOSTILE
        );
    }
    assert!(
        text(&profile, &Options::default())
            .ends_with("Next: gpuprof report 'my runs/it'\\''s' --kernel math_bound\n")
    );
}
