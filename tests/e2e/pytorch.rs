//! `--pytorch`, on PyTorch's real CUDA build, which marks its operators without a GPU too.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Report, Run, Sandbox, in_tests};
use crate::nvtx::tools;

pub fn in_torch(program: &str) -> String {
    format!("{}/torch/bin/{program}", tools())
}

fn script(name: &str) -> String {
    let path = in_tests("programs/pytorch").join(name);
    path.to_str().unwrap().into()
}

fn products(report: &Report) -> &Value {
    let mut rows = report.rows("operators").iter();
    (rows.find(|row| row["name"] == "aten::mm"))
        .unwrap_or_else(|| panic!("{:#}", report.0["notes"]))
}

/// Each shape with these fields, sorted.
fn shapes(report: &Report, fields: &[&str]) -> Value {
    let rows = products(report)["shapes"].as_array().unwrap().iter();
    let mut rows: Vec<Value> = rows
        .map(|row| fields.iter().map(|&field| row[field].clone()).collect())
        .collect();
    rows.sort_by_key(Value::to_string);
    rows.into()
}

fn pytorch_notes(report: &Report) -> Vec<&str> {
    let codes = report
        .rows("notes")
        .iter()
        .filter_map(|note| note["code"].as_str());
    let is_ours = |code: &&str| {
        ["operators", "pytorch", "pool", "range"]
            .iter()
            .any(|it| code.contains(it))
    };
    codes.filter(is_ours).collect()
}

#[test]
#[ignore = "needs PyTorch: run tests/run-heavy"]
fn a_preloaded_child_has_its_operators_its_graph_and_its_snapshot() {
    let sandbox = Sandbox::new();
    let mut shell = sandbox.preloaded("sh");
    shell.args([
        "-c",
        r#""$0" "$1"; exit $?"#,
        &in_torch("python"),
        &script("trains.py"),
    ]);
    (shell
        .env("GPUPROF_PYTORCH", "1")
        .env("GPUPROF_NO_HOST", "1")
        .env("GPUPROF_OUTPUT", "profile"))
    .succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(
        shapes(
            &report,
            &["shapes", "pass", "calls", "gpu_time_ns", "flops", "bytes"]
        ),
        json!([
            ["[10, 20] [20, 30]", "forward", 3, 3_000_000, 36_000, 6_600],
            ["[2, 3] [3, 4]", "forward", 4, 4_000_000, 192, 208],
            ["[20, 10] [10, 30]", "backward", 3, 3_000_000, 36_000, 6_600],
        ])
    );
    assert_eq!(report.0["operator_coverage"]["flops_share"], 1.0);
    let own = report
        .rows("ranges")
        .iter()
        .filter(|row| row["operator"] == false);
    assert_eq!(
        own.map(|row| json!([row["name"], row["count"]]))
            .collect::<Value>(),
        json!([["step", 3]])
    );
    crate::figures::assert_reports_agree(&sandbox, "profile");

    assert_eq!(pytorch_notes(&report), ["pool_snapshot"]);
    let mut words = report.note("pool_snapshot").split(' ');
    let file = words.find(|word| word.ends_with(".oom.pickle")).unwrap();
    let read = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['segments'][0])";
    let mut python = sandbox.command("python3");
    python.args(["-c", read, &format!("profile/{file}")]);
    assert_eq!(python.succeeds().stdout, "last\n");
}

#[test]
#[ignore = "needs PyTorch: run tests/run-heavy"]
fn an_isolated_script_with_threads_workers_and_profilers_runs_as_it_would_alone() {
    let (sandbox, python) = (Sandbox::new(), in_torch("python"));
    let packages = "import sysconfig; print(sysconfig.get_path('purelib'), end='')";
    let packages = sandbox
        .command(&python)
        .args(["-c", packages])
        .succeeds()
        .stdout;
    let words = ["-I", "-S", &script("habits.py"), &packages];
    let alone = sandbox.command(&python).args(words).succeeds();
    let profiled = (sandbox
        .gpuprof(&["record", "--pytorch", "--no-host", &python])
        .args(words))
    .succeeds();
    assert_eq!(alone.stdout, profiled.stdout);
    assert!(!profiled.stderr.contains("callback"), "{}", profiled.stderr);
    let report = sandbox.report(&[]);
    assert_eq!(
        shapes(&report, &["flops"]),
        json!([[128], [16], [250], [54]])
    );
    assert_eq!(pytorch_notes(&report), ["pytorch_gave_way"]);
}

#[test]
#[ignore = "needs PyTorch: run tests/run-heavy"]
fn any_thread_may_be_the_one_that_imports() {
    let sandbox = Sandbox::new();
    let words = [
        "record",
        "--pytorch",
        "--no-host",
        &in_torch("python"),
        &script("imports_late.py"),
    ];
    let ran = sandbox.gpuprof(&words).succeeds();
    assert!(!ran.stderr.contains("callback"), "{}", ran.stderr);
    assert_eq!(
        shapes(&sandbox.report(&[]), &["flops"]),
        json!([[16], [54]])
    );
}

/// A package named torch, with a native module that fails to load and no profiler.
fn imitate_torch(sandbox: &Sandbox, cuda: &str) {
    fs::create_dir(sandbox.path("torch")).unwrap();
    for (name, text) in [
        ("sitecustomize.py", "print('customized')"),
        (
            "torch/__init__.py",
            "try:\n  from . import _C\nexcept Exception:\n  from . import autograd",
        ),
        ("torch/autograd.py", ""),
        ("torch/version.py", &format!("cuda = {cuda}")),
        ("module.c", "void *PyInit__C(void) { return 0; }"),
    ] {
        fs::write(sandbox.path(name), text).unwrap();
    }
    (sandbox
        .command("cc")
        .args(["-shared", "-fPIC", "module.c", "-o", "torch/_C.so"]))
    .succeeds();
}

#[test]
fn where_it_cannot_work_the_script_runs_and_one_note_says_why() {
    for (cuda, code, notes) in [
        ("None", "import torch", ["pytorch_without_cuda"]),
        ("'13.0'", "import torch", ["pytorch_failed"]),
        ("None", "pass", ["no_operators"]),
        (
            "None",
            "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)",
            ["no_operators"],
        ),
    ] {
        let sandbox = Sandbox::new();
        imitate_torch(&sandbox, cuda);
        let mut command = sandbox.record(&[
            "--pytorch",
            "python3",
            "-c",
            &format!("{code}; print('done')"),
        ]);
        let ran = command.env("PYTHONPATH", ".").succeeds();
        assert_eq!(ran.stdout, "customized\ndone\n");
        assert_eq!(pytorch_notes(&sandbox.report(&[])), notes, "{code}");
    }
}
