//! The Python frames of another thread, which may be running. They are read through the kernel, twice,
//! and only those that stood still between the two readings are kept.

use std::sync::Arc;

use gpuprof_record::{ThreadId, limits};
use rustc_hash::FxHashMap;

use super::chain::{self, Link, PythonFrame, field, mix};
use super::code::{self, Backward, Code, Stamp};
use super::finder::Python;
use super::interpreter::Interpreter;
use super::layout::{Layout, RESUMABLE_FLAGS, THREAD_NEXT};
use crate::memory::{Checked, Memory};
use crate::target::Target;
use gpuprof_process::clock;

const MAX_THREADS: usize = 4096;
const MAX_TRIES: usize = 6;
const MAX_STAMPS: usize = 10_000;
/// Checking a code object takes up to four system calls, so that of an outer frame is trusted this long.
const STAMP_LIFE_NS: u64 = 10_000_000;
/// The frames whose code is checked every time. A wait may lie this deep under `backward`.
const INNER_FRAMES: usize = 4;

#[derive(Clone, Copy)]
pub struct PythonThread {
    /// The address of its `PyThreadState`.
    state: u64,
    pub pthread: u64,
    /// 3.10 does not keep it.
    pub id: Option<ThreadId>,
}

pub struct PythonStack {
    /// Innermost first, and never empty.
    pub frames: Vec<PythonFrame>,
    pub digest: u64,
    /// Whether one of the innermost frames runs a backward pass.
    pub backward: Option<Backward>,
}

pub struct OtherFrames {
    memory: Checked,
    readings: [Vec<Link>; 2],
    /// By the address of the code object, with the time of the check.
    stamps: FxHashMap<u64, (Stamp, u64)>,
}

impl OtherFrames {
    pub fn new(target: Target) -> Self {
        Self {
            memory: Checked::new(target),
            readings: Default::default(),
            stamps: FxHashMap::default(),
        }
    }

    /// The threads of the main interpreter.
    pub fn threads(&mut self, interpreter: &Interpreter) -> Vec<PythonThread> {
        self.memory.forget();
        let first = interpreter.first_thread(&mut self.memory);
        let (mut threads, mut next) = (Vec::new(), first);
        while let Some(thread) = next.and_then(|state| self.thread_at(interpreter, state))
            && threads.len() < MAX_THREADS
        {
            threads.push(thread);
            next = field(&mut self.memory, thread.state, THREAD_NEXT);
        }
        threads
    }

    fn thread_at(&mut self, interpreter: &Interpreter, state: u64) -> Option<PythonThread> {
        let layout = &interpreter.layout;
        let id = layout
            .thread_id
            .and_then(|offset| field(&mut self.memory, state, offset));
        Some(PythonThread {
            state,
            pthread: field(&mut self.memory, state, layout.thread_pthread)?,
            id: id.map(|id| ThreadId(id as u32)),
        })
    }

    /// Finds a thread by its id, or where that is not kept, by whose evaluation loop is in `stack`.
    pub fn find_thread(
        &mut self,
        interpreter: &Interpreter,
        id: ThreadId,
        stack: std::ops::Range<u64>,
    ) -> Option<PythonThread> {
        let threads = self.threads(interpreter);
        // A state that is being made for a new thread has its maker's id at first, and is listed first.
        threads.into_iter().rfind(
            |thread| match (thread.id, interpreter.layout.thread_cframe) {
                (None, Some(offset)) => field(&mut self.memory, thread.state, offset)
                    .is_some_and(|cframe| stack.contains(&cframe)),
                (own, _) => own == Some(id),
            },
        )
    }

    /// Gives `None` when the thread has no frames, has ended, or was caught changing them.
    pub fn read(
        &mut self,
        python: &Python,
        interpreter: &Interpreter,
        thread: PythonThread,
    ) -> Option<PythonStack> {
        for links in &mut self.readings {
            (0..MAX_TRIES).find_map(|_| {
                read_whole_chain(&interpreter.layout, thread, &mut self.memory, links)
            })?;
        }
        if self.thread_at(interpreter, thread.state)?.pthread != thread.pthread {
            return None;
        }
        let skipped = self.readings[1].len() - steady_frames(&self.readings[0], &self.readings[1]);
        let mut stack = PythonStack {
            frames: Vec::new(),
            digest: 0,
            backward: None,
        };
        let now_ns = clock::now_ns();
        for index in skipped..self.readings[1].len() {
            let link = self.readings[1][index];
            let is_inner = index - skipped < INNER_FRAMES;
            let trusted_from_ns = if is_inner {
                u64::MAX
            } else {
                now_ns.saturating_sub(STAMP_LIFE_NS)
            };
            let (stamp, code) = self.code_at(python, interpreter, link.code, trusted_from_ns)?;
            stack.frames.extend(code.frame(&interpreter.layout, &link)?);
            stack.digest = mix(stack.digest, stamp.0.wrapping_add(link.position as u64));
            stack.backward = stack.backward.max(code.backward.filter(|_| is_inner));
        }
        (!stack.frames.is_empty()).then_some(stack)
    }

    fn code_at(
        &mut self,
        python: &Python,
        interpreter: &Interpreter,
        address: u64,
        trusted_from_ns: u64,
    ) -> Option<(Stamp, Arc<Code>)> {
        let stamp = match self.stamps.get(&address) {
            Some(&(stamp, checked_ns)) if checked_ns >= trusted_from_ns => stamp,
            _ => {
                let stamp = code::stamp(interpreter, address, &mut self.memory)?;
                if self.stamps.len() >= MAX_STAMPS {
                    self.stamps.clear();
                }
                self.stamps.insert(address, (stamp, clock::now_ns()));
                stamp
            }
        };
        let is_intact = |memory: &mut Checked| {
            memory.forget();
            code::stamp(interpreter, address, memory) == Some(stamp)
        };
        let learn = || {
            python.codes.learn(
                &interpreter.layout,
                (address, stamp),
                &mut self.memory,
                is_intact,
            )
        };
        Some((stamp, python.codes.known(stamp).or_else(learn)?))
    }
}

/// A generator that yields while it is being read is cut off from its callers.
fn read_whole_chain(
    layout: &Layout,
    thread: PythonThread,
    memory: &mut Checked,
    links: &mut Vec<Link>,
) -> Option<()> {
    memory.forget();
    chain::read(layout, thread.state, memory, links)?;
    match links.last() {
        Some(outermost) if links.len() <= limits::STACK_DEPTH => {
            let flags = memory.int(outermost.code.wrapping_add(layout.code_flags))?;
            (flags & RESUMABLE_FLAGS == 0).then_some(())
        }
        _ => Some(()),
    }
}

/// How many of the outermost frames both readings have. The innermost of those may have moved on to
/// another instruction, but then what it called is not known.
fn steady_frames(first: &[Link], second: &[Link]) -> usize {
    let pairs = || first.iter().rev().zip(second.iter().rev());
    let equal = pairs()
        .take_while(|(first, second)| {
            (first.code, first.position) == (second.code, second.position)
        })
        .count();
    let moved_on = pairs()
        .nth(equal)
        .is_some_and(|(first, second)| first.code == second.code);
    equal + usize::from(moved_on)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(frames: &[(u64, i64)]) -> Vec<Link> {
        let link = |&(code, position)| Link {
            code,
            position,
            anchor: 0,
        };
        frames.iter().rev().map(link).collect()
    }

    #[test]
    fn a_callee_is_dropped_when_its_caller_moved_between_the_readings() {
        let before = chain(&[(1, 5), (2, 7), (3, 1)]);
        assert_eq!(steady_frames(&before, &before), 3);
        assert_eq!(steady_frames(&before, &chain(&[(1, 5), (2, 7), (3, 9)])), 3);
        assert_eq!(steady_frames(&before, &chain(&[(1, 5), (2, 8), (3, 1)])), 2);
        assert_eq!(steady_frames(&before, &chain(&[(1, 5), (4, 7), (3, 1)])), 1);
        assert_eq!(steady_frames(&before, &chain(&[])), 0);
    }
}
