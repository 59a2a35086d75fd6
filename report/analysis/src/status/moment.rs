//! One snapshot in the report's terms.

use std::collections::BTreeMap;

use gpuprof_model::communication::classify;
use gpuprof_model::names::{demangle, short_names};
use gpuprof_model::{Process, Profile, StackId};
use gpuprof_record::snapshot::{self, Evidence, Launched, Snapshot, StreamName};
use gpuprof_record::{NameId, Operation};
use gpuprof_report_types::Unfinished;
use gpuprof_terms::format::{count, counted};
use gpuprof_terms::sum::total;

use crate::context::Context;

/// The short name of each kernel in a snapshot, and what it does with other ranks.
pub struct KernelNames<'a>(BTreeMap<&'a str, (String, Option<Operation>)>);

impl<'a> KernelNames<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let mut names = BTreeMap::new();
        let own = profile
            .processes
            .iter()
            .flat_map(|it| it.snapshots.names.values());
        let symbols = Vec::from_iter(own.map(|symbol| &**symbol));
        for (symbol, name) in symbols.iter().zip(short_names(&symbols)) {
            let named = || (name, classify(&demangle(symbol)));
            names.entry(*symbol).or_insert_with(named);
        }
        // A kernel that was also recorded is called as it is in the rest of the report.
        for kernel in profile.kernels.iter().rev() {
            if let Some(named) = names.get_mut(&*kernel.symbol) {
                *named = (kernel.name.clone(), kernel.communication);
            }
        }
        Self(names)
    }
}

#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub cx: &'a Context<'a>,
    pub kernels: &'a KernelNames<'a>,
    pub process: &'a Process,
    pub snapshot: &'a Snapshot,
}

impl Moment<'_> {
    pub fn unix_ns(&self) -> u64 {
        let clock = self.process.info.clock;
        (clock.unix_ns).saturating_add(self.snapshot.time_ns.saturating_sub(clock.monotonic_ns))
    }

    pub fn name(&self, id: NameId) -> &str {
        self.process.snapshots.names.get(&id).map_or("", |it| it)
    }

    pub fn stack(&self, id: Option<gpuprof_record::StackId>) -> Option<StackId> {
        self.process.key.stacks.get(&id?).copied()
    }

    pub fn work(&self, work: Launched) -> (String, Option<Operation>) {
        let words = match work {
            Launched::Kernel(Some(id)) if let Some(named) = self.kernels.0.get(self.name(id)) => {
                return named.clone();
            }
            Launched::Kernel(_) => "[unnamed]".into(),
            Launched::Graph(None) => "graph".into(),
            Launched::Graph(Some(size)) => format!("graph of {}", counted(size.into(), "kernel")),
        };
        (words, None)
    }

    pub fn unfinished(&self) -> Vec<Unfinished> {
        let row = |stream: &String, launch: &snapshot::Unfinished| {
            let (kernel, operation) = self.work(launch.work);
            Unfinished {
                kernel,
                symbol: match launch.work {
                    Launched::Kernel(Some(id)) => Some(self.name(id).into()),
                    _ => None,
                },
                communication: operation.map(Operation::name),
                stream: stream.clone(),
                age_ns: self.snapshot.time_ns.saturating_sub(launch.time_ns),
                thread: launch.thread.0,
                stack: self.cx.stack(self.stack(launch.stack)),
            }
        };
        let (mut rows, mut uses) = (Vec::new(), BTreeMap::<String, u32>::new());
        for backlog in &self.snapshot.streams {
            let mut stream = match backlog.stream {
                StreamName::Default { .. } => "default".into(),
                StreamName::PerThread { thread, .. } => format!("default of thread {}", thread.0),
                StreamName::Created { handle } => format!("{handle:#x}"),
            };
            // Each context has its own default streams.
            let nth = uses.entry(stream.clone()).or_default();
            *nth += 1;
            if *nth > 1 {
                stream = format!("{stream} ({nth})");
            }
            rows.extend(backlog.launches.iter().map(|launch| row(&stream, launch)));
        }
        rows
    }

    pub fn omitted(&self) -> u64 {
        total(self.snapshot.streams.iter().map(|backlog| backlog.omitted))
    }

    pub fn remarks(&self) -> Vec<String> {
        let (snapshot, mut remarks) = (self.snapshot, Vec::<String>::new());
        let launches = || snapshot.streams.iter().flat_map(|it| &it.launches);
        let mut remark = |applies: bool, text: &str| remarks.extend(applies.then(|| text.into()));
        match snapshot.evidence {
            Evidence::Records => remark(
                launches().count() > 1,
                "Some of these may have finished: a running kernel holds back the records of those launched just before it.",
            ),
            Evidence::Waits => remark(
                launches().count() > 0,
                "Some of these may have finished: with no window open, that is known only once the program has waited for them.",
            ),
            Evidence::Nothing => remark(
                !self.process.snapshots.is_before_cuda,
                "Launches were not being watched: no window was open, or CUPTI could not be had. Under --capture request they are watched between windows too.",
            ),
        }
        remark(
            launches().any(|launch| launch.stack.is_none()),
            match snapshot.evidence {
                Evidence::Waits => {
                    "Some callers were not taken: with no window open, only some of many quick launches get a stack."
                }
                _ => {
                    "Some callers were not taken, because of --stack-every or because no window was open then."
                }
            },
        );
        remark(
            self.omitted() > 0,
            &format!(
                "A long list keeps its two ends, which leaves out {}.",
                counted(self.omitted(), "launch")
            ),
        );
        remark(
            snapshot.streams.iter().any(|it| it.has_forgotten),
            "Still older launches are no longer remembered, and are not known to have finished either.",
        );
        remark(
            snapshot.lost_calls > 0,
            &format!(
                "Since the start, gpuprof has fallen behind and lost {} of the program's calls, so a launch may be missing or listed in error.",
                count(snapshot.lost_calls)
            ),
        );
        remarks
    }
}
