//! Which stretches of time are known, and why the others are not.

use std::ops::Range;

use gpuprof_terms::Blind;

use crate::intervals::Intervals;

/// Every share, verdict and idle time is taken over `seen` alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    pub seen: Intervals,
    /// Rising. They overlap neither each other nor `seen`.
    pub unseen: Vec<Unseen>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unseen {
    pub span: Range<u64>,
    pub why: Blind,
}

impl Observed {
    pub fn whole(span: Range<u64>) -> Self {
        Self {
            seen: span.into(),
            unseen: Vec::new(),
        }
    }

    /// What is unseen already keeps its reason.
    pub fn hide(&mut self, time: &Intervals, why: Blind) {
        let hidden = self.seen.intersection(time);
        self.seen = self.seen.without(time);
        self.add_unseen(&hidden, why);
    }

    fn add_unseen(&mut self, time: &Intervals, why: Blind) {
        self.unseen
            .extend(time.iter().map(|span| Unseen { span, why }));
        self.unseen.sort_by_key(|unseen| unseen.span.start);
    }

    pub fn unseen_for(&self, why: Blind) -> impl Iterator<Item = Range<u64>> {
        let own = self.unseen.iter().filter(move |unseen| unseen.why == why);
        own.map(|unseen| unseen.span.clone())
    }

    pub fn unseen_ns(&self, why: Blind) -> u64 {
        self.unseen_for(why).map(|span| span.end - span.start).sum()
    }

    /// Narrows it to a selection, whose times are not known once the timeline has ended.
    pub fn select(&mut self, time: &Intervals) {
        self.seen = self.seen.intersection(time);
        for Unseen { span, why } in std::mem::take(&mut self.unseen) {
            match why {
                Blind::Capped => self.unseen.push(Unseen { span, why }),
                _ => (self.unseen).extend(time.within(span).map(|span| Unseen { span, why })),
            }
        }
    }

    /// The part in a stretch of time.
    pub fn within(&self, time: &Intervals) -> Self {
        let unseen = self.unseen.iter().flat_map(|&Unseen { ref span, why }| {
            time.within(span.clone())
                .map(move |span| Unseen { span, why })
        });
        Self {
            seen: self.seen.intersection(time),
            unseen: unseen.collect(),
        }
    }

    /// Of a GPU that several processes use. `hidden` is the time in which one of them had work on it
    /// that is not on the timeline, so that the others' gaps are no idle time.
    pub fn shared(parts: &[&Self], hidden: &[&Unseen]) -> Self {
        let seen: Intervals = parts.iter().flat_map(|part| part.seen.iter()).collect();
        let mut shared = Self {
            seen: seen.clone(),
            unseen: Vec::new(),
        };
        for why in Blind::ALL {
            let own = hidden.iter().filter(|unseen| unseen.why == why);
            shared.hide(&own.map(|unseen| unseen.span.clone()).collect(), why);
        }
        let mut taken = seen;
        for why in Blind::ALL {
            let time: Intervals = parts.iter().flat_map(|part| part.unseen_for(why)).collect();
            shared.add_unseen(&time.without(&taken), why);
            taken = taken.iter().chain(time.iter()).collect();
        }
        shared
    }

    /// On another time axis. `shift` keeps the order of times.
    pub fn shifted(&self, shift: impl Fn(u64) -> u64) -> Self {
        let moved = |span: Range<u64>| shift(span.start)..shift(span.end);
        let unseen = self.unseen.iter().map(|unseen| Unseen {
            span: moved(unseen.span.clone()),
            why: unseen.why,
        });
        Self {
            seen: self.seen.iter().map(moved).collect(),
            unseen: unseen.filter(|unseen| !unseen.span.is_empty()).collect(),
        }
    }
}
