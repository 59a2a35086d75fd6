//! Ratios such as instructions per cycle, made only from counts of the same modes over the same moments.

use crate::{Count, Coverage, Measured};

struct Definition {
    name: &'static str,
    percent: bool,
    numerator: &'static [&'static str],
    denominator: &'static [&'static str],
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

#[rustfmt::skip]
const DEFINITIONS: &[Definition] = &[
    Definition { name: "instructions per cycle", percent: false, numerator: &["instructions", "PAPI_TOT_INS"], denominator: CYCLES },
    Definition { name: "GHz", percent: false, numerator: CYCLES, denominator: &["task-clock"] },
    percent("of branches", &["branch-misses"], &["branches"]),
    percent("of cache references", &["cache-misses"], &["cache-references"]),
    percent("of cycles", &["stalled-cycles-frontend", "stalled-cycles-backend"], CYCLES),
    percent("of L1 instruction accesses", &["PAPI_L1_ICM", "PAPI_L1_ICH"], &["PAPI_L1_ICA"]),
    percent("of L1 data accesses", &["PAPI_L1_DCH"], &["PAPI_L1_DCA"]),
    percent("of L1 accesses", &["PAPI_L1_TCH"], &["PAPI_L1_TCA"]),
    percent("of L2 accesses", &["PAPI_L2_TCM"], &["PAPI_L2_TCA"]),
    percent("of last-level accesses", &["PAPI_L3_TCM"], &["PAPI_L3_TCA"]),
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

/// Every ratio whose two operands were both counted.
pub fn ratios(counts: &[Count]) -> Vec<Ratio> {
    let among = |names: &'static [&str]| {
        counts.iter().enumerate().filter_map(move |(place, count)| {
            names
                .contains(&count.canonical?)
                .then_some((place, count, count.result.as_ref().ok()?))
        })
    };
    let mut ratios = Vec::new();
    for definition in DEFINITIONS {
        for (of, top, top_value) in among(definition.numerator) {
            let attempts = among(definition.denominator)
                .map(|(_, bottom, bottom_value)| divide((top, top_value), (bottom, bottom_value)));
            let Some(value) = attempts.min_by_key(Result::is_err) else {
                continue;
            };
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
) -> Result<f64, String> {
    let (top_label, bottom_label) = (top.label(), bottom.label());
    if top.modes != bottom.modes {
        return Err(format!(
            "{top_label} and {bottom_label} count different modes"
        ));
    }
    let together = match (&top_value.coverage, &bottom_value.coverage) {
        (Coverage::Whole, Coverage::Whole) => true,
        (Coverage::Scaled { .. }, Coverage::Scaled { .. }) => top.group == bottom.group,
        (Coverage::OneKindOfCore { pmu, .. }, Coverage::OneKindOfCore { pmu: other, .. }) => {
            pmu == other && top.group == bottom.group
        }
        _ => false,
    };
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
