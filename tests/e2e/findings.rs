//! From a hot line to a fix: findings, causes, error bars, assembly and `explain`.

use serde_json::Value;

use crate::harness::{Report, Run, Sandbox};

fn replayed(recording: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.replay(recording).succeeds();
    sandbox
}

#[track_caller]
fn finding<'a>(report: &'a Report, rule: &str) -> &'a Value {
    let found = report
        .rows("findings")
        .iter()
        .find(|finding| finding["rule"] == rule);
    found.unwrap_or_else(|| {
        panic!(
            "no {rule} in {:#}\n{:#}",
            report.0["findings"], report.0["verdict"]
        )
    })
}

#[test]
fn causes_add_up_and_shares_carry_their_interval() {
    let report = replayed("lines").report(&[]);
    for kernel in report.rows("kernels") {
        let lines = kernel["lines"].as_array().unwrap();
        let sum = |field: &str| {
            lines
                .iter()
                .map(|line| line[field].as_u64().unwrap())
                .sum::<u64>()
        };
        assert_eq!(sum("caused_samples"), sum("samples"), "{}", kernel["name"]);
        for line in lines {
            let [low, value, high] =
                ["low", "value", "high"].map(|end| line["share"][end].as_f64().unwrap());
            assert!(
                low <= value && value <= high && low < high && high - low < 0.02,
                "{line}"
            );
        }
    }
    for (symbol, cause) in [("_Z6gatherPKfPf", 29), ("_Z8lopsidedPKfPf", 47)] {
        let lines = report.kernel(symbol)["lines"].as_array().unwrap();
        assert_eq!(
            lines
                .iter()
                .max_by_key(|line| line["caused_samples"].as_u64())
                .unwrap()["line"],
            cause
        );
    }
    let latency = finding(&report, "memory_latency");
    assert_eq!(latency["kernel"], report.kernel("_Z6gatherPKfPf")["id"]);
    assert_eq!(
        (&latency["file"], &latency["line"]),
        (&"/src/samples/truth.cu".into(), &29.into())
    );
    let shares: Vec<f64> = report
        .rows("findings")
        .iter()
        .map(|finding| finding["share"].as_f64().unwrap())
        .collect();
    assert!(
        shares.len() == 4 && shares.is_sorted_by(|a, b| a >= b),
        "{shares:?}"
    );
}

#[test]
fn four_overlapping_grids_of_16_blocks_are_too_small() {
    let report = replayed("streams").report(&[]);
    let evidence = finding(&report, "small_grid")["evidence"].as_str().unwrap();
    assert!(evidence.starts_with("16 blocks for 132 SMs"), "{evidence}");
}

#[test]
fn explain_knows_a_stall_by_the_reports_words_and_suggests_the_nearest() {
    let sandbox = Sandbox::new();
    let named = sandbox
        .gpuprof(&["explain", "long_scoreboard"])
        .succeeds()
        .stdout;
    assert!(
        named.contains("first use") && named.contains("Try:"),
        "{named}"
    );
    assert_eq!(
        sandbox
            .gpuprof(&["explain", "waits", "for", "global", "memory"])
            .succeeds()
            .stdout,
        named
    );
    assert!(
        sandbox
            .gpuprof(&["explain"])
            .succeeds()
            .stdout
            .contains("mio_throttle")
    );
    let typo = sandbox.gpuprof(&["explain", "barier"]).run();
    assert!(
        typo.status.code() == Some(2) && typo.stderr.contains("the nearest are barrier"),
        "{typo:?}"
    );
}

#[test]
#[ignore = "needs nvdisasm: run tests/run-heavy"]
fn instructions_stand_under_their_lines() {
    let sandbox = replayed("lines");
    let text = sandbox
        .gpuprof(&["report", "--kernel", "gather", "--sass"])
        .succeeds()
        .stdout;
    let assembly = text.split_once("Assembly").unwrap().1;
    let under = |line: u32| {
        let after = assembly
            .split_once(&format!("truth.cu:{line}"))
            .unwrap_or_else(|| panic!("{text}"))
            .1;
        after.split("truth.cu:").next().unwrap()
    };
    let load = under(29).lines().find(|row| row.contains("LDG.E")).unwrap();
    let offset = load
        .split_whitespace()
        .find(|word| word.starts_with("0x"))
        .unwrap();
    assert!(load.contains("93%"), "{text}");
    assert!(
        under(31)
            .lines()
            .any(|row| row.contains("FMUL") && row.ends_with(&format!("waits for {offset}"))),
        "{text}"
    );
}

#[test]
fn sass_says_what_it_needs() {
    let sandbox = replayed("jit-tiny");
    let mut bare = sandbox.gpuprof(&["report", "--kernel", "matmul", "--sass"]);
    let text = bare.env_clear().succeeds().stdout;
    // A toolkit in its usual place is found without any variable.
    let installed = std::path::Path::new("/usr/local/cuda/bin/nvdisasm").exists();
    assert!(
        text.contains(if installed {
            "FFMA"
        } else {
            "nvidia-cuda-nvdisasm"
        }),
        "{text}"
    );
    for (arguments, why) in [
        ("--sass", "--kernel"),
        ("--sass -k matmul -f json", "text or markdown"),
    ] {
        let ran = sandbox
            .gpuprof(&["report"])
            .args(arguments.split(' '))
            .run();
        assert!(
            ran.status.code() == Some(2) && ran.stderr.contains(why),
            "{ran:?}"
        );
    }
}
