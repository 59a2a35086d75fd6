//! Text that looks like a format's syntax, and profiles with nothing in them.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use gpuprof_record::ThreadState;
use gpuprof_report::synthetic::Recording;
use serde_json::json;

use super::{assert_all_agree, export, folded, otf2, parquet, perfetto, pprof, text};
use crate::harness::{Run, Sandbox};
use crate::nvtx::header_flag;

const BYTES: &[u8] = b"=\xff\n\"';\x1b[31m</script>";
/// How those start: as they are, in the formats that get printed, and in folded stacks.
const EXACT: &str = "=\u{fffd}\n\"';\x1b[31m";
const PRINTED: &str = "=\u{fffd}\\n\"';\\u{1b}[31m";
const FOLDED: &str = "=\u{fffd}\\n\"'；\\u{1b}[31m";

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn names_paths_and_source_stay_text() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("</script>'; =a.cu");
    fs::create_dir(sandbox.path("<")).unwrap();
    fs::write(&path, b"=1+1; \"</script>\" '\xff'\n").unwrap();
    let program = sandbox.compile("exports/hostile.c", &[&header_flag()]);
    sandbox
        .record(&[&program])
        .arg(&path)
        .arg(OsStr::from_bytes(BYTES))
        .succeeds();
    let report = assert_all_agree(&sandbox, &[]);
    // A name with invalid bytes ends in a hash of them.
    let whole = text(&report.rows("ranges")[0]["name"]);
    assert!(whole.starts_with(&format!("{EXACT}</script>")));
    let [printed, folded] = [PRINTED, FOLDED].map(|start| whole.replace(EXACT, start));

    let slices = perfetto::read(&sandbox).slices;
    let launch = slices
        .iter()
        .find(|slice| slice.name == "cuLaunchKernel")
        .unwrap();
    assert_eq!(launch.within, [whole]);
    assert_eq!(launch.arguments["from"], "main (=host\";\n\u{fffd}.c:7)");
    assert!(launch.track.contains("=\u{fffd}\n\"';\x1b"), "{launch:?}");
    assert!(slices.iter().any(|slice| slice.is_on_gpu()
        && slice.name == whole
        && slice.arguments["symbol"] == whole));

    let slices = otf2::read(&sandbox).slices;
    assert_eq!(
        slices.iter().filter(|slice| slice.name == printed).count(),
        2
    );

    let rows = pprof::top(&sandbox, &[pprof::TIME, "-lines"]);
    for (end, ns) in [
        (&*printed, 2_000_000),
        ("</script>'; =a.cu:1", 3_000_000),
        ("=host\";\\n\u{fffd}.c:7", 5_000_000),
    ] {
        assert!(
            rows.iter().any(|row| row.0.ends_with(end) && row.2 == ns),
            "{end}: {rows:#?}"
        );
    }

    let widths = folded::read(&sandbox);
    for (name, ns) in [
        (&*folded, 2_000_000),
        ("script>'； =a.cu:1", 3_000_000),
        ("main (=host\"；\\n\u{fffd}.c:7)", 5_000_000),
    ] {
        assert_eq!(widths.get(name), Some(&ns), "{name}: {widths:#?}");
    }

    let [launch, line] = parquet::query(
        &sandbox,
        [
            "SELECT kernel, nvtx_range FROM 'launches.parquet' WHERE grid_x = 2000",
            "SELECT file, source FROM 'line_samples.parquet' WHERE kernel = 'placed'",
        ],
    );
    assert_eq!(json!(launch), json!([[whole, whole]]));
    assert_eq!(
        json!(line),
        json!([[path, "=1+1; \"</script>\" '\u{fffd}'"]])
    );
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn names_that_are_long_or_differ_only_in_invalid_bytes_stay_apart() {
    let sandbox = Sandbox::new();
    sandbox.profile("hazards/names.c", &[]);
    assert_eq!(assert_all_agree(&sandbox, &[]).rows("kernels").len(), 6);
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn hosts_commands_and_functions_stay_text() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    let name = "=\0\n\"';\x1b";
    (run.process.host, run.process.command) = (name.into(), vec![name.into()]);
    let (site, kernel) = (run.launch_site(&[name]), run.kernel("work"));
    run.launch(site, kernel, 1_000, 500);
    run.host_samples(ThreadState::Running, &[name], 2_000..3_000, 1_000);
    run.end(10_000).write(&sandbox.path("profile"));
    assert_all_agree(&sandbox, &[]);
    assert_eq!(
        perfetto::read(&sandbox).processes,
        [format!("pid 1: {name} on {name}")]
    );
    assert_eq!(otf2::read(&sandbox).samples[0].1, ["=\\u{0}\\n\"';\\u{1b}"]);
    assert_eq!(folded::read(&sandbox)["=\\u{0}\\n\"'；\\u{1b}"], 500);
}

#[test]
fn no_name_becomes_a_comment_or_a_weight_of_folded_stacks() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    for (caller, kernel, ns) in [
        ("# note", "step 12", 1),
        ("main", "half 0.5", 20),
        ("main", " ", 300),
        ("main", "line\n", 4_000),
    ] {
        let (site, kernel) = (run.launch_site(&[caller]), run.kernel(kernel));
        run.launch(site, kernel, ns * 10, ns);
    }
    run.end(50_000).write(&sandbox.path("profile"));
    export(&sandbox, "folded").succeeds();
    let expected = [
        ("all", 4_321),
        ("line\\n", 4_000),
        ("＃ note", 1),
        ("step\u{a0}12", 1),
        ("main", 4_320),
        ("half\u{a0}0.5", 20),
        ("[unnamed]", 300),
    ];
    assert_eq!(
        folded::read(&sandbox),
        expected.map(|(name, ns)| (name.into(), ns)).into()
    );
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn an_empty_profile_says_why_in_each_format() {
    let sandbox = Sandbox::new();
    sandbox.record(&["--no-host", "--", "true"]).succeeds();
    let report = sandbox.report(&[]);
    let why = text(&report.rows("notes")[0]["message"]);
    for format in ["perfetto", "pprof", "parquet"] {
        assert!(export(&sandbox, format).succeeds().stderr.contains(why));
    }
    perfetto::assert_agrees(&sandbox, &report);
    parquet::assert_agrees(&sandbox, &report);
    assert!(pprof::pprof(&sandbox, &["-comments"]).contains(why));

    // Their readers refuse an empty file.
    for format in ["folded", "otf2"] {
        let ran = export(&sandbox, format).run();
        assert!(
            ran.status.code() == Some(2)
                && ran.stderr.contains(why)
                && ran.stderr.contains("the profile has no"),
            "{ran:?}"
        );
        assert!(!sandbox.path(format).exists());
    }
}
