//! Gathers the sections.

use gpuprof_model::ClockError;
use gpuprof_report_types::{Report, SCHEMA};

use crate::context::Context;
use crate::rank_comparison::{self, KernelRanks};
use crate::stragglers::Job;
use crate::{
    call_sites, communication, counters, findings, host, idle, kernel, operators, phases, ranges,
    ranks, run, summary, transfers, verdict, waits,
};

pub fn report(cx: &Context) -> Report {
    let profile = cx.profile;
    let job = Job::of(profile, cx.request.needs.details);
    let (ranks, waiting) = (ranks::ranks(profile).with(&job), waits::waiting(profile));
    let kernel_ranks = KernelRanks::of(profile, &ranks);
    let found = findings::findings(profile).into_iter();
    let [idle_causes, idle_functions] = idle::groups(cx);
    let (operators, operator_coverage) = operators::section(cx);
    Report {
        schema: SCHEMA,
        failures: crate::status::failures(cx),
        status: crate::status::at_signal(cx),
        selection: run::selection(cx),
        start_unix_ns: profile.start_unix_ns,
        wall_ns: profile.wall_ns,
        clock_error_ns: match profile.clock_error {
            ClockError::OneClock => Some(0),
            ClockError::AtMostNs(ns) => Some(ns),
            ClockError::Unknown => None,
        },
        summary: summary::section(cx),
        verdict: verdict::verdict(profile),
        steady: phases::steady(cx),
        phases: phases::section(cx),
        notes: run::notes(cx),
        findings: found.map(|finding| finding.row(&cx.labels)).collect(),
        not_judged: findings::not_judged(profile),
        processes: run::processes(profile),
        gpus: run::gpus(profile),
        gpu_counters: counters::section(cx),
        sampling: run::sampling(profile),
        kernels: kernel::section(cx, &kernel_ranks),
        transfers: transfers::section(profile),
        communication: communication::section(profile),
        call_sites: call_sites::section(cx),
        operators,
        operator_coverage,
        ranges: ranges::section(cx),
        memory: crate::memory::section(cx),
        host: host::section(cx),
        idle: idle::by_stack(cx),
        idle_causes,
        idle_functions,
        waits: waits::by_stack(cx, &waiting),
        waiting_lines: waits::by_line(cx, &waiting),
        slowest_rank: ranks.slowest(&job),
        rank_comparison: rank_comparison::section(cx, &ranks, &job, &kernel_ranks),
        ranks: ranks.totals,
        stacks: cx.stacks.clone(),
    }
}
