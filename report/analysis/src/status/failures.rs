//! Sticky errors, and the launches that may have caused them.

use gpuprof_record::snapshot::Occasion;
use gpuprof_record::sticky::Sticky;
use gpuprof_report_types::Failure;
use gpuprof_terms::order::Order;

use super::moment::{KernelNames, Moment};
use crate::context::Context;

const SUSPECTS: &str = "These are suspects, not proof: kernels run on after their launch calls return, so an error shows in some later call, and a kernel may trip over what an earlier one wrote.";
const NO_SUSPECTS: &str = "No launch is known to have been unfinished, so there are no suspects: the cause may be a copy, or a launch that gpuprof did not see.";
const PROOF: &str = " To find the launch, run with CUDA_LAUNCH_BLOCKING=1; to find the line, under compute-sanitizer.";
const ELSEWHERE: &str = " This error comes from outside the kernels as a rule: see `nvidia-smi -q` and the Xid lines of `dmesg`.";

/// The earliest first, since one rank's failure often brings on the others'.
pub fn failures(cx: &Context) -> Vec<Failure> {
    let processes = cx.profile.processes.iter();
    let failed = processes.filter_map(|it| Some((it, it.snapshots.failure.as_ref()?)));
    let kernels = &KernelNames::of(cx.profile);
    let moments = failed.map(|(process, snapshot)| Moment {
        cx,
        kernels,
        process,
        snapshot,
    });
    let mut all: Vec<_> = moments.filter_map(|at| failure(&at)).collect();
    all.order_by_key(|failure| failure.unix_ns);
    all
}

fn failure(at: &Moment) -> Option<Failure> {
    let (Occasion::Failure(code), Some(thread)) =
        (at.snapshot.occasion, at.snapshot.threads.first())
    else {
        return None;
    };
    let (sticky, call, label) = (
        Sticky::of(code),
        at.name(thread.call?.api),
        at.process.label(),
    );
    let error = sticky.map_or(format!("CUDA error {code}"), |it| {
        format!("CUDA_ERROR_{}", it.name)
    });
    let meaning = sticky.map_or("the context became unusable", |it| it.meaning);
    let (stack, suspects) = (at.stack(thread.stack), at.unfinished());
    let site = at.cx.labels.site(stack).map(|it| at.cx.labels.frame(it));
    let place = site.map_or(String::new(), |site| format!(" at {}", site.label));
    let next = if sticky.is_none_or(|it| it.is_kernels_fault) {
        PROOF
    } else {
        ELSEWHERE
    };
    Some(Failure {
        headline: match at.cx.profile.processes.len() {
            1 => format!("CUDA failed: {meaning}."),
            _ => format!("CUDA failed in {label}: {meaning}."),
        },
        explanation: format!(
            "{call}{place} was the first call seen to return {error} ({code}), which leaves the context unusable."
        ),
        caveat: [
            if suspects.is_empty() {
                NO_SUSPECTS
            } else {
                SUSPECTS
            },
            next,
        ]
        .concat(),
        label,
        pid: at.process.info.pid,
        rank: at.process.info.rank,
        error,
        code,
        call: call.into(),
        thread: thread.id.0,
        unix_ns: at.unix_ns(),
        stack: at.cx.stack(stack),
        suspects,
        omitted: at.omitted(),
        remarks: at.remarks(),
    })
}
