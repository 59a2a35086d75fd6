//! PyCUDA runs nvcc itself, and keys its cache by nvcc's options.

use gpuprof_process::environment;

const FLAGS: &str = "PYCUDA_DEFAULT_NVCC_FLAGS";
const GIVE_LINES: [&str; 4] = ["-lineinfo", "--generate-line-info", "-G", "--device-debug"];

/// Reaches each module for which the program gives no options of its own.
pub fn ask_for_line_info() {
    if let Ok(flags) = std::env::var_os(FLAGS).unwrap_or_default().into_string()
        && !flags
            .split_whitespace()
            .any(|flag| GIVE_LINES.contains(&flag))
    {
        environment::set(FLAGS, format!("{flags} -lineinfo").trim_start());
    }
}
