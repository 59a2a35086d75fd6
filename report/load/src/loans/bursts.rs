//! A thread's launches, and those of them that fall in each pause of another thread.

use std::ops::Range;

use gpuprof_terms::sum::add;

use super::waits::Pause;
use crate::idle::{Thread, Trace};
use crate::scan::Scan;

/// A call that puts work on a GPU.
pub struct Launch {
    pub start_ns: u64,
    pub correlation: u32,
    /// It is in no range but those that its own thread began.
    pub is_free: bool,
    pub has_range: bool,
    /// Its thread's time outside CUDA calls since the launch before.
    pub rest_ns: u64,
    /// The end of the last call before the next launch.
    pub done_ns: u64,
}

/// The launches of one thread during one pause of another.
pub struct Burst<'a> {
    pub pause: &'a Pause,
    pub launches: Range<usize>,
}

/// [`Launch::is_free`], by position in [`Trace::sites`].
pub fn free_sites(scan: &Scan, trace: &Trace) -> Vec<bool> {
    let mut is_free = vec![true; trace.sites.len()];
    for total in scan.sites.values() {
        let mut ranges = scan.tables.enclosing(total.site.range);
        is_free[total.index as usize] = ranges.all(|range| {
            (scan.range_threads.get(&range.id))
                .is_some_and(|threads| threads.contains(&total.site.thread))
        });
    }
    is_free
}

pub fn launches(trace: &Trace, thread: &Thread, is_free: &[bool]) -> Vec<Launch> {
    let (mut launches, mut rest_ns, mut at_ns) = (Vec::<Launch>::new(), 0, u64::MAX);
    for (call, made) in thread.calls.iter() {
        add(&mut rest_ns, call.start.saturating_sub(at_ns));
        at_ns = call.end;
        let site = &trace.sites[made.site as usize];
        if site.makes_work {
            launches.push(Launch {
                start_ns: call.start,
                correlation: made.correlation,
                is_free: is_free[made.site as usize],
                has_range: site.has_range,
                rest_ns: std::mem::take(&mut rest_ns),
                done_ns: call.end,
            });
        } else if let Some(last) = launches.last_mut() {
            last.done_ns = call.end;
        }
    }
    launches
}

pub fn bursts<'a>(mut pauses: &'a [Pause], launches: &[Launch]) -> Vec<Burst<'a>> {
    let before = |time_ns| launches.partition_point(|launch| launch.start_ns < time_ns);
    let (mut bursts, mut next) = (Vec::new(), 0);
    while let Some(launch) = launches.get(next) {
        let over = pauses.partition_point(|pause| pause.span.end <= launch.start_ns);
        let Some((pause, later)) = pauses[over..].split_first() else {
            break;
        };
        let inside = before(pause.span.start)..before(pause.span.end);
        (pauses, next) = (later, inside.end);
        if !inside.is_empty() {
            bursts.push(Burst {
                pause,
                launches: inside,
            });
        }
    }
    bursts
}
