//! A kernel's samples by source line, with the code inlined into each and the ties between them.

use std::collections::BTreeMap;

use gpuprof_model::{Kernel, Line, Place, Samples, Stalls, Wait};
use gpuprof_report_types::page::{Spot, Tie};
use gpuprof_terms::order::Order;

use super::sources::Files;
use crate::lines;

/// Samples by the place at the other end, and by the instruction that is waited for.
type Ties<'a> = BTreeMap<(&'a Place, &'static str), Samples>;

#[derive(Default)]
struct Sums<'a> {
    stalls: Stalls,
    own: Samples,
    /// The blame of the lines for which this is the innermost place in the user's own code.
    as_own_place: Samples,
    caused: Samples,
    unexplained: Samples,
    ptx: Option<String>,
    waits_for: Ties<'a>,
    waits_elsewhere: Ties<'a>,
    holds_up: Ties<'a>,
    inlined_into: Ties<'a>,
    inlines: Ties<'a>,
}

/// What a line waits or queues for, with the words for each.
fn waits(line: &Line) -> impl Iterator<Item = (&Wait, &'static str)> {
    let results = line.waits.iter().map(|wait| (wait, wait.kind.describe()));
    results.chain(line.behind.iter().map(|wait| (wait, "full pipe")))
}

/// The innermost place in the file of `viewer`: a load is that of `__ldg`'s caller, not of its header.
fn seen_from<'a>(viewer: &Place, line: &'a Line) -> &'a Place {
    (line.chain().find(|place| place.file == viewer.file)).unwrap_or(&line.place)
}

/// Heaviest first, and the position of the user's line that is most to blame.
pub fn of<'a>(kernel: &'a Kernel, files: &mut Files<'a, '_>) -> (Vec<Spot>, Option<usize>) {
    let mut ranked: Vec<_> = summed(kernel).into_iter().collect();
    ranked.order_by(|a, b| {
        b.1.stalls
            .total()
            .cycles
            .total_cmp(&a.1.stalls.total().cycles)
    });
    let positions: BTreeMap<&Place, usize> =
        ranked.iter().map(|&(place, _)| place).zip(0..).collect();
    let own_cycles = |at: usize| ranked[at].1.as_own_place.cycles;
    let hottest = (0..ranked.len()).min_by(|&a, &b| own_cycles(b).total_cmp(&own_cycles(a)));

    let whole = kernel.samples();
    let share = |samples: Samples| samples.share_of(whole).value;
    let ties = |ties: Ties| {
        let tie = |((place, instruction), samples)| Tie {
            spot: positions[place],
            instruction,
            share: share(samples),
        };
        let mut ties: Vec<Tie> = ties.into_iter().map(tie).collect();
        ties.order_by(|a, b| b.share.total_cmp(&a.share));
        ties
    };
    let spot = |(place, sums): (&Place, Sums)| {
        let samples = sums.stalls.total();
        let stall = |(reason, own): (&str, Samples)| {
            (reason.into(), share(own), own.share_of(samples).value)
        };
        Spot {
            place: files.place(kernel, place),
            label: files.labels.files.place(kernel, place),
            ptx: sums.ptx,
            samples: samples.count,
            share: samples.share_of(whole),
            is_call: sums.own.cycles < samples.cycles / 2.0,
            caused: kernel.causes_known.then(|| share(sums.caused)),
            unexplained: share(sums.unexplained),
            stalls: sums.stalls.ranked().into_iter().map(stall).collect(),
            waits_for: ties(sums.waits_for),
            waits_elsewhere: ties(sums.waits_elsewhere),
            holds_up: ties(sums.holds_up),
            inlined_into: ties(sums.inlined_into),
            inlines: ties(sums.inlines),
        }
    };
    (ranked.into_iter().map(spot).collect(), hottest)
}

fn summed(kernel: &Kernel) -> BTreeMap<&Place, Sums<'_>> {
    let mut spots = BTreeMap::<&Place, Sums>::new();
    let passes = |line: &Line, place: &Place| line.chain().any(|own| own == place);
    for line in &kernel.lines {
        let (places, samples) = (Vec::from_iter(line.chain()), line.samples());
        for (depth, &place) in once_each(&places) {
            let sums = spots.entry(place).or_default();
            sums.stalls.merge(&line.stalls);
            sums.caused.merge(line.caused.total());
            sums.unexplained.merge(line.cause_not_found);
            if place == line.own_place() {
                sums.as_own_place.merge(lines::blamed(kernel, line).total());
            }
            match depth.checked_sub(1) {
                Some(inner) => tie(&mut sums.inlines, places[inner], "", samples),
                None => {
                    sums.own.merge(samples);
                    sums.ptx = sums.ptx.take().or_else(|| lines::ptx(kernel, line));
                }
            }
            if let Some(&outer) = places.get(depth + 1) {
                tie(&mut sums.inlined_into, outer, "", samples);
            }
            for (wait, what) in waits(line) {
                let cause = &kernel.lines[wait.line];
                tie(
                    &mut sums.waits_for,
                    seen_from(place, cause),
                    what,
                    wait.samples,
                );
                if !passes(cause, place) {
                    tie(
                        &mut sums.waits_elsewhere,
                        seen_from(place, cause),
                        what,
                        wait.samples,
                    );
                }
            }
        }
        for (wait, what) in waits(line) {
            let causes = Vec::from_iter(kernel.lines[wait.line].chain());
            for (_, &place) in once_each(&causes).filter(|&(_, place)| !passes(line, place)) {
                let held = &mut spots.entry(place).or_default().holds_up;
                tie(held, seen_from(place, line), what, wait.samples);
            }
        }
    }
    spots
}

/// A function that is inlined into itself passes a place twice.
fn once_each<T: PartialEq>(places: &[T]) -> impl Iterator<Item = (usize, &T)> {
    (places.iter().enumerate()).filter(|&(depth, place)| !places[..depth].contains(place))
}

fn tie<'a>(ties: &mut Ties<'a>, to: &'a Place, instruction: &'static str, samples: Samples) {
    ties.entry((to, instruction)).or_default().merge(samples);
}
