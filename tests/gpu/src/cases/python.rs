//! Python's GPU frameworks, in whichever `python3` is on the path.

use anyhow::{Context, Result, ensure};

use crate::checks;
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
    /// 15 steps, the warm-up's among them, of 8 layers.
    const FORWARD_FLOPS: u64 = 15 * 8 * 2 * 8192 * 2048 * 2048;
    require_pytorch(rig)?;
    let script = rig.source("train.py");
    rig.check(
        &["--pytorch", "--", "python3", &script, "gpu-bound", "10"],
        |report| {
            let row = |name: &str| {
                let found = report.operators.iter().find(|row| row.name == name);
                found.with_context(|| format!("no launch is in a range of {name}"))
            };
            let (forward, backward) = (row("aten::addmm")?, row("aten::mm")?);
            ensure!(
                forward.flops == Some(FORWARD_FLOPS) && backward.flops == Some(2 * FORWARD_FLOPS),
                "the FLOPs are not those of the shapes: {forward:?}, {backward:?}"
            );
            ensure!(
                forward.backward_ns == Some(0) && backward.backward_ns > Some(0),
                "the passes are not told apart: {forward:?}, {backward:?}"
            );
            ensure!(forward.speed.is_some(), "aten::addmm has no speed");
            Ok(())
        },
    )
}

pub fn pool_snapshot(rig: &Rig) -> Result<()> {
    const SCRIPT: &str = "import torch\nkept = torch.ones(9, device='cuda')\n\
        try: torch.empty(1 << 45, device='cuda')\nexcept torch.cuda.OutOfMemoryError: pass";
    require_pytorch(rig)?;
    rig.check(&["--pytorch", "--", "python3", "-c", SCRIPT], |report| {
        let is_saved = report.notes.iter().any(|note| note.code == "pool_snapshot");
        ensure!(is_saved, "no note names the snapshot: {:?}", report.notes);
        Ok(())
    })
}
