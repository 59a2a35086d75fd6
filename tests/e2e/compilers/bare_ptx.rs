//! PTX without line info, through `cuModuleLoadData`.

use super::*;

const PTX: &str = ".version 8.0\n.visible .entry work()\n{\nld.global.f32 %f1, [%rd1];\nret;\n}";

#[test]
fn bare_ptx_gets_its_own_line_numbers_unless_that_is_turned_off() {
    let report = Sandbox::new().profile("compilers/bare.c", &["--", PTX]);
    let kernel = report.kernel("work");
    assert_eq!(kernel["line_kind"], "ptx");
    assert_eq!(kernel["lines"][0]["line"], 4);
    assert_eq!(kernel["lines"][0]["text"], "ld.global.f32 %f1, [%rd1];");
    let off = Sandbox::new().profile("compilers/bare.c", &["--jit-info=off", "--", PTX]);
    assert_eq!(off.kernel("work")["line_kind"], "none");
}

#[test]
fn bad_ptx_fails_with_its_own_error() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("compilers/bare.c", &[]);
    let ran = sandbox
        .record(&[&program, ".version 8.0\nSTANDIN_INVALID_PTX"])
        .run();
    assert_eq!(ran.status.code(), Some(218));
    assert!(!sandbox.report(&[]).has_note("jit_refused"));
}

#[test]
#[ignore = "needs ptxas: run tests/run-heavy"]
fn the_real_assembler_gives_lines_and_the_same_machine_code() {
    let sandbox = Sandbox::new();
    let appendix = include_str!("../../../forcing/src/driver/bare_ptx_appendix.ptx");
    for arch in ["-arch=sm_75", "-arch=sm_90", "-arch=sm_120"] {
        let [plain, ours] = ["", &appendix.replace("FILE", "1")].map(|end| {
            std::fs::write(sandbox.path("in.ptx"), bare_ptx() + end).unwrap();
            let ran = sandbox
                .command("ptxas")
                .args([arch, "in.ptx", "-o", "out.cubin"])
                .succeeds();
            assert_eq!(ran.stderr, "");
            Cubin(std::fs::read(sandbox.path("out.cubin")).unwrap())
        });
        ours.assert_is_with_lines(&plain);
    }
}
