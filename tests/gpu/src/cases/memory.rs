//! Device memory by call site.

use anyhow::{Context, Result, ensure};

use crate::report::{MemorySite, passes_through};
use crate::rig::Rig;

const MIB: u64 = 1 << 20;

fn live(sites: &[MemorySite], function: &str, kind: &str) -> u64 {
    let is_own = |site: &&MemorySite| site.kind == kind && passes_through(&site.stack, function);
    sites.iter().filter(is_own).map(|it| it.live_bytes).sum()
}

/// It shows that the real driver's callbacks have the parameters that gpuprof reads.
pub fn leak(rig: &Rig) -> Result<()> {
    rig.record("profile", &["--", "known", "leak"])?;
    let memory = rig.report("profile")?.memory;
    let memory = memory.context("the report has no memory")?;
    for (sites, function, kind, mib) in [
        (&memory.sites, "keep_history", "plain", 50),
        (&memory.sites, "keep_each_kind", "pitched", 2),
        (&memory.sites, "keep_each_kind", "managed", 2),
        (&memory.sites, "keep_each_kind", "stream-ordered", 2),
        (&memory.sites, "keep_each_kind", "virtual", 2),
        (&memory.pinned_host.sites, "keep_each_kind", "pinned", 2),
    ] {
        let bytes = live(sites, function, kind);
        ensure!(
            bytes == mib * MIB,
            "{function} holds {bytes} {kind} bytes, not {mib} MiB"
        );
    }
    let failure = memory.failures.first().context("no allocation failed")?;
    ensure!(
        failure.bytes == 1 << 40 && passes_through(&failure.stack, "ask_too_much"),
        "the failure is not that of ask_too_much: {failure:?}"
    );
    Ok(())
}
