//! Python frames, on every version that gpuprof reads.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::harness::{Report, Run, Sandbox, in_tests};
use crate::host::{callers, functions, line_of, steady_idle_share};
use crate::nvtx::{header_flag, launches_by_range, tools};

const SCRIPT: &str = "python_launches.py";

/// conda-forge's builds, which hold the interpreter in the executable.
fn pythons() -> [String; 5] {
    [10, 11, 12, 13, 14].map(|minor| format!("{}/python3.{minor}/bin/python", tools()))
}

fn profile(sandbox: &Sandbox, python: &str, mode: &str) -> Report {
    sandbox
        .record(&[python])
        .arg(in_tests("programs").join(SCRIPT))
        .arg(mode)
        .succeeds();
    sandbox.report(&[])
}

/// A row's frames in the script, as `function:line`.
fn script_frames(row: &Value) -> Vec<String> {
    let frames = row["stack"].as_array().unwrap().iter();
    frames
        .filter(|frame| {
            frame["file"]
                .as_str()
                .is_some_and(|file| file.ends_with(SCRIPT))
        })
        .map(|frame| format!("{}:{}", frame["function"].as_str().unwrap(), frame["line"]))
        .collect()
}

/// The same, from functions and the comments that mark their lines.
fn marked(frames: &[(&str, &str)]) -> Vec<String> {
    let frame = |(function, mark): &(&str, &str)| {
        format!("{function}:{}", line_of(SCRIPT, &format!("# {mark}")))
    };
    frames.iter().map(frame).collect()
}

fn launches_by_frames(report: &Report, kernel: &str) -> BTreeMap<Vec<String>, u64> {
    let mut launches = BTreeMap::new();
    for row in callers(report, kernel) {
        *launches.entry(script_frames(row)).or_default() += row["launches"].as_u64().unwrap();
    }
    launches
}

fn assert_callers(report: &Report, python: &str) {
    let (module, launch) = (("<module>", "mode"), ("launch", "launch"));
    let sorting = marked(&[module, ("callers", "sort"), ("compare", "compare"), launch]);
    let mut found = launches_by_frames(report, "work");
    let deep = found.keys().find(|frames| frames.len() > 200).cloned();
    assert_eq!(
        deep.and_then(|frames| found.remove(&frames)),
        Some(1),
        "{python}"
    );
    let expected = [
        (
            marked(&[module, ("callers", "layers"), ("__init__", "init"), launch]),
            300,
        ),
        (
            marked(&[
                module,
                ("callers", "list"),
                ("números", "generator"),
                launch,
            ]),
            100,
        ),
        (sorting.clone(), 1),
        (marked(&[("on_thread", "thread"), launch]), 1),
    ];
    assert_eq!(found, expected.into(), "{python}");
    assert_eq!(
        callers(report, "work").len(),
        5,
        "{python}: one line is one caller"
    );

    let stack = functions(
        callers(report, "work")
            .iter()
            .find(|row| script_frames(row) == sorting)
            .unwrap(),
    );
    let position = |part| {
        stack
            .iter()
            .position(|function| function.contains(part))
            .unwrap()
    };
    assert!(
        ["callers", "qsort", "compare", "launch"]
            .map(position)
            .is_sorted(),
        "{python}: {stack:?}"
    );
    assert!(
        !stack.contains(&"_PyEval_EvalFrameDefault"),
        "{python}: {stack:?}"
    );
}

#[test]
#[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
fn launches_name_the_scripts_lines_in_order_with_native_frames() {
    for python in pythons() {
        assert_callers(&profile(&Sandbox::new(), &python, "callers"), &python);
    }
}

#[test]
#[ignore = "needs Python 3.12: run tests/run-heavy"]
fn a_libpython_that_is_loaded_after_cuda_starts_is_read_too() {
    let (sandbox, home) = (Sandbox::new(), format!("{}/python3.12", tools()));
    let host = sandbox.compile("python_embedder.c", &[]);
    let mut command = sandbox.record(&[&host, &format!("{home}/lib/libpython3.12.so")]);
    command
        .env("PYTHONHOME", &home)
        .arg(in_tests("programs").join(SCRIPT))
        .arg("callers")
        .succeeds();
    assert_callers(&sandbox.report(&[]), "libpython");
}

#[test]
#[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
fn code_at_a_reused_address_gets_its_own_name() {
    for python in pythons() {
        let report = profile(&Sandbox::new(), &python, "generated");
        let made = |row| {
            functions(row)
                .into_iter()
                .find(|name| name.starts_with("made_"))
                .unwrap()
        };
        let mut names: Vec<&str> = callers(&report, "work").iter().map(made).collect();
        names.sort_unstable();
        assert_eq!(
            names,
            (100..200)
                .map(|number| format!("made_{number}"))
                .collect::<Vec<_>>(),
            "{python}"
        );
    }
}

#[test]
#[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
fn idle_time_names_the_lines_that_compute_and_that_sleep() {
    for python in pythons() {
        let report = profile(&Sandbox::new(), &python, "idle");
        let share = |cause: &str, frames: &[(&str, &str)]| {
            let frames = marked(&[&[("<module>", "mode")], frames].concat());
            steady_idle_share(&report, |row| {
                row["cause"] == cause && script_frames(row).starts_with(&frames)
            })
        };
        let (computing, sleeping) = (
            [("idle", "step compute")],
            [("idle", "step load"), ("load", "sleep")],
        );
        let shares = [share("computing", &computing), share("blocked", &sleeping)];
        // On a loaded machine a sample may be read too late to be given Python frames.
        assert!(
            shares.iter().all(|&share| share > 0.01) && shares[0] + shares[1] > 0.6,
            "{python}: {shares:?}"
        );
        assert!(share("computing", &sleeping) < 0.02, "{python}");
    }
}

#[test]
#[ignore = "needs Python 3.10 to 3.14 and the NVTX headers: run tests/run-heavy"]
fn a_backward_pass_borrows_the_frames_and_ranges_of_the_thread_that_waits() {
    for python in pythons() {
        let sandbox = Sandbox::new();
        sandbox.compile("host_engine.c", &["-shared", "-fPIC", &header_flag()]);
        let report = profile(&sandbox, &python, "training");
        let from = |mark| {
            marked(&[
                ("<module>", "mode"),
                ("training", mark),
                ("_engine_run_backward", "engine"),
            ])
        };
        let expected = [
            (from("first backward"), 30),
            (from("second backward"), 10),
            (Vec::new(), 20),
        ];
        assert_eq!(
            launches_by_frames(&report, "gradient"),
            expected.into(),
            "{python}"
        );
        for row in callers(&report, "gradient") {
            assert_eq!(row["borrowed"], !script_frames(row).is_empty());
            assert_eq!(functions(row).last(), Some(&"engine_thread"));
        }
        assert_eq!(launches_by_range(&report)["generator"], 30, "{python}");
    }
}

#[test]
#[ignore = "needs a free-threaded Python: run tests/run-heavy"]
fn an_unknown_interpreter_gives_native_frames_and_a_note() {
    let report = profile(
        &Sandbox::new(),
        &format!("{}/python3.14t/bin/python", tools()),
        "generated",
    );
    assert!(report.note("unknown_python").contains("free-threading"));
    assert_eq!(
        launches_by_frames(&report, "work"),
        [(Vec::new(), 100)].into()
    );
    assert!(functions(&callers(&report, "work")[0]).contains(&"_PyEval_EvalFrameDefault"));
}
