//! The HTML report. This module makes pages, and `tests/page` drives them in browsers.

mod ended;
mod imported;
mod loops;
mod recorded;
mod written;

use std::process::Command;

use crate::harness::{Run, Sandbox, in_tests};

#[test]
#[ignore = "needs Chromium, Firefox, Node, Python and nvdisasm: run tests/run-heavy"]
fn pages_work_in_chromium_and_firefox() {
    let sandbox = Sandbox::new();
    let recordings = recorded::make(&sandbox).join(" ");
    written::make(&sandbox);
    ended::make(&sandbox);
    loops::make(&sandbox);
    imported::make(&sandbox);
    for browser in ["chromium", "firefox"] {
        // Each step in the browser has a time limit of its own.
        let mut node = Command::new("node");
        node.arg("--test-reporter=spec")
            .arg(in_tests("page/all.js"))
            .env("BROWSER", browser)
            .env("PAGES", sandbox.path(""))
            .env("RECORDINGS", &recordings)
            .env("HOSTILE", recorded::HOSTILE);
        let ran = node.output().unwrap();
        assert!(
            ran.status.success(),
            "in {browser}:\n{}{}",
            String::from_utf8_lossy(&ran.stdout),
            String::from_utf8_lossy(&ran.stderr)
        );
    }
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
