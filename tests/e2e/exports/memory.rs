//! Memory as tracks, and as a heap profile.

use super::{export, folded, otf2, parquet, perfetto, pprof};
use crate::harness::{GPUPROF, Run, Sandbox};
use crate::memory::MIB;

fn leak(formats: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.profile("memory.c", &["--", "leak"]);
    for format in formats {
        export(&sandbox, format).succeeds();
    }
    sandbox
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn every_format_has_the_leak() {
    let sandbox = leak(&["perfetto", "otf2", "pprof", "parquet"]);
    let mut on_gpu = vec![0, 100];
    on_gpu.extend((101..=150).flat_map(|held| [held, held + 8, held]));
    on_gpu.push(50);
    let (trace, archive) = (perfetto::read(&sandbox), otf2::read(&sandbox));
    for (track, expected) in [
        ("GPU 0 memory", on_gpu),
        ("pinned host memory", vec![0, 16]),
    ] {
        let points = trace.counters.iter().filter(|it| it["track"] == track);
        let in_perfetto = points.map(|point| point["value"].as_f64().unwrap());
        let in_otf2 = archive.metrics[track].iter().map(|point| point.1);
        for bytes in [Vec::from_iter(in_perfetto), Vec::from_iter(in_otf2)] {
            let mib = bytes.iter().map(|it| (it / MIB as f64).round() as u64);
            assert_eq!(Vec::from_iter(mib), expected, "{track}");
        }
    }

    for (index, function, expected) in [
        ("inuse_space", "keep_history", 50 * MIB),
        ("inuse_objects", "keep_history", 50),
        ("peak_space", "load_weights", 100 * MIB),
        ("alloc_space", "make_scratch", 400 * MIB),
        ("pinned_inuse_space", "leak", 16 * MIB),
    ] {
        let options = [&format!("-sample_index={index}"), "-unit=B"];
        let first = pprof::top(&sandbox, &options).remove(0);
        assert_eq!((&*first.0, first.1), (function, expected), "{index}");
    }

    let [live] = parquet::query(
        &sandbox,
        [
            "SELECT function, live_bytes FROM 'memory_sites.parquet' JOIN 'stacks.parquet' USING (stack_id) WHERE depth = 0 AND live_bytes > 0",
        ],
    );
    assert_eq!(
        serde_json::json!(live),
        serde_json::json!([["keep_history", 50 * MIB]])
    );
}

#[test]
#[ignore = "needs Go: run tests/run-heavy"]
fn heap_profiles_can_be_compared_whatever_else_was_measured() {
    let sandbox = leak(&[]);
    let words = ["export", "-f", "pprof", "--weight", "memory", "-o"];
    sandbox.gpuprof(&words).arg("pprof").succeeds();
    let before = [
        "record",
        "-o",
        "before",
        "--no-host",
        "./memory",
        "uncounted",
    ];
    sandbox.standin(GPUPROF).args(before).succeeds();
    sandbox.gpuprof(&words).args(["base", "before"]).succeeds();
    let shown = pprof::pprof(&sandbox, &["-top", "-unit=B", "-diff_base=base"]);
    let gained = format!("{}B", 49 * MIB);
    let is_it = |row: &str| row.trim().starts_with(&gained) && row.ends_with("keep_history");
    assert!(shown.lines().any(is_it), "{shown}");
}

#[test]
fn live_bytes_can_be_the_weight_of_folded_stacks() {
    let sandbox = leak(&[]);
    let ran = sandbox
        .gpuprof(&["export", "--weight", "memory"])
        .succeeds();
    let widths = folded::widths(&ran.stdout);
    let leaked = widths.iter().find(|it| it.0.starts_with("keep_history"));
    assert_eq!([widths["all"], *leaked.unwrap().1], [50 * MIB; 2]);
}
