//! What a line waits for, and what it holds up, in words.

use std::collections::BTreeMap;

use gpuprof_model::{InstructionKind, Kernel, Line, Place, Samples, Wait};
use gpuprof_terms::order::Order;

use crate::files::FileLabels;

/// With less of a line's samples, a wait explains too little to mention.
const MUCH: f64 = 0.25;
/// Of the waits of one kind, a place with less is not listed.
const LISTED: f64 = 0.125;

/// The heaviest sort of wait among some, with the places at its other end.
struct Main<'a> {
    kind: InstructionKind,
    is_queue: bool,
    /// Heaviest first.
    places: Vec<&'a Place>,
}

/// With whether each is a wait for room in a pipe.
fn waits_of(line: &Line) -> impl Iterator<Item = (&Wait, bool)> {
    let results = line.waits.iter().map(|wait| (wait, false));
    results.chain(line.behind.iter().map(|wait| (wait, true)))
}

fn main<'a>(
    waits: impl Iterator<Item = ((&'a Wait, bool), &'a Place)>,
    whole: Samples,
) -> Option<Main<'a>> {
    let mut sorts = BTreeMap::<_, BTreeMap<&Place, f64>>::new();
    for ((wait, is_queue), place) in waits {
        *sorts
            .entry((wait.kind, is_queue))
            .or_default()
            .entry(place)
            .or_default() += wait.samples.cycles;
    }
    let summed = sorts
        .into_iter()
        .map(|(sort, places)| (places.values().sum::<f64>(), sort, places));
    let (sum, (kind, is_queue), places) = summed.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let mut places: Vec<_> = places.into_iter().collect();
    places.order_by(|a, b| b.1.total_cmp(&a.1));
    let listed = places
        .iter()
        .skip(1)
        .take_while(|&&(_, cycles)| cycles >= sum * LISTED)
        .count();
    let places = places
        .into_iter()
        .take(1 + listed)
        .map(|(place, _)| place)
        .collect();
    (sum >= whole.cycles * MUCH).then_some(Main {
        kind,
        is_queue,
        places,
    })
}

/// `line 3`, `lines 3, 4`, or with files where some are not in that of `viewer`.
fn named(files: &FileLabels, kernel: &Kernel, places: &[&Place], viewer: &Place) -> String {
    if places.iter().any(|place| place.file != viewer.file) {
        let labels: Vec<_> = places
            .iter()
            .map(|place| files.place(kernel, place))
            .collect();
        return labels.join(", ");
    }
    let numbers: Vec<_> = places.iter().map(|place| place.line.to_string()).collect();
    format!(
        "{} {}",
        if numbers.len() == 1 { "line" } else { "lines" },
        numbers.join(", ")
    )
}

fn sentence(
    files: &FileLabels,
    kernel: &Kernel,
    main: &Main,
    [waiting, causes]: [&[&Place]; 2],
    viewer: &Place,
) -> String {
    let verb = match (main.is_queue, waiting.len()) {
        (true, 1) => "queues behind",
        (true, _) => "queue behind",
        (false, 1) => "waits for",
        (false, _) => "wait for",
    };
    let [waiting, causes] = [waiting, causes].map(|places| named(files, kernel, places, viewer));
    let on = if causes.contains(':') { "at" } else { "on" };
    let plural = if main.is_queue { "s" } else { "" };
    format!(
        "{waiting} {verb} the {}{plural} {on} {causes}",
        main.kind.describe()
    )
}

/// `line 31 waits for the global load on line 29`, where that explains much of a line's samples.
pub fn waits(files: &FileLabels, kernel: &Kernel, line: &Line) -> Option<String> {
    let own = line.own_place();
    let causes = waits_of(line).map(|wait| (wait, kernel.lines[wait.0.line].own_place()));
    let Some(main) = main(causes.filter(|&(_, place)| place != own), line.samples()) else {
        let lost = line.cause_not_found;
        let unexplained = lost.count > 0 && lost.cycles >= line.samples().cycles * MUCH;
        return unexplained.then(|| format!("line {} waits, and no cause was found", own.line));
    };
    Some(sentence(files, kernel, &main, [&[own], &main.places], own))
}

/// The same from the other end: who waits for a line, where that is much of what it caused.
pub fn holds_up(
    files: &FileLabels,
    kernel: &Kernel,
    (own, outermost): (&Place, &Place),
    caused: Samples,
) -> Option<String> {
    let is_cause = |line: &Line| line.own_place() == own && line.outermost() == outermost;
    let others = kernel.lines.iter().filter(|line| line.own_place() != own);
    let waits = others.flat_map(|line| waits_of(line).map(|wait| (wait, line.own_place())));
    let main = main(
        waits.filter(|((wait, _), _)| is_cause(&kernel.lines[wait.line])),
        caused,
    )?;
    Some(sentence(files, kernel, &main, [&main.places, &[own]], own))
}

/// The places that may be to blame for the queue that `parts`, all of one place, are charged with.
pub fn rivals(files: &FileLabels, kernel: &Kernel, parts: &[&Line]) -> Vec<String> {
    let mut places = Vec::new();
    for line in parts
        .iter()
        .filter(|line| line.estimated.cycles >= line.caused.total().cycles * MUCH)
    {
        let rivals = line
            .rivals
            .iter()
            .map(|&rival| kernel.lines[rival].own_place());
        places.extend(rivals.filter(|&place| place != line.own_place()));
    }
    places.order();
    places.dedup();
    places
        .into_iter()
        .map(|place| files.place(kernel, place))
        .collect()
}
