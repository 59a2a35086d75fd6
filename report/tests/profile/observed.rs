//! Which time counts as observed: in windows, past the cap, around lost records and in files that end early.

use gpuprof_record::{CallKind, OpTotal, Record, ShapeId, SiteId, ThreadState};
use gpuprof_report::analysis::{Bound, verdict, waiting};
use gpuprof_report::findings::findings;
use gpuprof_report::model::{Blind, Profile, Selection};
use gpuprof_report::synthetic::{Recording, load_all};

use crate::{MS, US, codes, json, note};

struct Run {
    file: Recording,
    launch: SiteId,
    sync: SiteId,
    kernel: ShapeId,
}

/// Times are in milliseconds.
impl Run {
    fn new(pid: u32) -> Self {
        let mut file = Recording::new(pid);
        Self {
            launch: file.launch_site(&["main"]),
            sync: file.site(CallKind::Sync, "cuCtxSynchronize", &["main"]),
            kernel: file.kernel("k"),
            file,
        }
    }

    fn in_window(from: u64, to: u64) -> Self {
        let mut run = Self::new(1);
        run.window(from, to);
        run
    }

    fn window(&mut self, from: u64, to: u64) -> &mut Self {
        self.file.process.windowed = true;
        for (ms, open) in [(from, true), (to, false)] {
            let time_ns = ms * MS;
            self.file.push(Record::Window { time_ns, open });
        }
        self
    }

    fn work(&mut self, called: u64, from: u64, to: u64) -> &mut Self {
        let call = (self.launch, self.file.call(self.launch, called * MS, 0));
        self.file.op(call, self.kernel, from * MS, (to - from) * MS);
        self
    }

    fn call_alone(&mut self, called: u64) -> &mut Self {
        self.file.call(self.launch, called * MS, 0);
        self
    }

    fn sync(&mut self, from: u64, to: u64) -> &mut Self {
        self.file.call(self.sync, from * MS, (to - from) * MS);
        self
    }

    fn cap(&mut self, at: u64, later_kernels: u64) -> &mut Self {
        self.file.push(Record::TimelineCapped { time_ns: at * MS });
        self.file.push(Record::OpTotals(vec![OpTotal {
            shape: self.kernel,
            site: Some(self.launch),
            count: later_kernels,
            untimed: 0,
            total_ns: later_kernels * MS,
            min_ns: MS,
            max_ns: MS,
            sum_of_squares_ns2: later_kernels as f64 * 1e12,
        }]));
        self
    }

    fn end(&mut self, at: u64) -> Profile {
        self.file.end(at * MS).load()
    }
}

fn bound(profile: &Profile) -> Option<Bound> {
    verdict(profile).map(|verdict| verdict.bound)
}

fn busy_and_idle(profile: &Profile) -> (u64, u64) {
    let gpu = &profile.gpus[0];
    assert_eq!(gpu.observed.seen.total_ns(), gpu.usage.watched_ns());
    (gpu.usage.busy_ns() / MS, gpu.usage.idle_ns / MS)
}

fn unseen(profile: &Profile, why: Blind) -> Vec<(u64, u64)> {
    let spans = profile.gpus[0].observed.unseen_for(why);
    spans.map(|span| (span.start / MS, span.end / MS)).collect()
}

#[test]
fn work_that_waits_behind_earlier_work_shows_a_busy_gpu() {
    let profile = Run::in_window(100, 200).work(110, 900, 950).end(1000);
    assert_eq!(
        (bound(&profile), busy_and_idle(&profile)),
        (Some(Bound::Gpu), (50, 0))
    );
    assert_eq!(unseen(&profile, Blind::EarlierWork), [(100, 900)]);
    assert!(note(&profile, "unobserved").contains("800 ms in work launched before"));
    let gpu = &json(&profile)["gpus"][0];
    assert_eq!(gpu["observed_ns"], 50 * MS);
    assert_eq!(gpu["unobserved"][0]["reason"], "earlier_work");
    assert_eq!(gpu["unobserved"][0]["stretches"][0]["start_ns"], 100 * MS);
}

#[test]
fn a_windows_work_is_observed_after_it_closes_but_the_gaps_in_it_are_not() {
    let mut run = Run::in_window(100, 110);
    run.work(100, 100, 200)
        .work(101, 200, 300)
        .work(102, 400, 450);
    let profile = run.sync(105, 450).end(500);
    assert_eq!(
        (bound(&profile), busy_and_idle(&profile)),
        (Some(Bound::Gpu), (250, 0))
    );
    assert_eq!(
        unseen(&profile, Blind::OutsideWindow),
        [(0, 100), (300, 400), (450, 500)]
    );
    assert_eq!(
        (profile.wall_ns, waiting(&profile)[0].host_ns),
        (10 * MS, 5 * MS)
    );
}

#[test]
fn a_sync_that_outlasts_all_recorded_work_waited_for_earlier_work() {
    let mut run = Run::in_window(100, 500);
    let profile = run
        .work(100, 100, 101)
        .sync(102, 400)
        .work(400, 400, 500)
        .end(600);
    assert_eq!(
        (bound(&profile), busy_and_idle(&profile)),
        (Some(Bound::Gpu), (101, 0))
    );
}

#[test]
fn another_stream_can_be_behind_earlier_work_for_longer() {
    let mut run = Run::in_window(100, 500);
    let profile = run.work(100, 100, 101).work(102, 400, 450).end(600);
    assert_eq!(unseen(&profile, Blind::EarlierWork), [(101, 400)]);
    assert_eq!(busy_and_idle(&profile), (51, 50));
}

#[test]
fn a_window_that_opens_during_a_wait_is_known_by_the_hosts_samples() {
    let sampled_in = |frames: &[&str]| {
        let mut run = Run::in_window(100, 500);
        (run.file).host_samples(ThreadState::Blocked, frames, 100 * MS..450 * MS, 10 * MS);
        run.work(450, 450, 500).end(600)
    };
    let waiting = sampled_in(&["main", "libcuda.so.1!cuCtxSynchronize"]);
    assert_eq!(bound(&waiting), Some(Bound::Gpu));
    // The GPU may have been idle or busy.
    let sleeping = sampled_in(&["main", "libc.so.6!nanosleep"]);
    assert_eq!(unseen(&sleeping, Blind::WindowOpening), [(100, 450)]);
    assert_eq!(bound(&sleeping), None);
    assert!(note(&sleeping, "no_verdict").contains("synchronize"));
}

#[test]
fn a_window_on_an_idle_gpu_is_bound_by_the_host() {
    let mut run = Run::in_window(100, 500);
    let after_sync = run.sync(100, 100).work(450, 450, 460).end(600);
    assert_eq!(
        (bound(&after_sync), busy_and_idle(&after_sync)),
        (Some(Bound::Host), (10, 390))
    );

    let mut run = Run::in_window(100, 500);
    (110..500)
        .step_by(10)
        .for_each(|ms| _ = run.work(ms, ms, ms + 1));
    let looping = run.sync(491, 499).end(600);
    assert_eq!(
        (bound(&looping), busy_and_idle(&looping)),
        (Some(Bound::Host), (39, 351))
    );
}

#[test]
fn each_window_has_an_opening_of_its_own() {
    let mut run = Run::in_window(100, 110);
    run.window(200, 210).work(100, 100, 250).work(200, 400, 500);
    let profile = run.end(600);
    assert_eq!(unseen(&profile, Blind::EarlierWork), [(250, 400)]);
    assert_eq!(busy_and_idle(&profile), (250, 0));
}

#[test]
fn the_place_of_a_lost_kernel_is_not_idle() {
    let mut run = Run::new(1);
    run.file.tally.dropped_by_cupti = 2;
    run.work(0, 0, 10).call_alone(1).work(2, 110, 120);
    let profile = run
        .call_alone(150)
        .sync(150, 160)
        .work(170, 170, 180)
        .end(180);
    assert_eq!(
        unseen(&profile, Blind::LostRecords),
        [(10, 110), (150, 160)]
    );
    assert_eq!(busy_and_idle(&profile), (30, 40));
}

#[test]
fn a_launch_that_failed_hides_nothing() {
    let profile = Run::new(1)
        .work(0, 0, 10)
        .call_alone(20)
        .work(50, 50, 60)
        .end(60);
    assert_eq!(
        (busy_and_idle(&profile), codes(&profile)),
        ((20, 40), vec![])
    );
}

#[test]
fn a_killed_process_is_observed_until_its_last_gpu_record() {
    let mut run = Run::new(1);
    let step = run.file.enter_range("step");
    run.launch = run.file.launch_site(&["main"]);
    for ms in (0..100).step_by(10) {
        run.file.range_span(step, ms * MS, 9 * MS);
        match ms {
            ..60 => run.work(ms, ms, ms + 10),
            _ => run.call_alone(ms),
        };
    }
    let profile = run.file.load();
    assert_eq!(
        (bound(&profile), busy_and_idle(&profile)),
        (Some(Bound::Gpu), (60, 0))
    );
    assert_eq!(unseen(&profile, Blind::EndedEarly), [(60, 99)]);
    let row = &json(&profile)["ranges"][0];
    assert_eq!((&row["count"], &row["launches"]), (&6.into(), &6.into()));
}

#[test]
fn a_warm_up_before_the_cap_gives_no_verdict_on_a_run_that_differs() {
    let with_later = |kernels| {
        let mut run = Run::new(1);
        (0..100)
            .step_by(10)
            .for_each(|ms| _ = run.work(ms, ms, ms + 1));
        run.cap(95, kernels).end(1000)
    };
    let (alike, busier) = (with_later(90), with_later(900));
    assert_eq!((bound(&alike), bound(&busier)), (Some(Bound::Host), None));
    assert_eq!(unseen(&busier, Blind::Capped), [(91, 1000)]);
    assert!(note(&busier, "no_verdict").contains("--max-size"));
    assert_eq!((findings(&alike).len(), findings(&busier).len()), (1, 0));
}

#[test]
fn kernels_past_the_cap_are_not_taken_for_overlap() {
    let share = |later_kernels| {
        let mut run = Run::new(1);
        run.kernel = run.file.kernel_with("k", |kernel| kernel.grid = [13, 1, 1]);
        (0..10).for_each(|ms| _ = run.work(ms, ms, ms + 1));
        if later_kernels > 0 {
            run.cap(10, later_kernels);
        }
        findings(&run.end(10 + later_kernels))[0].share
    };
    assert!((share(990) - share(0)).abs() < 0.001 && share(0) > 0.8);
}

#[test]
fn a_capped_process_blinds_the_others_on_its_gpu() {
    let (mut capped, mut other) = (Run::new(1), Run::new(2));
    capped.work(0, 0, 50).cap(50, 900).file.end(1000 * MS);
    other
        .work(50, 50, 51)
        .work(990, 990, 991)
        .file
        .end(1000 * MS);
    let profile = load_all(&[capped.file, other.file], Selection::default()).unwrap();
    assert_eq!(
        (bound(&profile), busy_and_idle(&profile)),
        (Some(Bound::Gpu), (50, 0))
    );
}

#[test]
fn work_that_starts_before_its_call_is_counted() {
    let mut run = Run::new(1);
    for (called_ns, start_ns) in [(MS, MS - 3 * US), (2 * MS, 2 * MS), (3 * MS, 3 * MS - US)] {
        let call = (run.launch, run.file.call(run.launch, called_ns, US));
        run.file.op(call, run.kernel, start_ns, 100 * US);
    }
    let profile = run.end(4);
    let message = note(&profile, "early_starts");
    assert!(
        message.starts_with("2 GPU operations") && message.contains("up to 3"),
        "{message}"
    );
}
