//! The page of a process that met a CUDA error, and that a signal then ended.

use gpuprof_record::Record;
use gpuprof_record::snapshot::*;
use gpuprof_report::synthetic::Recording;

use super::recorded::publish;
use crate::harness::Sandbox;

pub fn make(sandbox: &Sandbox) {
    let mut run = Recording::new(1);
    let launch = Unfinished {
        time_ns: 1000,
        thread: run.thread,
        work: Launched::Kernel(Some(run.name("scatter"))),
        stack: Some(run.stack(&["main@app.c:20", "scatter_rows@app.c:7"])),
    };
    let backlog = Backlog {
        stream: StreamName::Default { context: 0 },
        launches: vec![launch; 2],
        omitted: 0,
        has_forgotten: false,
    };
    let thread = ThreadSnapshot {
        id: run.thread,
        stack: Some(run.stack(&["main@app.c:21", "check_result@app.c:10"])),
        call: Some(CallInProgress {
            api: run.name("cuCtxSynchronize"),
            since_ns: 2000,
            waits: true,
            stream: None,
        }),
        ..ThreadSnapshot::default()
    };
    for occasion in [Occasion::Failure(700), Occasion::Signal(15)] {
        run.push(Record::Snapshot(Box::new(Snapshot {
            time_ns: 3000,
            occasion,
            evidence: Evidence::Records,
            streams: vec![backlog.clone()],
            threads: vec![thread.clone()],
            ..Snapshot::default()
        })));
    }
    run.end(4000).write(&sandbox.path("profile"));
    publish(sandbox, "ended", &[]);
}
