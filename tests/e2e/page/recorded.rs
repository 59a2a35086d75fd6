//! Pages of programs that run against the stand-in, and of the recordings.

use std::fs;

use crate::harness::{Run, Sandbox, in_tests};

pub const HOSTILE: &str = "=</script><img src=x onerror=alert(1)><!--\"';\\\n{{ x }}";

/// Turns `profile` into `NAME.html` and `NAME.json`.
pub fn publish(sandbox: &Sandbox, name: &str, variables: &[(&str, &str)]) {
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
    let tools = std::env::var("TEST_TOOLS").expect("tests/run-heavy sets TEST_TOOLS");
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

/// The same kernel with and without the optimizer, and two runs of different lengths.
fn compared(sandbox: &Sandbox) {
    for format in ["html", "json"] {
        let file = format!("diff.{format}");
        let ran = sandbox
            .gpuprof(&[
                "diff",
                "no-nvdisasm",
                "jit-debug",
                "--format",
                format,
                "-o",
                &file,
            ])
            .run();
        assert_eq!(ran.status.code(), Some(1), "{ran:?}");
        let file = format!("diff-steps.{format}");
        let words = [
            "diff",
            "cupti-12.9",
            "lines",
            "--per-step",
            "-f",
            format,
            "-o",
            &file,
        ];
        sandbox.gpuprof(&words).succeeds();
    }
}

/// Stands first on the path, so that a CUDA toolkit on this machine is not found instead.
fn broken_nvdisasm(sandbox: &Sandbox) -> String {
    fs::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/false", sandbox.path("bin/nvdisasm")).unwrap();
    sandbox.path("bin").display().to_string()
}

/// Gives the names of the recordings.
pub fn make(sandbox: &Sandbox) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(in_tests("recordings")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if !["README.md", "src"].contains(&file.as_str()) {
            let name = file.trim_end_matches(".tar.xz");
            replayed(sandbox, &file, name, &[]);
            names.push(name.into());
        }
    }
    let path = broken_nvdisasm(sandbox);
    replayed(sandbox, "jit-source", "no-nvdisasm", &[("PATH", &path)]);
    (sandbox
        .replay("jit-source")
        .args(["--no-host", "--no-source"]))
    .succeeds();
    publish(sandbox, "no-source", &[]);
    let filtered = [
        "report",
        "lines",
        "-k",
        "gather",
        "-f",
        "html",
        "-o",
        "filtered.html",
    ];
    sandbox.gpuprof(&filtered).succeeds();
    python_jobs(sandbox);
    compared(sandbox);
    sandbox.record(&["--no-host", "--", "true"]).succeeds();
    publish(sandbox, "empty", &[]);
    names
}
