//! Who called a function in which host samples fell.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{FrameId, StackId};
use gpuprof_report_types::HostCaller;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

use crate::context::Context;
use crate::distinct;

/// How many callers a label names, unless it takes more to tell it from another.
const NEAREST: usize = 2;

/// Nanoseconds, and samples.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight(pub u64, pub u64);

impl Weight {
    pub fn add(&mut self, more: Self) {
        add(&mut self.0, more.0);
        add(&mut self.1, more.1);
    }

    pub fn counted(self, by_samples: bool) -> u64 {
        if by_samples { self.1 } else { self.0 }
    }

    pub fn time_ns(self) -> Option<u64> {
        (self.0 > 0).then_some(self.0)
    }
}

/// Each of the function's stacks comes with the function's frame in it.
pub fn of(
    cx: &Context,
    stacks: &[(StackId, Option<FrameId>, Weight)],
    by_samples: bool,
) -> Vec<HostCaller> {
    let mut chains = BTreeMap::new();
    for &(stack, own, weight) in stacks {
        let frames = &cx.profile[stack].frames;
        let outer = frames.strip_suffix(own.as_slice()).unwrap_or(frames);
        let (sum, heaviest) = (chains.entry(outer)).or_insert((Weight::default(), (weight, stack)));
        sum.add(weight);
        *heaviest = (weight, stack).max(*heaviest);
    }
    let mut chains = Vec::from_iter(chains);
    chains.order_by_key(|&(_, (weight, _))| Reverse(weight));
    let label = |position: usize, most: usize| {
        let frames = chains[position].0.iter().rev();
        let frames = frames.map(|&frame| cx.labels.frame(frame));
        let own = frames.filter(|frame| !frame.system).take(most);
        Vec::from_iter(own.map(|frame| &*frame.label)).join(" ← ")
    };
    let mut labels = Vec::from_iter((0..chains.len()).map(|position| label(position, NEAREST)));
    for most in [2 * NEAREST, 4 * NEAREST] {
        distinct::lengthen(&mut labels, &|position| label(position, most));
    }
    let whole = total(chains.iter().map(|(_, (it, _))| it.counted(by_samples)));
    let rows = chains.iter().zip(labels);
    let rows = rows.map(|(&(_, (weight, (_, stack))), label)| HostCaller {
        label,
        stack: cx.stack(Some(stack).filter(|_| cx.request.needs.details)),
        samples: weight.1,
        time_ns: weight.time_ns(),
        share: ratio(weight.counted(by_samples), whole),
    });
    rows.collect()
}
