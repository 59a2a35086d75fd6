//! Which ranks were late in a step: they waited less than the others, and were busy instead.

use gpuprof_model::communication::Split;

/// A rank is late from this share of the step.
const LEAST_SHARE: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Late<'a> {
    /// The positions of the step, and of the rank in its group.
    pub row: usize,
    pub member: usize,
    pub late_ns: u64,
    pub is_last: bool,
    /// Otherwise it computed longer.
    pub on_host: bool,
    /// Where the time went, which may be the step before, and the same of a usual rank.
    pub own: &'a Split,
    pub usual: &'a Split,
}

/// A figure of each rank.
struct Figures {
    own: Vec<u64>,
    rising: Vec<(u64, usize)>,
}

impl Figures {
    fn of(row: &[&Split], figure: fn(&Split) -> u64) -> Self {
        let own: Vec<u64> = row.iter().map(|split| figure(split)).collect();
        let mut rising: Vec<_> = own.iter().copied().zip(0..).collect();
        rising.sort_unstable();
        Self { own, rising }
    }

    /// The median of the other ranks', with whose it is. Of two middle ones, the `upper` or lower.
    fn usual(&self, member: usize, upper: bool) -> (u64, usize) {
        let at = (self.own.len() - 2 + usize::from(upper)) / 2;
        let is_past_own = self.rising[at] >= (self.own[member], member);
        self.rising[at + usize::from(is_past_own)]
    }

    /// How far a rank is above the usual one, and which that is.
    fn excess(&self, member: usize) -> (u64, usize) {
        let (ns, usual) = self.usual(member, false);
        (self.own[member].saturating_sub(ns), usual)
    }
}

pub fn median(mut values: Vec<u64>) -> u64 {
    match values.len() {
        0 => 0,
        count => *values.select_nth_unstable(count / 2).1,
    }
}

pub fn step_ns(row: &[&Split]) -> u64 {
    median(row.iter().map(|split| split.duration_ns).collect())
}

/// In the order of the steps, each of which has two ranks or more. Sampled waits must differ by
/// more than `blur_ns`.
pub fn late_ranks<'a>(rows: &[Vec<&'a Split>], blur_ns: u64) -> Vec<Late<'a>> {
    let mut found = Vec::new();
    let mut before: Option<[Figures; 2]> = None;
    for (at, row) in rows.iter().enumerate() {
        let waiting = Figures::of(row, |split| split.waiting_ns);
        let busy = [Split::host_ns, |it: &Split| it.computing_ns].map(|it| Figures::of(row, it));
        let is_sampled = row.iter().any(|split| split.is_sampled);
        let least_ns =
            ((step_ns(row) as f64 * LEAST_SHARE) as u64).max(if is_sampled { blur_ns } else { 0 });
        let first = found.len();
        for member in 0..row.len() {
            let late_ns = (waiting.usual(member, true).0).saturating_sub(waiting.own[member]);
            if late_ns <= least_ns {
                continue;
            }
            // A step begins with its first kernel, so the loading of its input is in the one before.
            let steps = before.iter().map(|it| (at - 1, it)).chain([(at, &busy)]);
            let causes =
                steps.map(|(at, [host, gpu])| (at, host.excess(member), gpu.excess(member)));
            let is_enough = |ns: u64| ns >= late_ns / 2;
            let cause = causes
                .rev()
                .find(|(_, host, gpu)| is_enough(host.0.saturating_add(gpu.0)));
            // Without one, it was itself held up: by a send, or by another group.
            let Some((cause_at, host, gpu)) = cause else {
                continue;
            };
            // Kernel times are exact, and the host's may be chance.
            let on_host = host.0 > gpu.0 && gpu.0 < late_ns - late_ns / 10;
            found.push(Late {
                row: at,
                member,
                late_ns,
                is_last: false,
                on_host,
                own: rows[cause_at][member],
                usual: rows[cause_at][if on_host { host.1 } else { gpu.1 }],
            });
        }
        let last = found[first..].iter_mut().rev().max_by_key(|it| it.late_ns);
        last.into_iter().for_each(|late| late.is_last = true);
        before = Some(busy);
    }
    found
}

/// All of a rank's steps as one.
pub fn summed<'a>(steps: impl Iterator<Item = &'a Split>) -> Split {
    use gpuprof_terms::sum::add;
    let mut sum = Split::default();
    for step in steps {
        add(&mut sum.duration_ns, step.duration_ns);
        add(&mut sum.computing_ns, step.computing_ns);
        add(&mut sum.waiting_ns, step.waiting_ns);
        add(&mut sum.communicating_ns, step.communicating_ns);
        sum.is_sampled |= step.is_sampled;
        sum.work = sum.work.wrapping_add(step.work);
        sum.host.extend(&step.host);
    }
    sum
}
