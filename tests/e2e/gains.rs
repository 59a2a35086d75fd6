//! Categories, floors and cuts on recordings of an H100. Their kernels' times are the tape's.

use serde_json::Value;

use crate::harness::{Run, Sandbox};

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_transformers_step_is_divided_and_can_be_cut_out() {
    let sandbox = Sandbox::new();
    sandbox.replay("train.tar.xz").succeeds();
    let report = sandbox.report(&["profile"]);
    let [large, small] = report.rows("phases") else {
        panic!("{:#}", report.0["steady"]);
    };
    let in_kernels: f64 = (large["kernels"].as_array().unwrap().iter())
        .map(|kernel| number(&kernel["time_per_step_ns"]))
        .sum();
    let share =
        |category: &str| (number(&large["categories"][category]) / in_kernels * 100.0).round();
    assert_eq!(
        ["gemm", "attention", "optimizer", "other"].map(share),
        [36.0, 11.0, 5.0, 0.0]
    );
    let floor =
        |phase: &Value| number(&phase["gpu_floor_ns"]) / number(&phase["step_ns"]["median"]);
    assert!(
        floor(large) > 0.9 && floor(small) < 0.15,
        "{} {}",
        floor(large),
        floor(small)
    );

    let cut = sandbox.report(&["profile", "--phase", "2"]);
    assert_eq!(cut.rows("phases").len(), 1);
    assert_eq!(cut.rows("phases")[0]["number"], 2);
    assert_eq!(cut.rows("phases")[0]["step_ns"], small["step_ns"]);
    assert_eq!(
        number(&cut.0["summary"]["launches"]),
        310.0 * number(&small["steps"])
    );
}

#[test]
fn report_diff_and_export_take_one_cut_and_say_that_samples_are_whole() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    let run = |words: &str| {
        let cut = ["--steps", "5-7"];
        sandbox
            .gpuprof(&[])
            .args(words.split(' '))
            .args(cut)
            .succeeds()
    };
    let report = sandbox.report(&["profile", "--steps", "5-7"]);
    assert_eq!(report.0["summary"]["launches"], 18);
    let time_ns = number(&report.0["summary"]["kernel_time_ns"]);

    let diff: Value = run("diff profile profile -f json").stdout.parse().unwrap();
    assert_eq!(number(&diff["kernel_time"]["new_ns"]), time_ns);
    assert_eq!(diff["phases"][0]["old"]["steps"], 3);

    let folded = run("export profile --format folded -o -");
    let weights = folded
        .stdout
        .lines()
        .map(|line| line.rsplit(' ').next().unwrap());
    assert_eq!(
        weights.map(|ns| ns.parse::<f64>().unwrap()).sum::<f64>(),
        time_ns
    );

    let texts = [
        run("report profile").stdout,
        run("diff profile profile").stdout,
        folded.stderr,
    ];
    for text in texts {
        assert!(text.contains("PC samples carry no time"), "{text}");
    }

    for command in [
        "report profile",
        "diff profile profile",
        "export profile -f folded -o -",
    ] {
        let ran = sandbox
            .gpuprof(&[])
            .args(command.split(' '))
            .args(["--steps", "90-99"])
            .run();
        assert!(
            !ran.status.success() && ran.stderr.contains("its steps are 0-20"),
            "{ran:?}"
        );
    }
}

#[test]
fn per_step_compares_recordings_of_different_lengths() {
    let sandbox = Sandbox::new();
    sandbox.replay("cupti-12.9").succeeds();
    std::fs::rename(sandbox.path("profile"), sandbox.path("short")).unwrap();
    sandbox.replay("lines").succeeds();
    for (flags, code) in [(&[][..], 1), (&["--per-step"], 0)] {
        let ran = sandbox
            .gpuprof(&["diff", "short", "profile"])
            .args(flags)
            .run();
        assert_eq!(ran.status.code(), Some(code), "{ran:?}");
        assert!(ran.stdout.contains("6 → 21 steps of 6 launches"), "{ran:?}");
    }
}
