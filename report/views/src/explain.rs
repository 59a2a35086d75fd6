//! What a stall reason means, and what helps.

use gpuprof_terms::format::{name_list, shortened};
use gpuprof_terms::stalls::{REASONS, Reason};

use super::document::{Block, Document, Kind, Table};

/// The name, the meaning and what to try.
const EXPLANATIONS: &[(&str, &str, &str)] = &[
    (
        "barrier",
        "The warp has reached a __syncthreads() and waits for the rest of its block. The samples fall on the instruction after the barrier; the report moves them back to it.",
        "Spread the work before the barrier evenly over the warps, use smaller blocks, or use __syncwarp() where only one warp shares the data. Kernels with producer and consumer warps wait here by design.",
    ),
    (
        "branch_resolving",
        "The warp waits for the target of a branch to be worked out.",
        "Unroll short loops, inline small functions, and replace short branches by selects.",
    ),
    (
        "dispatch_stall",
        "The instruction was picked, but the dispatcher held it back over a conflict, such as for register ports.",
        "Little in the source bears on this. Look at the larger reasons first.",
    ),
    (
        "drain",
        "The warp has exited and waits for its stores to finish before it frees its place.",
        "Have neighbouring threads store to neighbouring addresses, and give each thread more work. Some of this is normal in a short kernel that ends with a store.",
    ),
    (
        "gmma",
        "The warp waits for an asynchronous tensor-core multiply of its warp group.",
        "In a matrix product this is the useful work. Overlap it with the loads of the next tile.",
    ),
    (
        "imc_miss",
        "The warp waits for a constant that missed the cache. Kernel parameters are constants, so this is common at a kernel's start.",
        "Have a warp's threads read the same constant, keep constant tables small, and give very short kernels more work.",
    ),
    (
        "lg_throttle",
        "The queue for global and local memory instructions is full: they are issued faster than they are served. The report shares the samples among the accesses that fill it.",
        "Make fewer, wider accesses (float4), coalesce them, and check for register spills and for many atomics.",
    ),
    (
        "long_scoreboard",
        "The warp waits for the result of a global, local or texture access. The samples fall on the first use of the value; the report moves them back to the load.",
        "Have neighbouring threads read neighbouring addresses, reuse data through shared memory, and issue loads well before their use. A kernel at the limit of memory bandwidth looks the same: --gpu-counters tells the two apart.",
    ),
    (
        "math_pipe_throttle",
        "The arithmetic unit that the next instruction needs is taken by other warps. The report shares the samples among the instructions that use that unit, by how long they hold it.",
        "Do less of that arithmetic, or move some to another unit. On most GPUs FP64 is far slower than FP32, so look for stray doubles.",
    ),
    (
        "membar",
        "The warp waits at a fence, such as __threadfence(), for its earlier memory accesses to become visible.",
        "Use fewer fences, and the narrowest scope that is correct.",
    ),
    (
        "mio_throttle",
        "The queue that serves shared memory, shuffles and special functions is full. The samples fall on whichever instruction needs the queue next, which need not be the one that filled it; the report shares them among those that did.",
        "Remove bank conflicts, make fewer and wider shared-memory accesses, and call sin, exp and the like less often.",
    ),
    (
        "misc",
        "A hardware stall that has no reason of its own.",
        "Nothing in the source bears on this directly. Look at the other reasons.",
    ),
    (
        "no_instructions",
        "The warp waits for its next instruction to be fetched, at the kernel's start or after a miss in the instruction cache.",
        "Unroll and inline less in a large kernel, and give a very short one more work.",
    ),
    (
        "not_selected",
        "The warp was ready, and the scheduler picked another. This is no fault: there are enough warps to keep the SM busy. The report shares the samples among all instructions, or those of the pipe that the warp queued for.",
        "More occupancy will not help. Only running fewer instructions will.",
    ),
    (
        "selected",
        "The warp issued an instruction. This is the work itself.",
        "Only running fewer instructions will help.",
    ),
    (
        "short_scoreboard",
        "The warp waits for the result of a shared-memory access, a special function, a shuffle or a constant load. The report moves the samples back to that instruction.",
        "Remove bank conflicts, keep reused values in registers, and put independent work between such an instruction and its use.",
    ),
    (
        "sleeping",
        "Every thread of the warp is blocked, has yielded, or is in __nanosleep().",
        "If it polls for other warps, look at what those are waiting for.",
    ),
    (
        "tex_throttle",
        "The queue for texture and surface instructions is full. On GPUs with few FP64 units, doubles pass through it too. The report shares the samples among the instructions that fill it.",
        "Make fewer, wider fetches, use plain loads where no filtering is needed, and look for stray doubles.",
    ),
    (
        "wait",
        "The warp waits out the fixed few cycles of the instruction before. Every kernel has some, and a debug build has mostly this.",
        "Run more warps, or interleave independent chains of arithmetic. For a debug build, record with --jit-info=lines and build without -G.",
    ),
    (
        "warpgroup_arrive",
        "The warp waits for the other warps of its group around an asynchronous tensor-core multiply.",
        "This is normal in a matrix product. Keep the four warps' work between multiplies even.",
    ),
];

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no stall reason `{wanted}`; the nearest are {nearest}, and `gpuprof explain` lists them all"
)]
pub struct NoSuchStall {
    wanted: String,
    nearest: String,
}

pub fn list() -> Document {
    let mut out = Document::default();
    out.heading(
        "Stall reasons",
        "why a sampled warp did not issue an instruction",
    );
    let mut table = Table::bare(&[("Name", Kind::Text), ("In reports", Kind::Faint)]);
    REASONS
        .iter()
        .for_each(|reason| table.row([reason.name.into(), reason.words.into()]));
    out.table(table);
    out.space();
    out.blocks.push(Block::Command {
        label: "Next:".into(),
        command: "gpuprof explain long_scoreboard".into(),
    });
    out
}

/// Takes a reason's name, CUPTI's long form of it, or the words that a report has for it.
pub fn stall(wanted: &str) -> Result<Document, NoSuchStall> {
    let simple = |text: &str| text.trim().to_lowercase().replace([' ', '-'], "_");
    let name = simple(wanted);
    let name = name
        .rsplit("stalled_")
        .next()
        .unwrap_or(&name)
        .trim_end_matches("_not_issued");
    let explained = |reason: &Reason| EXPLANATIONS.iter().find(|(name, ..)| *name == reason.name);
    let found = REASONS
        .iter()
        .find(|reason| reason.name == name || simple(reason.words) == name);
    let Some((reason, (_, meaning, advice))) =
        found.and_then(|reason| Some((reason, explained(reason)?)))
    else {
        let nearest = gpuprof_terms::nearest(name, REASONS.iter().map(|reason| reason.name));
        return Err(NoSuchStall {
            wanted: shortened(wanted, 80),
            nearest: name_list(nearest.into_iter().take(3), 3),
        });
    };
    let mut out = Document::default();
    out.heading(reason.name, reason.words);
    out.paragraph("", *meaning);
    out.paragraph("Try:", *advice);
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reason_is_explained_under_each_of_its_names() {
        for Reason { name, words } in REASONS {
            let explained = stall(name).unwrap();
            let long = format!("smsp__pcsamp_warps_issue_stalled_{name}_not_issued");
            for other in [words, &*long, &*name.to_uppercase().replace('_', " ")] {
                assert_eq!(stall(other).unwrap(), explained, "{other}");
            }
        }
        assert_eq!(EXPLANATIONS.len(), REASONS.len());
    }
}
