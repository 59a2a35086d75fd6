//! Source files that are gone, changed, elsewhere, or not the reader's to see.

use std::fs;

use crate::harness::{Report, Run, Sandbox};

const SOURCE: &str = "\u{feff}// first\r\nsum += hot[i];\r\n";

fn hot_text(report: &Report) -> Option<&str> {
    report.kernel("work")["lines"][0]["text"]
        .as_str()
        .map(str::trim)
}

fn with_source() -> (Sandbox, String, String) {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("kernel.cu"), SOURCE).unwrap();
    let program = sandbox.compile("hazards/source_path.c", &[]);
    let path = sandbox.path("kernel.cu").display().to_string();
    (sandbox, program, path)
}

#[test]
fn saved_text_outlives_the_file() {
    let (sandbox, program, path) = with_source();
    sandbox.record(&[&program, &path]).succeeds();
    fs::remove_file(path).unwrap();
    sandbox
        .command("cp")
        .args(["-r", "profile", "copy"])
        .succeeds();
    assert_eq!(hot_text(&sandbox.report(&["copy"])), Some("sum += hot[i];"));
}

#[test]
fn text_edited_since_the_run_is_flagged() {
    let (sandbox, program, path) = with_source();
    sandbox.preloaded(&program).arg(&path).succeeds();
    // File times move in ticks of up to 10 ms, and the run's last write must be in an earlier one.
    std::thread::sleep(std::time::Duration::from_millis(30));
    fs::write(path, "// first\nedited();\n").unwrap();
    assert!(sandbox.report(&[]).has_note("source_stale"));
}

#[test]
fn a_windows_path_shows_ptx_until_it_is_remapped() {
    let (sandbox, program, _) = with_source();
    sandbox.record(&[&program, "C:/Build/kernel.cu"]).succeeds();
    assert!(
        sandbox
            .report(&[])
            .note("source_missing")
            .contains("--source-map")
    );
    assert!(
        sandbox
            .gpuprof(&["report"])
            .succeeds()
            .stdout
            .contains("ret;")
    );
    assert_eq!(
        hot_text(&sandbox.report(&["--source-map", r"c:\build=."])),
        Some("sum += hot[i];")
    );
}

#[test]
fn a_strangers_profile_reads_nothing_outside_it() {
    let (sandbox, program, path) = with_source();
    sandbox
        .preloaded(&program)
        .arg(&path)
        .env("GPUPROF_OUTPUT", "profile")
        .succeeds();
    sandbox
        .command("cp")
        .args(["-r", "profile", "strangers"])
        .succeeds();
    assert!(
        !sandbox
            .report(&["strangers"])
            .0
            .to_string()
            .contains("hot[i]")
    );
    assert_eq!(
        hot_text(&sandbox.report(&["profile"])),
        Some("sum += hot[i];")
    );
}

#[test]
fn source_can_be_left_out() {
    let (sandbox, program, path) = with_source();
    sandbox.record(&["--no-source", &program, &path]).succeeds();
    assert_eq!(
        sandbox
            .command("grep")
            .args(["-r", "sum += hot", "profile"])
            .run()
            .status
            .code(),
        Some(1)
    );
}
