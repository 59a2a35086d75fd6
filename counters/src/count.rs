//! From the kernel's readings to a count: scaling for multiplexing, sums over kinds of core, derived presets.

use crate::{Event, Modes, Refusal};

/// The kinds of core are switched on one after another, so their running times never quite add up to the whole.
const WHOLE_ACROSS_KINDS: f64 = 0.999;

/// What `read` gives for one counter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading {
    pub value: u64,
    /// How long the program was on a CPU.
    pub enabled_ns: u64,
    /// For how much of that the counter counted.
    pub running_ns: u64,
}

/// The readings of one operand: one for each kind of core that it counts on.
#[derive(Debug, Clone)]
pub struct TermReadings {
    /// Negative for one that is subtracted.
    pub factor: i32,
    pub readings: Vec<Reading>,
}

/// How much of the run a count saw.
#[derive(Debug, Clone, PartialEq)]
pub enum Coverage {
    Whole,
    /// It shared a counter, counted for this share of the time, and was scaled up.
    Scaled {
        share: f64,
    },
    /// It counts on one kind of core. The time elsewhere cannot be told from multiplexing, so it is not scaled.
    OneKindOfCore {
        pmu: String,
        share: f64,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measured {
    /// In events, or nanoseconds for a clock: before the unit's scale.
    pub value: f64,
    pub coverage: Coverage,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Count {
    pub event: Event,
    /// The operands of ratios that count the same as this, its own name first.
    pub known_as: Vec<&'static str>,
    /// The modes that were really counted.
    pub modes: Modes,
    /// Counts with the same number were on the CPU at the same moments. One whose terms took turns has none.
    pub group: Option<usize>,
    /// The places of the counts that it makes a ratio with, but that no group could hold beside it.
    pub never_with: Vec<usize>,
    pub result: Result<Measured, Refusal>,
}

impl Count {
    pub fn label(&self) -> String {
        self.event.label(self.modes)
    }

    /// The value in the event's unit.
    pub fn amount(&self) -> Result<f64, &Refusal> {
        let scale = self.event.unit.as_ref().map_or(1.0, |unit| unit.scale);
        Ok(self.result.as_ref()?.value * scale)
    }
}

impl Measured {
    /// `only_on` names the PMU of an event that leaves out some kinds of core.
    pub fn of(
        terms: &[TermReadings],
        only_on: Option<&str>,
        watchdog: bool,
    ) -> Result<Self, Refusal> {
        let (mut value, mut share) = (0.0, 1.0_f64);
        for term in terms {
            let enabled_ns = term
                .readings
                .iter()
                .map(|reading| reading.enabled_ns)
                .max()
                .unwrap_or(0) as f64;
            // A thread is on one kind of core at a time, so the kinds' running times add up.
            let running_ns: f64 = term
                .readings
                .iter()
                .map(|reading| reading.running_ns as f64)
                .sum();
            if running_ns == 0.0 {
                return Err(match only_on {
                    _ if enabled_ns == 0.0 => Refusal::NeverRan,
                    Some(pmu) => Refusal::NeverOnCore {
                        pmu: pmu.to_owned(),
                    },
                    None => Refusal::NeverScheduled { watchdog },
                });
            }
            let is_whole = running_ns
                >= enabled_ns
                    * if term.readings.len() > 1 {
                        WHOLE_ACROSS_KINDS
                    } else {
                        1.0
                    };
            let own_share = if is_whole {
                1.0
            } else {
                running_ns / enabled_ns
            };
            let counted: f64 = term
                .readings
                .iter()
                .map(|reading| reading.value as f64)
                .sum();
            let estimate = if only_on.is_some() {
                counted
            } else {
                (counted / own_share).round()
            };
            value += f64::from(term.factor) * estimate;
            share = share.min(own_share);
        }
        let coverage = match only_on {
            Some(pmu) if share < 1.0 => Coverage::OneKindOfCore {
                pmu: pmu.to_owned(),
                share,
            },
            _ if share < 1.0 => Coverage::Scaled { share },
            _ => Coverage::Whole,
        };
        if value < 0.0 {
            Err(Refusal::NegativeDifference)
        } else {
            Ok(Self { value, coverage })
        }
    }
}
