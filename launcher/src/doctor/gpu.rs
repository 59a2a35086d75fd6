//! The GPU's components. One that is off passes its reason on to those that need it.

use std::collections::BTreeSet;

use gpuprof_record::GpuCounter;

use super::child::Runner;
use super::finding::{Component, Finding};
use super::probe::Probe;
use super::trial::Trial;

pub struct Gpus {
    runner: Runner,
    driver: Finding,
    /// Never empty: with no GPU, the one entry says why.
    gpus: Vec<Finding>,
    cupti: Finding,
}

impl Gpus {
    pub fn survey(runner: Runner) -> Self {
        let (driver, count) = match runner.ask::<(String, Finding<u32>)>(Probe::Driver, "") {
            Ok((described, count)) => (Ok(described), count),
            Err(reason) => (Err(reason.clone()), Err(reason)),
        };
        let gpus = match count {
            Ok(count) => (0..count.max(1))
                .map(|ordinal| runner.ask(Probe::Gpu, ordinal.to_string()))
                .collect(),
            Err(reason) => vec![Err(reason)],
        };
        Self {
            runner,
            driver,
            gpus,
            cupti: runner.ask(Probe::Cupti, ""),
        }
    }

    /// The first GPU that works, if there is a libcupti to try on it.
    fn subject(&self) -> Finding<u32> {
        let working = self.gpus.iter().position(Result::is_ok).unwrap_or(0);
        self.gpus[working]
            .clone()
            .and(self.cupti.clone())
            .map(|_| working as u32)
    }

    fn trial(&self, options: &[&str]) -> Finding<Trial> {
        Trial::on_gpu(self.runner, self.subject()?, options)
    }

    pub fn counters(&self) -> Finding<BTreeSet<GpuCounter>> {
        self.trial(&["GPUPROF_GPU_COUNTERS"])?.counters()
    }

    pub fn stall_reasons(&self) -> Finding<Vec<String>> {
        self.trial(&[])?.pc_sampling()?;
        self.runner
            .ask(Probe::StallReasons, self.subject()?.to_string())
    }

    pub fn components(&self) -> Vec<Component> {
        // Apart, so that plain tracing is not blamed for a sampler that crashes.
        let traced = self.trial(&["GPUPROF_NO_PC_SAMPLING"]);
        let tracing = traced
            .as_ref()
            .map_err(Clone::clone)
            .and_then(Trial::tracing);
        let sampling = tracing.clone().and_then(|_| self.trial(&[])?.pc_sampling());
        let counters = tracing.clone().and_then(|_| self.counters());
        let counters = counters.map(|counters| {
            counters
                .iter()
                .map(|counter| counter.name())
                .collect::<Vec<_>>()
                .join(", ")
        });

        let mut components = vec![Component::new("driver", self.driver.clone())];
        components.extend(
            self.gpus
                .iter()
                .enumerate()
                .map(|(ordinal, gpu)| Component::new(format!("GPU {ordinal}"), gpu.clone())),
        );
        components.extend([
            Component::new("libcupti", self.cupti.clone()),
            Component::new("tracing", tracing),
            Component::new("PC sampling", sampling),
            Component::new("GPU counters", counters),
            Component::new("JIT forcing", traced.and_then(|trial| trial.jit_forcing())),
        ]);
        components
    }
}
