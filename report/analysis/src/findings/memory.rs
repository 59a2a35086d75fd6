//! Why a kernel waits for global, shared or local memory, and what its author can do about it.

use gpuprof_model::residency::{Limit, volume};
use gpuprof_model::{InstructionKind::*, Sort, Variant};
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{bytes, percent};

use super::diagnosis::{Case, Diagnosis};

const WARP_THREADS: f64 = 32.0;
const WIDEST_BYTES: u32 = 16;
const MOST_REGISTERS: u32 = 255;
/// With fewer, the rate of accesses is too uncertain to quote.
const LEAST_ISSUE_SAMPLES: f64 = 25.0;
/// Of the peak. Real kernels seldom pass 90%.
const FULL_BUS: f64 = 0.6;
const IDLE_BUS: f64 = 0.25;
/// Several times the latency of memory that is not busy.
const QUEUEING_CYCLES: f64 = 3000.0;

fn is_global(sort: &Sort) -> bool {
    matches!(
        sort.kind,
        GlobalLoad | GlobalStore | GenericLoad | GenericStore | AsyncCopy
    )
}

/// The most that the threads can be asking for, as a part of the memory's peak bandwidth: it takes every
/// lane to be active and every SM to be as full as the launch allows. Caches may serve some of it.
fn demand(case: &Case) -> Option<f64> {
    let (code, residency) = (case.kernel.code.as_ref()?, case.residency()?);
    let accesses = code
        .mix
        .iter()
        .filter(|(sort, issued)| is_global(sort) && issued.samples > 0.0);
    // A bulk copy's size is not in its opcode.
    let thread_bytes: Option<f64> = accesses
        .map(|(sort, issued)| Some(f64::from(sort.bytes?) * issued.samples))
        .sum();
    let per_cycle = thread_bytes? * WARP_THREADS * residency.launched_warps() as f64
        / case.kernel.samples().count as f64;
    let sms = residency.sms.min(residency.grid_blocks) as f64;
    let part = per_cycle * sms * f64::from(case.device.clock_khz)
        / case.device.memory_bandwidth_kb_per_s as f64;
    (part.is_normal() && case.issued(|_| true) >= LEAST_ISSUE_SAMPLES).then_some(part)
}

pub fn global(case: &Case) -> Diagnosis {
    let (kind, width) = case
        .blamed
        .main(|sort| (sort.kind, sort.bytes))
        .unwrap_or((GlobalLoad, None));
    let what = match (kind, width) {
        (Texture, _) => "for textures".into(),
        (AsyncCopy, _) => "for async copies".into(),
        (_, Some(width)) => format!("for {width}-byte global loads"),
        (_, None) => "for global loads".into(),
    };
    let demand = demand(case).filter(|_| kind != Texture);
    let detail = demand.map(|part| match part {
        0.9.. => "Its threads ask for about all of the memory's bandwidth.".into(),
        _ => format!(
            "Its threads ask for {} of the memory's bandwidth at most.",
            percent(part)
        ),
    });
    let loads = case.issued(|sort| matches!(sort.kind, GlobalLoad | GenericLoad));
    let is_queueing = case.blamed.total().count as f64 > loads * QUEUEING_CYCLES;
    let advice = match (kind, demand, width) {
        (_, Some(FULL_BUS..), _) => {
            "Only fewer bytes will help: use narrower types, reuse what is loaded, or fuse it with the next kernel."
        }
        (Texture, ..) => {
            "Have neighbouring threads fetch neighbouring texels, and fetch well before the use."
        }
        (AsyncCopy, ..) => {
            "Add a stage to the pipeline, so that copies start further ahead of their use."
        }
        (_, Some(..IDLE_BUS), _) if is_queueing => {
            "Waits this long for so few bytes suggest scattered addresses: have neighbouring threads read neighbouring ones."
        }
        (.., Some(WIDEST_BYTES..)) => {
            "The loads are wide already: start several before using any, and keep a warp's addresses together."
        }
        (_, Some(_), _) => {
            "Too few bytes are in flight: load 16 a thread or several elements at once, from neighbouring addresses."
        }
        (_, None, _) => Rule::MemoryLatency.advice(),
    };
    Diagnosis::new(what, detail, advice)
}

/// For a kernel whose code is not known.
pub fn unexplained(_: &Case) -> Diagnosis {
    Diagnosis::new(
        "for global or local memory",
        None,
        Rule::MemoryLatency.advice(),
    )
}

pub fn shared(case: &Case) -> Diagnosis {
    let is_narrow = case
        .blamed
        .main(|sort| sort.bytes)
        .flatten()
        .is_some_and(|width| width < WIDEST_BYTES);
    let is_queued = case.blamed.queued.cycles > case.blamed.awaited.cycles;
    let (detail, advice) = match case.kernel.code.as_ref().and_then(|code| code.slowdown) {
        Some(slowdown) => (
            Some(format!(
                "Bank conflicts slow those accesses {:.1}-fold or more.",
                (slowdown * 10.0).floor() / 10.0
            )),
            "Pad each row, or swizzle the index.",
        ),
        None if is_queued => (
            Some("The number of accesses explains that, with no sign of bank conflicts.".into()),
            match is_narrow {
                true => {
                    "Make fewer: have each thread work out several results from values in registers, and move 16 bytes at a time."
                }
                false => {
                    "Make fewer: have each thread work out several results from values in registers."
                }
            },
        ),
        None => (
            None,
            "Load several values before using any. If a warp reads down a column, pad the rows against bank conflicts.",
        ),
    };
    Diagnosis::new("for shared memory", detail, advice)
}

pub fn local(case: &Case) -> Diagnosis {
    let Some(config) = case.kernel.config() else {
        return Diagnosis::new("for local memory", None, Rule::RegisterSpills.advice());
    };
    let mut detail = format!("A thread has {} registers", config.registers);
    if config.local_bytes_per_thread > 0 {
        detail += &format!(
            " and {} of local memory",
            bytes(config.local_bytes_per_thread.into())
        );
    }
    let fills_sm =
        (case.residency()).is_some_and(|one| (one.blocks, one.limit) == (1, Limit::Registers));
    let (what, advice): (_, String) = match case.blamed.main(|sort| sort.variant) {
        Some(Some(Variant::FixedSlot)) => (
            "for spilled registers",
            if config.registers >= MOST_REGISTERS {
                "That is all that a thread can have: use smaller tiles, unroll less, or split the kernel.".into()
            } else if fills_sm {
                let threads = volume(config.block);
                format!(
                    "A block of {threads} threads leaves few more: use smaller blocks, or keep fewer values live."
                )
            } else {
                "Relax __launch_bounds__ or -maxrregcount, or keep fewer values live.".into()
            },
        ),
        _ => (
            "for a local array that is indexed at run time",
            "Index it by constants, unrolling its loops, or keep it in shared memory.".into(),
        ),
    };
    Diagnosis::new(what, Some(detail + "."), advice)
}
