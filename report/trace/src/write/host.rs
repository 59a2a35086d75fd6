//! Follows all threads through time, to give each call its ranges and its stack.

use gpuprof_record::{
    Call, CallKind, HostSample, NameId, Range, RangeId, RangeSpan, Record, Site, SiteId,
    ThreadState,
};

use super::nest::Nest;
use super::output::Output;
use super::stacks::{Node, Stacks};
use crate::error::Error;
use crate::read::{Capture, Described, Events, HostCall, Label, Role, Span};
use crate::table::Table;

#[derive(Default)]
struct Thread {
    ranges: Nest<(RangeId, Option<Described>)>,
    frames: Nest<u32>,
    has_python: bool,
    /// It is the autograd engine's, and works for the thread that called `backward`.
    is_helper: bool,
    in_backward_until_ns: Option<i64>,
    is_capturing: bool,
    /// Its latest call, with its end.
    last_call: Option<(i64, Made)>,
    /// `None` if it is not sampled.
    next_sample_ns: Option<i64>,
}

/// A call as it was written.
#[derive(Clone, Copy)]
pub struct Made {
    pub correlation: u32,
    pub site: SiteId,
}

pub struct Host<'a> {
    events: &'a Events,
    texts: &'a [String],
    threads: Vec<Thread>,
    /// The thread that last ran an operator outside autograd.
    forward: Option<usize>,
    pub ranges: Table<(Option<RangeId>, NameId)>,
    pub sites: Table<Site>,
    stacks: Stacks,
    period_ns: i64,
    between: NameId,
    /// By label.
    range_names: &'a [NameId],
    /// The calls that were made inside a collective, by their new correlation, which rises.
    pub collectives: Vec<(u32, Described)>,
}

pub struct Settings<'a> {
    pub start_ns: i64,
    pub period_ns: i64,
    /// Names the frame of a thread that is in no operator.
    pub between: NameId,
    pub range_names: &'a [NameId],
    /// By thread.
    pub sampled: &'a [bool],
}

impl<'a> Host<'a> {
    pub fn new(events: &'a Events, texts: &'a [String], settings: Settings<'a>) -> Self {
        let thread = |&is_sampled: &bool| Thread {
            next_sample_ns: is_sampled
                .then(|| settings.start_ns.saturating_add(settings.period_ns)),
            ..Thread::default()
        };
        let mut threads: Vec<Thread> = settings.sampled.iter().map(thread).collect();
        for label in &events.labels.items {
            threads[label.thread as usize].has_python |= label.role == Role::Python;
        }
        Self {
            events,
            texts,
            threads,
            forward: None,
            ranges: Table::default(),
            sites: Table::default(),
            stacks: Stacks::default(),
            period_ns: settings.period_ns,
            between: settings.between,
            range_names: settings.range_names,
            collectives: Vec::new(),
        }
    }

    /// The thread whose ranges and stack lie around this one's.
    fn lender(&self, thread: usize) -> Option<&Thread> {
        let forward = self.forward.filter(|_| self.threads[thread].is_helper)?;
        Some(&self.threads[forward])
    }

    pub fn span(&mut self, span: Span, out: &mut Output) -> Result<(), Error> {
        let label = self.events.labels[span.label];
        let (at, start_ns, end_ns) = (label.thread as usize, span.start_ns, span.end_ns);
        self.sample(at, start_ns, out)?;
        self.follow_autograd(label, span);
        if label.role != Role::Python {
            self.range(label, span, out)?;
        }
        // Where there are Python frames, they say better than an annotation does where the thread is.
        if label.role == Role::Step || label.role == Role::Annotation && self.threads[at].has_python
        {
            return Ok(());
        }
        let own = self.threads[at].frames.around(start_ns, end_ns);
        let lent = || self.lender(at)?.frames.around(start_ns, end_ns);
        let node = self.stacks.nodes.add(Node {
            parent: own.or_else(lent),
            name: match label.role {
                Role::Annotation => self.range_names[span.label as usize],
                _ => label.name,
            },
            borrows: own.is_none(),
        })?;
        self.threads[at].frames.begin(start_ns, end_ns, node);
        Ok(())
    }

    fn follow_autograd(&mut self, label: Label, span: Span) {
        let at = label.thread as usize;
        let thread = &mut self.threads[at];
        let is_inside = (thread.in_backward_until_ns).is_some_and(|ns| span.start_ns <= ns);
        match label.role {
            Role::Backward => {
                thread.in_backward_until_ns = thread.in_backward_until_ns.max(Some(span.end_ns));
                thread.is_helper |= self.forward != Some(at);
            }
            Role::Step => (self.forward, thread.is_helper) = (Some(at), false),
            Role::Operator if !is_inside && !thread.is_helper => self.forward = Some(at),
            _ => {}
        }
    }

    fn range(&mut self, label: Label, span: Span, out: &mut Output) -> Result<(), Error> {
        let (at, start_ns, end_ns) = (label.thread as usize, span.start_ns, span.end_ns);
        let around = |thread: &Thread| thread.ranges.around(start_ns, end_ns);
        let outer = around(&self.threads[at]).or_else(|| around(self.lender(at)?));
        let (parent, name) = (outer.map(|it| it.0), self.range_names[span.label as usize]);
        let known = self.ranges.items.len();
        let id = RangeId(self.ranges.add((parent, name))?);
        if self.ranges.items.len() > known {
            out.push(Record::Range(Range {
                id,
                parent,
                domain: None,
                name,
            }));
        }
        let collective = Described::within(label.collective, outer.and_then(|it| it.1));
        (self.threads[at].ranges).begin(start_ns, end_ns, (id, collective));
        out.spans.push(RangeSpan {
            start_ns: out.time_ns(start_ns),
            duration_ns: end_ns.abs_diff(start_ns),
            thread: self.events.threads[label.thread],
            range: id,
        });
        out.settle();
        Ok(())
    }

    /// A call of the driver inside one of the runtime counts as that one.
    pub fn call(
        &mut self,
        call: HostCall,
        correlation: u32,
        out: &mut Output,
    ) -> Result<Option<Made>, Error> {
        let caller = self.events.callers[call.caller];
        let (at, start_ns, end_ns) = (caller.thread as usize, call.start_ns, call.end_ns);
        let thread = &mut self.threads[at];
        if let Some(capture) = caller.capture {
            thread.is_capturing = capture == Capture::Begins;
        }
        let kind = match caller.kind {
            None => return Ok(None),
            Some(CallKind::Launch | CallKind::AsyncCopy) if thread.is_capturing => {
                CallKind::GraphBuild
            }
            Some(kind) => kind,
        };
        let encloses = |&(until_ns, outer): &(i64, Made)| {
            start_ns < until_ns && end_ns <= until_ns && self.sites[outer.site.0].api != caller.api
        };
        let outer = thread.last_call.filter(encloses);
        // Zero durations tie with the start of the next call, which is no sign of nesting.
        if let Some((_, outer)) = outer.filter(|_| end_ns > start_ns) {
            return Ok(Some(outer));
        }
        let range_of = |thread: &Thread| thread.ranges.at(start_ns, end_ns);
        let range = range_of(&self.threads[at]).or_else(|| range_of(self.lender(at)?));
        let node = self.threads[at].frames.at(start_ns, end_ns);
        let stack = node.map(|node| self.stacks.id(node, self.texts, out));
        let site = Site {
            thread: self.events.threads[caller.thread],
            api: caller.api,
            kind,
            stack: stack.transpose()?,
            range: range.map(|it| it.0),
            captured_by: None,
        };
        let known = self.sites.items.len();
        let id = SiteId(self.sites.add(site)?);
        if self.sites.items.len() > known {
            out.push(Record::Site { id, site });
        }
        (self.collectives).extend(range.and_then(|it| Some((correlation, it.1?))));
        out.calls.push(Call {
            start_ns: out.time_ns(start_ns),
            duration_ns: end_ns.abs_diff(start_ns),
            correlation,
            site: id,
        });
        out.settle();
        let made = Made {
            correlation,
            site: id,
        };
        self.threads[at].last_call = Some((end_ns, made));
        Ok(Some(made))
    }

    /// Reads a thread's stack at each tick before a time.
    fn sample(&mut self, at: usize, until_ns: i64, out: &mut Output) -> Result<(), Error> {
        let thread = &mut self.threads[at];
        while let Some(time_ns) = thread.next_sample_ns.filter(|&ns| ns < until_ns) {
            thread.next_sample_ns = time_ns.checked_add(self.period_ns);
            let mut node = thread.frames.around(time_ns, time_ns);
            // Any other thread may have ended, or have nothing to do.
            if node.is_none() && self.forward == Some(at) {
                node = Some(self.stacks.nodes.add(Node {
                    parent: None,
                    name: self.between,
                    borrows: false,
                })?);
            }
            if let Some(node) = node {
                let sample = HostSample {
                    time_ns: out.time_ns(time_ns),
                    weight_ns: self.period_ns.unsigned_abs(),
                    thread: self.events.threads[at as u32],
                    state: ThreadState::Traced,
                    stack: self.stacks.id(node, self.texts, out)?,
                };
                out.samples.push(sample);
                out.settle();
            }
        }
        Ok(())
    }

    pub fn finish(&mut self, end_ns: i64, out: &mut Output) -> Result<(), Error> {
        (0..self.threads.len()).try_for_each(|at| self.sample(at, end_ns, out))
    }
}
