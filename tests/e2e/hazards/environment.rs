//! Programs that drop the variables by which gpuprof gets in.

use super::unharmed;
use crate::harness::{Run, Sandbox};

#[test]
fn a_cleared_environment_is_named_as_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.compile("hazards/cleared.c", &[]);
    sandbox.compile("launches.c", &[]);
    let emptied = r#"env -i LD_LIBRARY_PATH="$LD_LIBRARY_PATH" ./launches 1 1"#;
    for (script, program, has_work) in [
        ("exec ./cleared", "cleared", false),
        ("./cleared; true", "cleared", false),
        (&format!("exec {emptied}"), "launches", false),
        (&format!("{emptied}; ./launches 1 1"), "launches", true),
    ] {
        let (_, report) = unharmed(&sandbox, &[], &[], &["sh", "-c", script]);
        assert!(report.note("environment_cleared").contains(program));
        assert!(!report.has_note("no_cuda"), "{script}");
        assert_eq!(report.rows("kernels").len(), usize::from(has_work));
    }
    let preloaded = sandbox.preloaded("./cleared").succeeds();
    assert!(preloaded.stderr.contains("environment"));
}

#[test]
fn a_helper_that_cannot_use_cuda_may_have_any_environment() {
    let sandbox = Sandbox::new();
    sandbox.compile("launches.c", &[]);
    let script = "env -i /bin/true; ./launches 1 1";
    let (_, report) = unharmed(&sandbox, &[], &[], &["sh", "-c", script]);
    assert!(!report.has_note("environment_cleared"));
}
