//! The sentences about a straggler.

use gpuprof_model::Profile;
use gpuprof_model::communication::{RankTime, Unmatched};
use gpuprof_report_types::{LateCause, Slowness};
use gpuprof_terms::format::{count, counted, duration, number_list, shortened};

use super::job::Job;
use super::pattern::Straggler;

/// `Rank 2 was last in 38 of 40 steps, by 30.0 ms, in pack_halo.`
pub fn headline(profile: &Profile, straggler: &Straggler) -> String {
    let (by, blame) = (duration(straggler.late_ns), straggler.blame);
    let kernel = (blame.kernel).map(|(id, ..)| shortened(&profile[id].name, 48));
    let frame = (blame.frame).map(|id| shortened(&profile[id].short_name(), 80));
    let cause = match (blame.cause, frame.or(kernel)) {
        (LateCause::Host, Some(function)) => format!("in {function}"),
        (LateCause::Host, None) => "on the host".into(),
        (LateCause::MoreWork, Some(kernel)) => format!("with more work in {kernel}"),
        (LateCause::MoreWork, None) => "with more GPU work".into(),
        (LateCause::SlowerGpu, _) => "with a slower GPU on equal work".into(),
    };
    let steps =
        (straggler.steps).map(|(last, of)| format!("{} of {}", count(last), counted(of, "step")));
    let place = if straggler.takes_turns {
        "late"
    } else {
        "last"
    };
    match (straggler.rank, steps) {
        (Some(rank), Some(steps)) => {
            format!("Rank {rank} was {place} in {steps}, by {by}, {cause}.")
        }
        (Some(rank), None) if straggler.by_totals.is_some() => {
            format!("The slowest is rank {rank}, {cause}.")
        }
        (Some(rank), None) => format!("Rank {rank} waited least, by {by} in all, {cause}."),
        (None, steps) => format!(
            "Slowness moves between ranks: one or another was last in {}, by {by}, {cause}.",
            steps.unwrap_or_default()
        ),
    }
}

/// The sentences that follow the headline. There may be none.
pub fn evidence(profile: &Profile, straggler: &Straggler) -> Vec<String> {
    let also = number_list(straggler.also.iter().copied());
    let kernel = |(id, own_ns, usual_ns)| {
        let kernel: &gpuprof_model::Kernel = &profile[id];
        let (name, own) = (shortened(&kernel.name, 48), duration(own_ns));
        match usual_ns {
            0 => format!("It ran {name} for {own}, and the median rank never."),
            _ => format!(
                "It ran {name} for {own}, and the median rank for {}.",
                duration(usual_ns)
            ),
        }
    };
    let totals = |(own_ns, mean_ns)| {
        format!(
            "Its kernels take {} without collectives, against a mean of {} on {}.",
            duration(own_ns),
            duration(mean_ns),
            counted(straggler.group_size as u64 - 1, "other rank")
        )
    };
    let others = match (straggler.slowness, straggler.also.len()) {
        (_, 0) => None,
        (Slowness::Moves, _) => Some(format!("Ranks {also} took turns.")),
        (_, 1) => Some(format!("Rank {also} is slow too.")),
        _ => Some(format!("Ranks {also} are slow too.")),
    };
    let own = (straggler.by_totals.map(totals)).or(straggler.blame.kernel.map(kernel));
    own.into_iter().chain(others).collect()
}

pub fn advice(straggler: &Straggler) -> &'static str {
    match (straggler.blame.cause, straggler.slowness == Slowness::Moves) {
        (LateCause::Host, false) => {
            "Share that host work among the ranks, or overlap it with the GPU's; if all do it, check this rank's CPUs and input."
        }
        (LateCause::Host, true) => {
            "Every pause stops all ranks: prefetch the input, and have them collect garbage and log in the same step."
        }
        (LateCause::MoreWork, false) => "Give that rank less of the work.",
        (LateCause::MoreWork, true) => {
            "Even out each step's work: batch inputs by their size, or balance the experts' load."
        }
        (LateCause::SlowerGpu, false) => {
            "The launches are the same: unless their time depends on the data, check that GPU's clocks, temperature and other users."
        }
        (LateCause::SlowerGpu, true) => {
            "The launches are the same: even out the data that they get, or look for power capping."
        }
    }
}

/// Why some ranks or kernels were not compared.
pub fn why_unnamed(profile: &Profile, job: &Job) -> Vec<String> {
    let reason = |why: &Unmatched| match why {
        Unmatched::PointToPoint => {
            "Sends and receives name no straggler: a rank may wait in one for any other, which may be waiting itself."
        }
        Unmatched::UnlikeSequences => {
            "The ranks run unlike sequences of collectives with no communicator known, so those name no straggler."
        }
        Unmatched::UnlikeRecords => {
            "The ranks of a communicator have unlike collectives on record, so those name no straggler."
        }
        Unmatched::Alone => {
            "Some collectives have only one of their ranks in the profile, so those name no straggler."
        }
    };
    let mut sentences: Vec<String> = job.unmatched.iter().map(|why| reason(why).into()).collect();
    match job.groups.len() {
        0 | 1 => {}
        _ if job.groups.iter().all(|group| group.len() == 1) => sentences
            .push("No two ranks do like work, as in a pipeline, so none are compared.".into()),
        kinds => sentences.push(format!(
            "The ranks do {} of work, as in a pipeline, and only like ones are compared.",
            counted(kinds as u64, "kind")
        )),
    }
    let waits = profile.rank_times.iter().any(|it| it.whole.waiting_ns > 0);
    if waits && job.steps.is_empty() && job.straggler.is_none() {
        let why =
            "The ranks have no steps in common, so slowness that moves between them is not seen.";
        sentences.push(why.into());
    }
    let is_crowded = |it: &RankTime| it.unseen_ns > it.whole.duration_ns / 5;
    if profile.rank_times.iter().any(is_crowded) {
        let why = "The ranks often had no CPU, so some of their host time may have been waiting.";
        sentences.push(why.into());
    }
    let sizes = profile.processes.iter().filter_map(|it| it.info.world_size);
    let recorded = profile.rank_times.len();
    if profile.communication.is_some() && sizes.max().is_some_and(|it| it as usize > recorded) {
        sentences
            .push("Waiting for ranks that are not in the profile counts as communicating.".into());
    }
    sentences
}
