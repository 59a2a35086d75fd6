//! Ratios such as instructions per cycle, made only from counts of the same modes over the same moments.

use crate::{Count, Coverage, Measured};

struct Definition {
    name: &'static str,
    percent: bool,
    numerator: &'static [&'static str],
    denominator: &'static [&'static str],
}

const fn plain(
    name: &'static str,
    numerator: &'static [&'static str],
    denominator: &'static [&'static str],
) -> Definition {
    Definition {
        percent: false,
        ..percent(name, numerator, denominator)
    }
}

const fn percent(
    name: &'static str,
    numerator: &'static [&'static str],
    denominator: &'static [&'static str],
) -> Definition {
    Definition {
        name,
        percent: true,
        numerator,
        denominator,
    }
}

const CYCLES: &[&str] = &["cycles", "PAPI_TOT_CYC"];

/// Any event that counts the same as an operand can stand for it.
#[rustfmt::skip]
const DEFINITIONS: &[Definition] = &[
    plain("instructions per cycle", &["instructions", "PAPI_TOT_INS"], CYCLES),
    plain("GHz", CYCLES, &["task-clock", "cpu-clock"]),
    plain("operations per cycle", &["PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"], CYCLES),
    percent("of branches", &["branch-misses", "PAPI_BR_MSP"], &["branches", "PAPI_BR_INS"]),
    percent("of cache references", &["cache-misses"], &["cache-references"]),
    percent("of cycles", &["stalled-cycles-frontend", "stalled-cycles-backend", "PAPI_RES_STL", "PAPI_STL_ICY", "PAPI_STL_CCY"], CYCLES),
    percent("of L1 instruction accesses", &["PAPI_L1_ICM", "PAPI_L1_ICH"], &["PAPI_L1_ICA"]),
    percent("of L1 data accesses", &["PAPI_L1_DCM", "PAPI_L1_DCH"], &["PAPI_L1_DCA"]),
    percent("of L1 accesses", &["PAPI_L1_TCM", "PAPI_L1_TCH"], &["PAPI_L1_TCA"]),
    percent("of L2 accesses", &["PAPI_L2_TCM", "PAPI_L2_TCH"], &["PAPI_L2_TCA"]),
    percent("of L2 accesses", &["L2_RQSTS.MISS"], &["L2_RQSTS.REFERENCES"]),
    percent("of last-level accesses", &["PAPI_L3_TCM"], &["PAPI_L3_TCA"]),
    percent("of L1 data loads", &["L1-dcache-load-misses"], &["L1-dcache-loads"]),
    percent("of L1 instruction loads", &["L1-icache-load-misses"], &["L1-icache-loads"]),
    percent("of last-level loads", &["LLC-load-misses"], &["LLC-loads"]),
    percent("of data TLB loads", &["dTLB-load-misses"], &["dTLB-loads"]),
];

#[derive(Debug, Clone, PartialEq)]
pub struct Ratio {
    pub name: &'static str,
    /// The numerator's place among the counts.
    pub of: usize,
    pub percent: bool,
    /// The ratio, or why these counts make none.
    pub value: Result<f64, String>,
}

pub(crate) fn operands() -> impl Iterator<Item = &'static str> {
    let each = DEFINITIONS.iter();
    let mut names: Vec<&str> = each
        .flat_map(|definition| [definition.numerator, definition.denominator].concat())
        .collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter()
}

fn is_among(known_as: &[&str], names: &[&str]) -> bool {
    known_as.iter().any(|name| names.contains(name))
}

/// Whether events known by these names make a ratio, in either order.
pub(crate) fn are_operands(one: &[&str], other: &[&str]) -> bool {
    let divides = |top, bottom| {
        (DEFINITIONS.iter())
            .any(|ratio| is_among(top, ratio.numerator) && is_among(bottom, ratio.denominator))
    };
    !one.is_empty() && !other.is_empty() && (divides(one, other) || divides(other, one))
}

/// Every ratio whose two operands were both counted.
pub fn ratios(counts: &[Count]) -> Vec<Ratio> {
    let counted = || {
        let all = counts.iter().enumerate();
        all.filter_map(|(place, count)| Some((place, count, count.result.as_ref().ok()?)))
    };
    let mut ratios = Vec::new();
    for (of, top, top_value) in counted() {
        let mut definitions: Vec<&Definition> = (DEFINITIONS.iter())
            .filter(|definition| is_among(&top.known_as, definition.numerator))
            .collect();
        // Where two definitions come to the same division, that of the event's own name is shown.
        definitions.sort_by_key(|definition| !is_among(&top.known_as[..1], definition.numerator));
        let mut used = Vec::new();
        for definition in definitions {
            let attempts = counted()
                .filter(|(_, bottom, _)| is_among(&bottom.known_as, definition.denominator))
                .map(|(place, bottom, bottom_value)| {
                    let could_group = !top.never_with.contains(&place);
                    let value = divide((top, top_value), (bottom, bottom_value), could_group);
                    (place, value)
                });
            let best = attempts.min_by_key(|(_, value)| value.is_err());
            let Some((place, value)) = best.filter(|(place, _)| !used.contains(place)) else {
                continue;
            };
            used.push(place);
            let factor = if definition.percent { 100.0 } else { 1.0 };
            ratios.push(Ratio {
                name: definition.name,
                of,
                percent: definition.percent,
                value: value.map(|value| value * factor),
            });
        }
    }
    ratios
}

fn divide(
    (top, top_value): (&Count, &Measured),
    (bottom, bottom_value): (&Count, &Measured),
    could_group: bool,
) -> Result<f64, String> {
    let (top_label, bottom_label) = (top.label(), bottom.label());
    // PAPI's sums on Intel, where every request for L3 is an L2 miss.
    if top.known_as.contains(&"PAPI_L3_TCA") && bottom.known_as.contains(&"PAPI_L2_TCA") {
        return Err(format!(
            "{top_label} includes L2's own prefetches here and {bottom_label} does not, so the one is no share of the other"
        ));
    }
    if top.modes != bottom.modes {
        return Err(format!(
            "{top_label} and {bottom_label} count different modes"
        ));
    }
    let one_group = top.group.is_some() && top.group == bottom.group;
    let together = match (&top_value.coverage, &bottom_value.coverage) {
        (Coverage::Whole, Coverage::Whole) => true,
        (Coverage::Scaled { .. }, Coverage::Scaled { .. }) => one_group,
        (Coverage::OneKindOfCore { pmu, .. }, Coverage::OneKindOfCore { pmu: other, .. }) => {
            pmu == other && one_group
        }
        _ => false,
    };
    if !together && !could_group {
        return Err(format!(
            "this CPU cannot count {top_label} and {bottom_label} at the same moments"
        ));
    }
    if !together {
        return Err(format!(
            "{top_label} and {bottom_label} were not counted at the same moments; put them in one {{group}}"
        ));
    }
    if bottom_value.value == 0.0 {
        Err(format!("{bottom_label} is 0"))
    } else {
        Ok(top_value.value / bottom_value.value)
    }
}
