//! Throttles go to the lines that fill the pipe, wherever their samples fall. The samples here are made up.

use std::process::Command;
use std::sync::LazyLock;

use gpuprof_cubin::{Cubin, InstructionKind, InstructionKind::*, Pipe};
use gpuprof_record::CubinCrc;
use gpuprof_report::analysis::Labels;
use gpuprof_report::diff;
use gpuprof_report::findings::findings;
use gpuprof_report::model::Profile;
use gpuprof_report::synthetic::Recording;
use serde_json::{Value, json};

use crate::lines::recorded;
use crate::{MS, Options, json, text};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda/blame.cu");
const ISSUES: u64 = 100;

static CUBIN: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("blame.cubin");
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-cubin", "-arch=sm_90", "-lineinfo", SOURCE, "-o"]);
    assert!(
        nvcc.arg(&path)
            .status()
            .expect("nvcc: run tests/run-heavy")
            .success()
    );
    std::fs::read(path).unwrap()
});

fn marked(comment: &str) -> u32 {
    let source = include_str!("../cuda/blame.cu");
    let position = source
        .lines()
        .position(|line| line.ends_with(&format!("// {comment}")));
    position.expect(comment) as u32 + 1
}

struct Seen {
    /// The kernel's own.
    line: u32,
    kind: InstructionKind,
    pipe: Pipe,
}

/// Every instruction issues equally often, and stalls as `stall` says.
fn sampled(symbol: &str, mut stall: impl FnMut(Seen) -> Option<(&'static str, u64)>) -> Profile {
    let cubin = Cubin::parse(&CUBIN).unwrap();
    let function = cubin.function(symbol).unwrap();
    let (code, mut samples) = (function.machine_code().unwrap(), Vec::new());
    for offset in (0..function.size_bytes()).step_by(16) {
        let seen = Seen {
            line: function.exact_chain(offset).last().unwrap().line,
            kind: code.kind_at(offset).unwrap(),
            pipe: code.pipe_at(offset).unwrap(),
        };
        samples.push((offset, "selected", ISSUES));
        samples.extend(stall(seen).map(|(reason, count)| (offset, reason, count)));
    }
    let mut run = Recording::new(1);
    let (site, shape) = (run.launch_site(&["main"]), run.kernel(symbol));
    run.cubin(CubinCrc(1), &CUBIN).launch(site, shape, MS, MS);
    run.pc_samples(CubinCrc(1), symbol, 9, &samples)
        .end(2 * MS)
        .load()
}

fn caused(profile: &Profile, line: u32, reason: &str) -> f64 {
    let own = profile.kernels[0]
        .lines
        .iter()
        .filter(|own| own.own_place().line == line);
    own.map(|own| own.caused.of(reason).count as f64).sum()
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn lines_that_work_three_to_one_are_charged_so_wherever_warps_queue() {
    for (symbol, pipe, reason, each) in [
        ("sines", Pipe::SpecialFunction, "mio_throttle", 50_000),
        ("products", Pipe::Fma, "math_pipe_throttle", 5_000),
        ("doubles", Pipe::Fp64, "math_pipe_throttle", 50_000),
        ("tiles", Pipe::Shared, "mio_throttle", 8_000),
        ("loads", Pipe::Global, "lg_throttle", 10_000),
        ("texels", Pipe::Texture, "tex_throttle", 50_000),
    ] {
        let [three, one] = ["three", "one"].map(|part| marked(&format!("{symbol}: {part}")));
        for stalled in [three, one] {
            let profile = sampled(symbol, |at| {
                (at.line == stalled && at.pipe == pipe).then_some((reason, each))
            });
            let ratio = caused(&profile, three, reason) / caused(&profile, one, reason);
            assert!((2.95..3.05).contains(&ratio), "{symbol}: {ratio}");
            assert_eq!(caused(&profile, marked("products: none"), reason), 0.0);
            let kernel = &json(&profile)["kernels"][0];
            let top = &kernel["hot_lines"][0];
            assert_eq!(
                (&top["line"], &top["estimated"]),
                (&json!(three), &json!(true)),
                "{symbol}"
            );
            let lines = kernel["lines"].as_array().unwrap().iter();
            let sum: u64 = lines
                .map(|line| line["caused_samples"].as_u64().unwrap())
                .sum();
            assert_eq!(sum, kernel["samples"]);
        }
    }
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn time_that_no_opcode_explains_goes_to_the_line_with_the_longer_waits_or_names_both() {
    let [three, one] = ["three", "one"].map(|part| marked(&format!("tiles: {part}")));
    let waiting = |at_three, at_one| {
        sampled("tiles", |at| {
            (at.kind == SharedStore).then_some((
                "mio_throttle",
                if at.line == one { at_one } else { at_three },
            ))
        })
    };
    let top = |profile: &Profile| json(profile)["kernels"][0]["hot_lines"][0].clone();
    let clear = waiting(2_000, 150_000);
    assert_eq!(
        (&top(&clear)["line"], &top(&clear)["indistinct_from"]),
        (&json!(one), &json!([]))
    );
    assert!(findings(&clear)[0].advice.starts_with("Pad each row"));

    let unclear = waiting(50_000, 100_000);
    assert_eq!(top(&unclear)["line"], three);
    assert_eq!(
        top(&unclear)["indistinct_from"],
        json!([format!("blame.cu:{one}")])
    );
    assert!(
        text(&unclear, &Options::default())
            .contains(&format!("do not tell it from blame.cu:{one}"))
    );
    assert!(
        findings(&unclear)[0]
            .evidence
            .ends_with(&format!("do not tell this line from blame.cu:{one}."))
    );
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn the_users_line_leads_and_the_headers_stands_beneath() {
    let shuffling = |count| {
        sampled("reduces", |at| {
            (at.kind == Shuffle).then_some(("mio_throttle", count))
        })
    };
    let (profile, call) = (shuffling(50_000), marked("reduces: the call"));
    let top = &json(&profile)["kernels"][0]["hot_lines"][0];
    assert_eq!(
        top["label"],
        format!("blame.cu:{call} from {}", marked("reduces: the kernel"))
    );
    assert!(
        top["header"]["file"]
            .as_str()
            .unwrap()
            .contains("/cub/warp/"),
        "{top}"
    );
    let summary = text(&profile, &Options::default());
    let mut rows = summary
        .lines()
        .skip_while(|row| !row.contains(&format!("blame.cu:{call} from")));
    assert!(
        rows.nth(1).unwrap().contains("↳ warp_reduce_shfl.cuh:"),
        "{summary}"
    );

    let lighter = shuffling(500);
    let changed = diff::report(&diff::compare(&profile, &lighter, Default::default()).unwrap());
    let changed = json!(changed)["kernels"][0]["lines"].to_string();
    assert!(
        changed.contains("blame.cu") && !changed.contains(".cuh"),
        "{changed}"
    );

    let loading = sampled("sums", |at| {
        (at.kind == GlobalLoad).then_some(("lg_throttle", 50_000))
    });
    let place = findings(&loading)[0].place(&Labels::of(&loading));
    assert_eq!(
        place,
        format!("sums (blame.cu:{})", marked("sums: the load"))
    );
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn a_local_array_is_no_spill() {
    let profile = sampled("indexes", |at| {
        (at.kind == LocalLoad).then_some(("lg_throttle", 0))
    });
    let spills = &json(&profile)["kernels"][0]["character"]["spills"];
    assert!(spills["array_instructions"].as_u64() > Some(0), "{spills}");
}

fn named<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut kernels = report["kernels"].as_array().unwrap().iter();
    kernels.find(|kernel| kernel["name"] == name).unwrap()
}

#[test]
fn the_line_on_top_is_the_one_that_a_recorded_kernel_was_written_to_blame() {
    for recording in ["lines", "cupti-12.9"] {
        let report = json(&recorded(recording).load());
        for (name, line, estimated, explanation) in [
            (
                "bank_conflict",
                40,
                true,
                Some("lines 35, 36 queue behind the shared-memory loads on line 40"),
            ),
            (
                "gather",
                29,
                false,
                Some("line 31 waits for the global load on line 29"),
            ),
            (
                "lopsided",
                47,
                false,
                Some("line 48 waits for the barrier on line 47"),
            ),
            ("math_bound", 19, true, None),
        ] {
            let top = &named(&report, name)["hot_lines"][0];
            assert_eq!(
                json!([
                    top["line"],
                    top["estimated"],
                    top["explanation"],
                    top["indistinct_from"]
                ]),
                json!([line, estimated, explanation, []])
            );
            assert!(top["share"]["value"].as_f64() > Some(0.75), "{top}");
        }
    }
}
