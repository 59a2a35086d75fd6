//! What the report tells the users of each compiler.

use super::*;

#[test]
fn a_kernel_without_source_lines_gets_its_own_compilers_cure() {
    let numba = "_ZN8__main__4axpyB2v1B6cw51cXEPf";
    for (symbol, info, note, cure) in [
        (numba, "--jit-info=lines", "numba_lines", "lineinfo=True"),
        (numba, "--jit-info=off", "no_lines", "lineinfo=True"),
        (
            "loop_add_fusion",
            "--jit-info=off",
            "no_lines",
            "JAX_ENABLE_COMPILATION_CACHE",
        ),
    ] {
        let sandbox = Sandbox::new();
        let ptx = format!(".version 8.0\n.visible .entry {symbol}()\n{{\nret;\n}}");
        std::fs::write(sandbox.path("bare.ptx"), ptx).unwrap();
        let report = sandbox.profile(
            "compilers/load.c",
            &[info, "--", "file", "bare.ptx", symbol],
        );
        assert!(report.note(note).contains(cure));
        let text = sandbox.gpuprof(&["report"]).succeeds().stdout;
        assert!(text.contains(cure) && !text.contains("-lineinfo"), "{text}");
    }
}
