//! One process's status.

use gpuprof_model::Process;
use gpuprof_record::snapshot::{Occasion, ThreadSnapshot};
use gpuprof_report_types::{ProcessStatus, ThreadStatus};

use super::moment::Moment;
use super::state::{self, State, Verb};

pub fn signal_name(signal: i32) -> String {
    match signal {
        1 => "SIGHUP".into(),
        2 => "SIGINT".into(),
        15 => "SIGTERM".into(),
        other => format!("signal {other}"),
    }
}

pub fn row(process: &Process, at: Option<Moment>) -> (ProcessStatus, State) {
    let is_before_cuda = process.snapshots.is_before_cuda;
    let state = match at {
        Some(at) => state::of(&at),
        None if is_before_cuda => State::new(Verb::Has, "not started CUDA"),
        None if process.running => State::new(Verb::Does, "not answer"),
        None => State::new(Verb::Has, "ended"),
    };
    let occasion = at.map(|at| at.snapshot.occasion);
    let threads = at.map_or(Vec::new(), |at| {
        at.snapshot
            .threads
            .iter()
            .map(|it| thread(&at, it))
            .collect()
    });
    let mut remarks = at.map_or(Vec::new(), |at| at.remarks());
    let remark = match (process.running, occasion) {
        (_, None) if is_before_cuda => {
            Some("Until it starts CUDA, a process has no thread of gpuprof's to ask.")
        }
        _ if is_before_cuda => Some(
            "It has not started CUDA, so these are the launcher's latest samples of it, and other threads that are blocked are missing.",
        ),
        (true, None) => Some(
            "It is stopped, as by Ctrl-Z or a debugger, or it cannot write to the profile's folder. On a slow file system, raise --time-limit.",
        ),
        (false, Some(Occasion::Asked)) => Some(
            "It left no status as it ended. This is the last that was asked for, by `gpuprof status` or by `gpuprof record` when a signal came.",
        ),
        _ if threads.iter().any(|it| it.stack.id.is_none()) => Some(
            "Some threads have no stack: a running one needs perf and a turn on a CPU, and a blocked one needs /proc. `gpuprof doctor` checks perf.",
        ),
        _ => None,
    };
    remarks.extend(remark.map(String::from));
    let row = ProcessStatus {
        label: process.label(),
        host: process.info.host.clone(),
        pid: process.info.pid,
        rank: process.info.rank,
        running: process.running,
        answered: at.is_some(),
        unix_ns: at.map(|at| at.unix_ns()),
        signal: match occasion {
            Some(Occasion::Signal(signal)) => Some(signal_name(signal)),
            _ => None,
        },
        state: state.words(1),
        unfinished: at.map_or(Vec::new(), |at| at.unfinished()),
        omitted: at.map_or(0, |at| at.omitted()),
        remarks,
        threads,
    };
    (row, state)
}

fn thread(at: &Moment, thread: &ThreadSnapshot) -> ThreadStatus {
    // NVTX's names are only among the process's. One of those that the main thread has too was inherited.
    let is_own = |name: &&String| {
        thread.name.is_empty()
            || at
                .snapshot
                .threads
                .first()
                .is_none_or(|main| main.name != **name)
    };
    let given = at.process.thread_names.get(&thread.id).filter(is_own);
    ThreadStatus {
        id: thread.id.0,
        name: given.unwrap_or(&thread.name).clone(),
        running: thread.is_running,
        calls_cuda: thread.calls_cuda,
        call: state::call(at, thread),
        call_ns: (thread.call).map(|call| at.snapshot.time_ns.saturating_sub(call.since_ns)),
        waits_for: state::waits_for(at, thread),
        stack: at.cx.stack(at.stack(thread.stack)),
    }
}
