//! What a format cannot hold is named, if the profile has it.

use gpuprof_report::synthetic::Recording;

use super::export;
use crate::harness::{Run, Sandbox};

fn left_out(sandbox: &Sandbox, format: &str) -> String {
    let said = export(sandbox, format).succeeds().stderr;
    let line = said.lines().find_map(|it| it.split_once("leaves out: "));
    line.map_or("", |(_, things)| things).into()
}

#[test]
#[ignore = "needs libotf2: run tests/run-heavy"]
fn each_format_names_what_it_lacks_and_nothing_that_it_holds() {
    let sandbox = Sandbox::new();
    sandbox.profile("memory.c", &["--", "leak"]);
    let things = [
        "single launches",
        "device lines",
        "memory by call site",
        "stall reasons",
        "memory over time",
    ];
    for (format, lacks) in [
        ("perfetto", [false, true, true, true, false]),
        ("otf2", [false, true, true, true, false]),
        ("pprof", [true, false, false, true, true]),
        ("folded", [true, false, true, true, true]),
        ("parquet", [false, false, false, false, true]),
    ] {
        let said = left_out(&sandbox, format);
        assert_eq!(
            things.map(|it| said.contains(it)),
            lacks,
            "{format}: {said}"
        );
    }
}

#[test]
fn what_the_profile_never_had_is_not_named() {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    let (site, kernel) = (run.launch_site(&["main"]), run.kernel("work"));
    run.launch(site, kernel, 1_000, 500);
    run.end(2_000).write(&sandbox.path("profile"));
    assert_eq!(
        left_out(&sandbox, "pprof"),
        "single launches and driver calls (see --format perfetto); findings and the causes of idle time (see --format parquet)."
    );
}
