//! Samples a thread that waits in the kernel, which perf cannot see.
//!
//! The thread is looked at on each tick. Ticks come at random times, so the chance of finding it in a
//! wait is that wait's share of the time, however short the wait is.

use std::io;

use gpuprof_record::{HostSample, ThreadId, ThreadState};

use super::stacks::{Stacks, Subject};
use crate::target::{Activity, Target};

#[derive(Clone, Copy)]
pub struct Tick {
    pub time_ns: u64,
    /// The time since the previous tick, as it was planned and as it was.
    pub planned_ns: u64,
    pub elapsed_ns: u64,
}

pub struct Watch {
    target: Target,
    /// The thread's CPU time at the previous tick.
    pub cpu_ns: Option<u64>,
    /// The wait that it was found in then, with the time that has not been sent yet.
    wait: Option<HostSample>,
}

impl Watch {
    pub fn new(target: Target, thread: ThreadId) -> Self {
        Self {
            target,
            cpu_ns: target.cpu_ns(thread),
            wait: None,
        }
    }

    pub fn look(
        &mut self,
        tick: Tick,
        subject: &mut Subject,
        stacks: &mut Stacks,
        samples: &mut Vec<HostSample>,
    ) -> io::Result<()> {
        let (target, thread) = (self.target, subject.id);
        let cpu_ns = target.cpu_ns(thread);
        let before_ns = std::mem::replace(&mut self.cpu_ns, cpu_ns);
        let ran_ns = cpu_ns
            .zip(before_ns)
            .map(|(now, before)| now.saturating_sub(before));
        if let (Some(0), Some(wait)) = (ran_ns, &mut self.wait) {
            wait.time_ns = tick.time_ns;
            wait.weight_ns += tick.elapsed_ns;
            return Ok(());
        }
        self.send(samples);
        self.wait = None;
        let Activity::Blocked { sp, pc } = target.activity(thread)? else {
            return Ok(());
        };
        // A tick may be late because this very thread held the CPU, and that time was no wait.
        let late_ns = tick.elapsed_ns.saturating_sub(tick.planned_ns);
        let weight_ns = tick.planned_ns + ran_ns.map_or(0, |ran_ns| late_ns.saturating_sub(ran_ns));
        let stood_still = || target.cpu_ns(thread) == cpu_ns;
        self.wait = stacks
            .of_blocked(subject, sp, pc, stood_still)
            .map(|stack| HostSample {
                time_ns: tick.time_ns,
                weight_ns,
                thread,
                state: ThreadState::Blocked,
                stack,
            });
        Ok(())
    }

    pub fn send(&mut self, samples: &mut Vec<HostSample>) {
        if let Some(wait) = self.wait.as_mut().filter(|wait| wait.weight_ns > 0) {
            samples.push(*wait);
            wait.weight_ns = 0;
        }
    }
}
