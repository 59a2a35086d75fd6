//! What a kernel's own evidence says about a symptom, and what its author can do about it.

use gpuprof_model::residency::Residency;
use gpuprof_model::{InstructionKind::*, Kernel, Samples, Sort, Variant};
use gpuprof_record::Device;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::percent;

use super::blame::Blamed;

pub struct Case<'a> {
    pub kernel: &'a Kernel,
    pub device: &'a Device,
    pub blamed: Blamed<'a>,
    /// Of the kernel's samples.
    pub share: f64,
}

impl Case<'_> {
    pub fn residency(&self) -> Option<Residency> {
        Residency::of(self.kernel.config()?, self.device)
    }

    /// The issue samples of some instructions.
    pub fn issued(&self, wanted: impl Fn(&Sort) -> bool) -> f64 {
        self.kernel
            .code
            .as_ref()
            .map_or(0.0, |code| code.issued(wanted))
    }
}

pub struct Diagnosis {
    /// Fits "samples wait …".
    pub what: String,
    /// A further sentence of evidence.
    pub detail: Option<String>,
    pub advice: String,
}

impl Diagnosis {
    pub fn new(what: impl Into<String>, detail: Option<String>, advice: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            detail,
            advice: advice.into(),
        }
    }
}

pub fn atomics(case: &Case) -> Diagnosis {
    if case.blamed.main(|sort| sort.kind) == Some(SharedAtomic) {
        let advice = "Give each warp its own copy of the counters, or reduce with shuffles first.";
        return Diagnosis::new("for shared-memory atomics", None, advice);
    }
    Diagnosis::new("for global atomics", None, Rule::Atomics.advice())
}

pub fn fp64(case: &Case) -> Diagnosis {
    let doubles = case.issued(|sort| sort.kind == Fp64);
    // Floats that meet a double are converted there and back.
    let is_mixed = case.issued(|sort| sort.kind == Conversion) * 4.0 > doubles;
    let advice = match is_mixed {
        true => {
            "Values are converted to double and back: look for literals such as 0.5 for 0.5f, and sin for sinf."
        }
        false => "Use float where it is precise enough, and keep double for the sums that need it.",
    };
    let rate = match case.device.compute_capability {
        (8..=10, 0) => Some("This GPU runs them at half the rate of FP32."),
        (7, 5) | (8, _) | (12, _) => {
            Some("This GPU runs them at 1/32 of the rate of FP32, or less.")
        }
        _ => None,
    };
    Diagnosis::new("for FP64 operations", rate.map(String::from), advice)
}

/// What each is called, and what helps against it.
fn special_function(sort: &Sort) -> (&'static str, &'static str) {
    const POLYNOMIAL: &str = "Hoist repeated calls, or use a polynomial for some.";
    match (sort.kind, sort.variant) {
        (Conversion, _) => (
            "type conversions",
            "Keep values in one type through the loop, and convert once.",
        ),
        (BitCount, _) => (
            "bit counts",
            "Combine words before counting, or count once outside the loop.",
        ),
        (_, Some(Variant::Reciprocal)) => (
            "divisions",
            "Work out a divisor's reciprocal once and multiply, or make the divisor a constant.",
        ),
        (_, Some(Variant::Root)) => (
            "square roots",
            "Compare squares where that is enough, and multiply by rsqrtf instead of dividing by sqrtf.",
        ),
        (_, Some(Variant::Sine)) => ("sines", POLYNOMIAL),
        (_, Some(Variant::Exponential)) => ("exponentials", POLYNOMIAL),
        (_, Some(Variant::Logarithm)) => ("logarithms", POLYNOMIAL),
        (_, Some(Variant::Tanh)) => ("tanh", POLYNOMIAL),
        _ => ("special functions", Rule::SpecialFunctionPipe.advice()),
    }
}

pub fn special_functions(case: &Case) -> Diagnosis {
    let ranked = case.blamed.by(|cause| Some(special_function(&cause.sort)));
    let names: Vec<_> = (ranked.iter().enumerate().take(2))
        .filter(|&(rank, &(_, part))| rank == 0 || part >= 0.2)
        .map(|(_, &((name, _), _))| name)
        .collect();
    let advice = ranked
        .first()
        .map_or(Rule::SpecialFunctionPipe.advice(), |&((_, advice), _)| {
            advice
        });
    Diagnosis::new(format!("for {}", names.join(" and ")), None, advice)
}

pub fn barrier(case: &Case) -> Diagnosis {
    let stalls = &case.kernel.stalls;
    let others: Samples = (stalls.0.iter())
        .filter_map(|(reason, &samples)| (&**reason != "barrier").then_some(samples))
        .sum();
    let loading = stalls.of("long_scoreboard").share_of(others).value;
    if loading >= 0.5 {
        let detail = format!(
            "The other warps spend {} of their time waiting for global memory.",
            percent(loading)
        );
        let advice =
            "Start the next tile's loads before working on this one, or use smaller blocks.";
        return Diagnosis::new("at a barrier", Some(detail), advice);
    }
    let warps = case
        .residency()
        .map(|residency| residency.warps_per_block as f64);
    let detail = (warps.filter(|&warps| warps >= 2.0)).map(|warps| {
        let waiting = (case.share * warps).round().min(warps - 1.0);
        format!("That is about {waiting} of a block's {warps} warps.")
    });
    Diagnosis::new("at a barrier", detail, Rule::BarrierImbalance.advice())
}
