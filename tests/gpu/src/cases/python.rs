//! Python's GPU frameworks, in whichever `python3` is on the path.

use anyhow::{Result, ensure};

use crate::checks;
use crate::report::Range;
use crate::rig::Rig;

fn framework(
    rig: &Rig,
    name: &str,
    is_there: &str,
    why: &'static str,
    line_kind: &str,
) -> Result<()> {
    rig.require(&["python3", "-c", is_there], why)?;
    rig.check(
        &["--", "python3", &rig.source("frameworks.py"), name],
        |report| checks::longest_kernel_has_lines_and_caller(report, line_kind, "frameworks.py"),
    )
}

pub fn cupy(rig: &Rig) -> Result<()> {
    framework(rig, "cupy", "import cupy", "needs CuPy", "source")
}

pub fn numba(rig: &Rig) -> Result<()> {
    framework(rig, "numba", "import numba_cuda", "needs numba-cuda", "ptx")
}

pub fn jax(rig: &Rig) -> Result<()> {
    framework(
        rig,
        "jax",
        "import jax; jax.devices('gpu')",
        "needs JAX with CUDA",
        "ptx",
    )
}

pub fn require_pytorch(rig: &Rig) -> Result<()> {
    rig.require(
        &[
            "python3",
            "-c",
            "import torch; assert torch.cuda.is_available()",
        ],
        "needs PyTorch with CUDA",
    )
}

pub fn train(rig: &Rig) -> Result<()> {
    require_pytorch(rig)?;
    rig.check(
        &["--", "python3", &rig.source("train.py"), "gpu-bound"],
        |report| {
            checks::training_has_stalls(report)?;
            checks::training_lines(report)
        },
    )
}

pub fn train_operators(rig: &Rig) -> Result<()> {
    require_pytorch(rig)?;
    rig.check(
        &[
            "--",
            "python3",
            &rig.source("train.py"),
            "gpu-bound",
            "10",
            "--operators",
        ],
        |report| {
            let is_linear =
                |range: &Range| range.name.starts_with("aten::linear") && range.launches > 0;
            ensure!(
                report.ranges.iter().any(is_linear),
                "no launch is in a range of aten::linear"
            );
            Ok(())
        },
    )
}
