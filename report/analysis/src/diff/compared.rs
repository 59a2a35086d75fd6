//! What a comparison found, in the model's terms.

use gpuprof_model::{Note, Profile};
use gpuprof_report_types::diff::{Gate, Outcome};

use super::change::Change;
use super::kernels::KernelDiff;
use super::overlap::Overlap;
use super::settings::Settings;
use super::steps::PhaseDiff;

#[derive(Clone, Debug)]
pub struct Diff<'a> {
    pub old: &'a Profile,
    pub new: &'a Profile,
    pub settings: Settings,
    /// Kernels, copies and memsets together.
    pub gpu_time: Change,
    pub kernel_time: Change,
    pub overlap: Overlap,
    /// Those that are in both profiles.
    pub phases: Vec<PhaseDiff<'a>>,
    pub failed: Vec<Gate>,
    /// Regressions first, then by how much their total time changed.
    pub kernels: Vec<KernelDiff<'a>>,
    pub warnings: Vec<Note>,
    pub outcome: Outcome,
}

impl Diff<'_> {
    /// The numbers of the old and the new phases that have no partner.
    pub fn unpaired(&self) -> [Vec<u32>; 2] {
        let left = |profile: &Profile, number: fn(&PhaseDiff) -> u32| {
            let all = profile.steps.phases.iter().map(|phase| phase.number);
            all.filter(|&own| !self.phases.iter().any(|pair| number(pair) == own))
                .collect()
        };
        [
            left(self.old, |pair| pair.old.number),
            left(self.new, |pair| pair.new.number),
        ]
    }

    /// Whether the phase with the most steady time, in either profile, has no partner.
    pub fn misses_main_phase(&self) -> bool {
        let sides = [self.old, self.new].into_iter().zip(self.unpaired());
        sides.into_iter().any(|(profile, unpaired)| {
            let main = profile.steps.main_phase();
            main.is_some_and(|at| unpaired.contains(&profile.steps.phases[at].number))
        })
    }
}
