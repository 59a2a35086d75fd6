//! The HTML report. This file makes pages, and `tests/page` drives them in Chromium.

use std::fs;
use std::process::Command;

use gpuprof_record::{Op, Record, Series};
use gpuprof_report::synthetic::Recording;

use crate::harness::{Run, Sandbox, in_tests};

const HOSTILE: &str = "=</script><img src=x onerror=alert(1)><!--\"';\\\n{{ x }}";

/// Turns `profile` into `NAME.html` and `NAME.json`.
fn publish(sandbox: &Sandbox, name: &str, variables: &[(&str, &str)]) {
    fs::rename(sandbox.path("profile"), sandbox.path(name)).unwrap();
    for format in ["html", "json"] {
        let file = format!("{name}.{format}");
        let mut report = sandbox.gpuprof(&["report", name, "--format", format, "-o", &file]);
        report.envs(variables.iter().copied()).succeeds();
    }
}

fn replayed(sandbox: &Sandbox, recording: &str, name: &str, variables: &[(&str, &str)]) {
    let rule = format!("/src/samples={}", in_tests("recordings/src").display());
    sandbox
        .replay(recording)
        .args(["--no-host", "--source-map", &rule])
        .succeeds();
    publish(sandbox, name, variables);
}

fn python_jobs(sandbox: &Sandbox) {
    let tools = std::env::var("TEST_TOOLS").expect("tests/run sets TEST_TOOLS");
    sandbox.compile(
        "../page/nvtx.c",
        &[
            "-shared",
            "-fPIC",
            &format!("-isystem{tools}/nvtx/nvidia/cu13/include"),
        ],
    );
    fs::copy(in_tests("page/job.py"), sandbox.path("job.py")).unwrap();
    let python = format!("{tools}/python3.12/bin/python");

    sandbox
        .record(&["--", &python, "job.py", HOSTILE])
        .succeeds();
    publish(sandbox, "hostile", &[]);

    fs::write(
        sandbox.path("kernels.cu"),
        "float x = in[i];\nout[i] = x + x;\n",
    )
    .unwrap();
    sandbox
        .record(&["--gpu-counters", "--", &python, "job.py"])
        .succeeds();
    publish(sandbox, "counters", &[]);
    let ranks = r#"for rank in 0 1 2 3; do RANK=$rank WORLD_SIZE=4 "$0" job.py & done; wait"#;
    sandbox
        .record(&["--", "sh", "-c", ranks, &python])
        .env("STANDIN_DEVICES", "4")
        .succeeds();
    publish(sandbox, "job", &[]);
}

/// The same kernel with and without the optimizer.
fn compared(sandbox: &Sandbox) {
    replayed(sandbox, "jit-debug", "debug", &[]);
    for format in ["html", "json"] {
        let file = format!("diff.{format}");
        let ran = sandbox
            .gpuprof(&[
                "diff",
                "no-nvdisasm",
                "debug",
                "--format",
                format,
                "-o",
                &file,
            ])
            .run();
        assert_eq!(ran.status.code(), Some(1), "{ran:?}");
    }
}

/// More kernels than a timeline holds, one each 2 µs.
fn crowded(sandbox: &Sandbox) {
    let mut recording = Recording::new(1);
    let shape = recording.kernel("tick");
    let op = |index: u32| Op {
        start_ns: u64::from(index) * 2_000,
        duration_ns: Some(1_000),
        correlation: index,
        shape,
        site: None,
    };
    for first in (0..410_000).step_by(10_000) {
        recording.push(Record::Ops(Series(
            (first..first + 10_000).map(op).collect(),
        )));
    }
    recording.end(820_000_000).write(&sandbox.path("profile"));
    publish(sandbox, "crowded", &[]);
}

/// Stands first on the path, so that a CUDA toolkit on this machine is not found instead.
fn broken_nvdisasm(sandbox: &Sandbox) -> String {
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/false", sandbox.path("bin/nvdisasm")).unwrap();
    sandbox.path("bin").display().to_string()
}

#[test]
#[ignore = "needs Chromium, Node, Python and nvdisasm: run tests/run"]
fn pages_work_in_chromium() {
    let sandbox = Sandbox::new();
    replayed(&sandbox, "lines", "lines", &[]);
    replayed(&sandbox, "train.tar.xz", "train", &[]);
    replayed(
        &sandbox,
        "jit-source",
        "no-nvdisasm",
        &[("PATH", &broken_nvdisasm(&sandbox))],
    );
    python_jobs(&sandbox);
    compared(&sandbox);
    crowded(&sandbox);
    sandbox.record(&["--no-host", "--", "true"]).succeeds();
    publish(&sandbox, "empty", &[]);

    // Each step in the browser has a time limit of its own.
    let mut node = Command::new("node");
    node.arg("--test-reporter=spec")
        .arg(in_tests("page/all.js"));
    let ran = node
        .env("PAGES", sandbox.path(""))
        .env("HOSTILE", HOSTILE)
        .output()
        .unwrap();
    assert!(
        ran.status.success(),
        "{}{}",
        String::from_utf8_lossy(&ran.stdout),
        String::from_utf8_lossy(&ran.stderr)
    );
}

#[test]
fn a_page_that_cannot_be_written_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.record(&["--no-host", "--", "true"]).succeeds();
    let ran = sandbox
        .gpuprof(&["report", "--format", "html", "-o", "missing/page.html"])
        .run();
    assert!(
        !ran.status.success() && ran.stderr.contains("missing/page.html"),
        "{ran:?}"
    );
    assert!(!sandbox.path("missing").exists());
}
