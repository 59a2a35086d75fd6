//! Source files as people name and save them, through the real nvcc.

use crate::harness::{Run, Sandbox};

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn each_line_has_its_file_and_text_in_any_script_and_with_any_line_ends() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("données")).unwrap();
    let statement = "x[threadIdx.x] = halve(x[7]) + 1; // 核";
    let kernel = format!(
        "\u{feff}// one\r// two\x0c\r\r\n#include \"ядро.h\"\nextern \"C\" __global__ void work(float *x) {{\r{statement}\r}}\r"
    );
    let helper = "__device__ float halve(float x) { return __sinf(x) / 2; }";
    std::fs::write(sandbox.path("données/größe 核.cu"), kernel).unwrap();
    std::fs::write(sandbox.path("données/ядро.h"), format!("\r\n{helper}\r\n")).unwrap();
    let options = ["-arch=sm_90", "-lineinfo", "-cubin", "-o", "k.cubin"];
    let mut nvcc = sandbox.command("nvcc");
    nvcc.args(options).arg("données/größe 核.cu").succeeds();

    let report = sandbox.profile("compilers/load.c", &["--", "data", "k.cubin"]);
    let lines = report.kernel("work")["lines"].as_array().unwrap();
    for (file, line, text) in [
        ("/données/größe 核.cu", 6, statement),
        ("/données/ядро.h", 2, helper),
    ] {
        let is_it = |row: &serde_json::Value| {
            row["file"].as_str().unwrap().ends_with(file)
                && row["line"] == line
                && row["text"] == text
        };
        assert!(lines.iter().any(is_it), "{file}: {lines:#?}");
    }
}
