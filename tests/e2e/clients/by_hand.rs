//! The main job, with all defaults, on a program of the kind of NVIDIA's matrixMulDynlinkJIT.

use crate::harness::{GPUPROF, Run, Sandbox};
use crate::host::line_of;

const SOURCE: &str = "clients/by_hand.c";

#[test]
fn old_ptx_and_one_short_launch_give_the_kernel_its_lines_and_main() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(SOURCE, &["-no-pie"]);
    let ran = sandbox.standin(GPUPROF).arg(program).run();
    assert_eq!(
        (ran.status.code(), &*ran.stdout),
        (Some(1), "wrong product\n")
    );
    let launch = line_of(SOURCE, "// launch");
    for shown in ["blend_kernel.cu:42", "main", &format!("by_hand.c:{launch}")] {
        assert!(ran.stderr.contains(shown), "no {shown} in:\n{}", ran.stderr);
    }
    let report = sandbox.report(&[]);
    assert_eq!(report.launches("blend"), 1);
    assert!(report.samples("blend") >= 100);
    assert_eq!(report.kernel("blend")["lines"][0]["line"], 42);
}
