//! What a process is doing, in words that are equal for ranks that do the same.

use gpuprof_model::fold::{Role, role};
use gpuprof_model::{FrameKind, StackId};
use gpuprof_record::Operation;
use gpuprof_record::snapshot::{Backlog, ThreadSnapshot};
use gpuprof_terms::format::shortened;

use super::moment::Moment;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Waits,
    Is,
    Waited,
    Was,
    Does,
    Has,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct State {
    verb: Verb,
    rest: String,
    /// Where it waits. Ranks that wait for the same thing in different places are not alike.
    pub place: Option<String>,
}

impl State {
    pub fn new(verb: Verb, rest: impl Into<String>) -> Self {
        let (rest, place) = (rest.into(), None);
        Self { verb, rest, place }
    }

    /// Whether anything is known of what it does or did.
    pub fn has_ended_unseen(&self) -> bool {
        self.verb == Verb::Has && self.rest == "ended"
    }

    pub fn words(&self, processes: usize) -> String {
        let (one, many) = match self.verb {
            Verb::Waits => ("waits", "wait"),
            Verb::Is => ("is", "are"),
            Verb::Waited => ("waited", "waited"),
            Verb::Was => ("was", "were"),
            Verb::Does => ("does", "do"),
            Verb::Has => ("has", "have"),
        };
        format!("{} {}", if processes == 1 { one } else { many }, self.rest)
    }
}

fn with_article(operation: Operation) -> String {
    let name = operation.name();
    format!("{} {name}", if name.starts_with('a') { "an" } else { "a" })
}

fn collective<'a>(at: &Moment, streams: impl Iterator<Item = &'a Backlog>) -> Option<Operation> {
    let launches = streams.flat_map(|backlog| &backlog.launches);
    let collectives = launches.filter_map(|it| Some((it.time_ns, at.work(it.work).1?)));
    collectives.min().map(|(_, operation)| operation)
}

/// The streams that a thread may be waiting for: all, unless its call names one that has a backlog.
fn awaited<'a>(at: &Moment<'a>, thread: &ThreadSnapshot) -> Vec<&'a Backlog> {
    let (streams, named) = (&at.snapshot.streams, thread.call.and_then(|it| it.stream));
    let own = streams.iter().find(|it| Some(it.stream) == named);
    own.map_or_else(|| streams.iter().collect(), |own| vec![own])
}

/// `None` unless the thread is in a wait, and some launch is unfinished.
pub fn waits_for(at: &Moment, thread: &ThreadSnapshot) -> Option<String> {
    thread.call.filter(|call| call.waits)?;
    let mut names = Vec::new();
    for launch in awaited(at, thread).into_iter().flat_map(|it| &it.launches) {
        let name = format!("`{}`", shortened(&at.work(launch.work).0, 60));
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match &names[..] {
        [] => None,
        [only] => Some(only.clone()),
        [first, second] => Some(format!("{first} or {second}")),
        [first, .., last] => Some(format!("{first}, {last} or another launch")),
    }
}

/// The driver function that a thread is in, by its own word or by its stack.
pub fn call(at: &Moment, thread: &ThreadSnapshot) -> Option<String> {
    let by_stack = || {
        let leaf = &at.cx.profile[at.cx.profile[at.stack(thread.stack)?].leaf?];
        let is_named = role(leaf) == Role::Cuda && leaf.function.starts_with("cu");
        is_named.then(|| leaf.function.to_string())
    };
    (thread.call.map(|call| at.name(call.api).into())).or_else(by_stack)
}

/// The thread that tells most about its process: not one that only waits for another to end.
fn principal<'a>(at: &Moment<'a>) -> Option<&'a ThreadSnapshot> {
    let threads = at.snapshot.threads.iter().rev();
    threads.max_by_key(|thread| {
        let frames = || at.cx.profile.frames_of(at.stack(thread.stack));
        let joins = frames().any(|frame| match frame.kind {
            FrameKind::Python => {
                frame.function.ends_with("Thread.join") || *frame.function == *"_shutdown"
            }
            _ => frame.function.contains("pthread_") && frame.function.contains("join"),
        });
        let is_main = thread.id.0 == at.process.info.pid;
        let in_python = frames().any(|frame| frame.kind == FrameKind::Python);
        let waits = thread.call.is_some_and(|call| call.waits);
        (
            waits,
            thread.calls_cuda || is_main,
            !joins,
            in_python,
            thread.calls_cuda,
        )
    })
}

fn function(at: &Moment, stack: Option<StackId>) -> Option<String> {
    let frame = (at.cx.labels.site(stack)).or_else(|| at.cx.profile[stack?].leaf)?;
    Some(format!(
        "`{}`",
        shortened(&at.cx.profile[frame].short_name(), 60)
    ))
}

pub fn of(at: &Moment) -> State {
    let (waits, is) = match at.process.running {
        true => (Verb::Waits, Verb::Is),
        false => (Verb::Waited, Verb::Was),
    };
    let thread = principal(at);
    let stack = thread.and_then(|thread| at.stack(thread.stack));
    if let Some(thread) = thread.filter(|it| it.call.is_some_and(|call| call.waits)) {
        let rest = match (
            collective(at, awaited(at, thread).into_iter()),
            waits_for(at, thread),
        ) {
            (Some(operation), _) => format!("in {}", with_article(operation)),
            (None, Some(launches)) => format!("for {launches}"),
            (None, None) => format!("in {}", call(at, thread).unwrap_or_default()),
        };
        let site = at.cx.labels.site(stack);
        return State {
            place: site.map(|site| at.cx.labels.frame(site).label.clone()),
            ..State::new(waits, rest)
        };
    }
    let place = function(at, stack).unwrap_or_else(|| "a place that could not be seen".into());
    let backlog = collective(at, at.snapshot.streams.iter());
    State::new(
        is,
        match backlog
            .filter(|_| at.snapshot.evidence == gpuprof_record::snapshot::Evidence::Records)
        {
            Some(operation) => format!("in {place}, with {} under way", with_article(operation)),
            None => format!("in {place}"),
        },
    )
}
