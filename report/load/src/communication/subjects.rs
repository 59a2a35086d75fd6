//! Which process, GPU and threads stand for each rank.

use std::collections::BTreeMap;

use gpuprof_model::steps::Step;
use gpuprof_model::{CallKind, GpuId, ProcessId, Profile, ThreadId, Work};
use gpuprof_terms::sum::add;

/// The GPU and the steps by which a process stands for its rank.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub rank: u32,
    pub gpu: GpuId,
    pub steps: &'a [Step],
    /// Its main thread, and those that launch. A progress thread lives in MPI, and holds nothing up.
    pub threads: &'a [ThreadId],
}

pub struct Subjects {
    /// By [`ProcessId::index`].
    chosen: Vec<Option<(u32, GpuId)>>,
    threads: Vec<Vec<ThreadId>>,
    /// Positions among the model's loops.
    loops: BTreeMap<(ProcessId, GpuId), usize>,
}

impl Subjects {
    pub fn of(profile: &Profile) -> Self {
        let mut launches: BTreeMap<(ProcessId, GpuId), u64> = BTreeMap::new();
        for work in &profile.work {
            let shape = &profile[work.shape];
            if matches!(shape.work, Work::Kernel(..)) {
                let count = launches.entry((work.process, shape.gpu)).or_default();
                add(count, work.durations.count);
            }
        }
        let mut busiest: BTreeMap<u32, (u64, ProcessId, GpuId)> = BTreeMap::new();
        for ((process, gpu), count) in launches {
            if let Some(rank) = profile[process].info.rank {
                let best = busiest.entry(rank).or_insert((count, process, gpu));
                if count > best.0 {
                    *best = (count, process, gpu);
                }
            }
        }
        let mut chosen = vec![None; profile.processes.len()];
        for (rank, (_, process, gpu)) in busiest {
            chosen[process.index()] = Some((rank, gpu));
        }
        let main_thread = |own: &gpuprof_model::Process| vec![ThreadId(own.info.pid)];
        let mut threads: Vec<_> = profile.processes.iter().map(main_thread).collect();
        for site in &profile.sites {
            let own = &mut threads[site.process.index()];
            let launches = matches!(site.kind, CallKind::Launch | CallKind::GraphLaunch);
            if launches && !own.contains(&site.thread) {
                own.push(site.thread);
            }
        }
        let loops = profile.steps.loops.iter().enumerate();
        Self {
            chosen,
            threads,
            loops: loops.map(|(at, it)| ((it.process, it.gpu), at)).collect(),
        }
    }

    pub fn get<'a>(&'a self, profile: &'a Profile, process: ProcessId) -> Option<Subject<'a>> {
        let (rank, gpu) = self.chosen[process.index()]?;
        let of_loop = self.loops.get(&(process, gpu));
        Some(Subject {
            rank,
            gpu,
            steps: of_loop.map_or(&[], |&at| &profile.steps.loops[at].steps),
            threads: &self.threads[process.index()],
        })
    }
}
