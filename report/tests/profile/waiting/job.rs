//! A synchronous job whose ranks meet once a step, each on a host of its own.

use gpuprof_record::{Carrier, Collective, MessageSize, Operation, Record, ThreadState};
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};
use gpuprof_report::types::{Finding, Report, Rule};

use crate::MS;

pub const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
pub const SEND_RECV: &str = "ncclDevKernel_SendRecv";

/// One rank's step, in milliseconds and in this order.
#[derive(Clone, Copy)]
pub struct Plan {
    pub load: u64,
    pub kernel: &'static str,
    pub blocks: u32,
    pub compute: u64,
    pub pack: u64,
    /// A kernel. With none, it spins in `MPI_Allreduce`.
    pub meets_in: Option<&'static str>,
    /// The ranks with the same one meet. Its collectives are numbered if it is `declared`.
    pub communicator: u32,
    pub declared: bool,
}

pub const USUAL: Plan = Plan {
    load: 2,
    kernel: "solve",
    blocks: 1_000,
    compute: 10,
    pack: 0,
    meets_in: Some(ALL_REDUCE),
    communicator: 0,
    declared: false,
};

pub const IN_MPI: Plan = Plan {
    meets_in: None,
    ..USUAL
};

/// The wall clocks of the hosts are seconds apart.
pub fn on_own_host(rank: u32, ranks: u32) -> Recording {
    let mut run = Recording::rank(rank, ranks);
    (run.process.host, run.process.boot_id) = (format!("node{rank}"), format!("boot{rank}"));
    run.process.clock.unix_ns = u64::from(rank * 7 % 5) * 1_003 * MS;
    run
}

/// The collective itself takes 1 ms. Only the steps in `recorded` are in a rank's file.
pub fn record(
    (ranks, steps): (u32, u64),
    plan: impl Fn(u32, u64) -> Plan,
    recorded: impl Fn(u32, u64) -> bool,
) -> Vec<Recording> {
    let rank = |rank| {
        let mut run = on_own_host(rank, ranks);
        let sites = ["compute@app.c:7", "meet@app.c:9"].map(|it| run.launch_site(&["main", it]));
        let mut now = 0;
        for step in 0..steps {
            let own = plan(rank, step);
            let all = (0..ranks).map(|rank| plan(rank, step));
            let peers: Vec<_> = all
                .filter(|it| it.communicator == own.communicator)
                .collect();
            let last = peers.iter().map(|it| it.load + it.compute + it.pack).max();
            let (began, end) = (now, now + (last.unwrap() + 1) * MS);
            now = end;
            if !recorded(rank, step) {
                continue;
            }
            let launched = began + own.load * MS;
            let computed = launched + own.compute * MS;
            let arrived = computed + own.pack * MS;
            let work = run.kernel_with(own.kernel, |kernel| kernel.grid[0] = own.blocks);
            run.host_samples(
                ThreadState::Running,
                &["main", "load_batch"],
                began..launched,
                MS,
            )
            .launch(sites[0], work, launched, computed - launched)
            .host_samples(
                ThreadState::Blocked,
                &["main", "finish"],
                launched..computed,
                MS,
            )
            .host_samples(
                ThreadState::Blocked,
                &["main", "pack_halo"],
                computed..arrived,
                MS,
            );
            let Some(name) = own.meets_in else {
                let stack = ["main", "libmpi.so.40!PMPI_Allreduce"];
                run.host_samples(ThreadState::Running, &stack, arrived..end, MS);
                continue;
            };
            let (shape, correlation) = (run.kernel(name), run.call(sites[1], arrived, 0));
            run.op((sites[1], correlation), shape, arrived, end - arrived);
            let collective = Collective {
                carrier: Carrier::Launch { correlation },
                operation: Operation::AllReduce,
                communicator: Some(run.name(&format!("group {}", own.communicator))),
                ranks: Some(peers.len() as u32),
                sequence: Some(step),
                size: Some(MessageSize::Whole(8_000_000)),
            };
            if own.declared {
                run.push(Record::Collectives(vec![collective]));
            }
        }
        run.end(now);
        run
    };
    (0..ranks).map(rank).collect()
}

pub fn load(job: &[Recording]) -> Profile {
    load_all(job, Selection::default()).unwrap()
}

/// Of 40 steps.
pub fn job(ranks: u32, plan: impl Fn(u32, u64) -> Plan) -> Report {
    crate::whole(&load(&record((ranks, 40), plan, |_, _| true)))
}

pub fn waiting_ms(report: &Report) -> Vec<Option<u64>> {
    let ranks = report.ranks.iter();
    ranks
        .map(|rank| rank.waiting_ns.map(|ns| ns / MS))
        .collect()
}

pub fn imbalance(report: &Report) -> Option<&Finding> {
    (report.findings.iter()).find(|finding| finding.rule == Rule::RankImbalance)
}

pub fn not_compared(report: &Report) -> &str {
    let comparison = report.rank_comparison.as_ref().unwrap();
    comparison.not_compared.as_deref().unwrap_or_default()
}
