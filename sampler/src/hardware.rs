//! One GPU's sampling hardware, of either kind.

use cupti_sys::{Context, CounterPlan};
use gpuprof_process::{Aside, clock};
use gpuprof_record::Notice;
use gpuprof_sampler_rules::{Enabled, Reading};

use crate::counters::{self, Counting};
use crate::gpu::Gpu;
use crate::gpu_lock::GpuLock;
use crate::running::{self, Running};
use crate::shared::Shared;

/// Samples carry no time. Those delivered this long after the window closed are taken to be its last.
const DELIVERY_LAG_NS: u64 = 500_000_000;

enum Sampler {
    Planned(CounterPlan),
    Counters(Counting),
    Pcs(Running),
}

pub struct Hardware {
    pub gpu: Gpu,
    lock: Option<GpuLock>,
    sampler: Option<Sampler>,
    /// The closing of the window whose last samples have come.
    delivered_for_ns: Option<u64>,
    /// Whether each PC sampler so far was disabled without having given a sample or an error.
    was_silent: Option<bool>,
}

impl Hardware {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            lock: None,
            sampler: None,
            delivered_for_ns: None,
            was_silent: None,
        }
    }

    pub fn claim(
        &mut self,
        aside: Aside,
        shared: &Shared,
        context: Context,
        beside_another: bool,
    ) -> Result<(), Notice> {
        let (setup, lock) = (&shared.setup, GpuLock::acquire(aside, self.gpu.uuid));
        if setup.options.gpu_counters {
            self.lock = Some(lock.ok_or(Notice::CountersElsewhere)?);
            self.sampler = Some(Sampler::Planned(counters::plan(setup, context, &self.gpu)?));
            return Ok(());
        }
        self.lock = Some(lock.ok_or(Notice::SamplingElsewhere)?);
        match beside_another {
            true => setup.cupti.counters_available_beside_sampler(context),
            false => setup.cupti.counters_available(context),
        }
        .map_err(|error| running::refusal(&self.gpu.name, error))
    }

    pub fn enable(
        &mut self,
        shared: &Shared,
        context: Context,
        period: Option<u32>,
        is_fine: bool,
    ) -> Enabled {
        let (setup, gpu) = (&shared.setup, &self.gpu);
        self.sampler = match self.sampler.take() {
            Some(Sampler::Planned(plan)) => {
                Counting::enable(setup, plan, gpu).map(Sampler::Counters)
            }
            _ => Running::enable(setup, context, gpu, period, is_fine).map(Sampler::Pcs),
        };
        match &self.sampler {
            Some(Sampler::Pcs(running)) if running.has_failed() => Enabled::Broken,
            Some(_) => Enabled::Yes,
            None => Enabled::No,
        }
    }

    fn keeps_samples(&self, shared: &Shared) -> bool {
        let closed_ns = shared.closed_ns();
        closed_ns.is_none() || closed_ns != self.delivered_for_ns
    }

    pub fn drain(&mut self, shared: &Shared) -> Reading {
        let (keep, closed_ns) = (self.keeps_samples(shared), shared.closed_ns());
        match &mut self.sampler {
            Some(Sampler::Pcs(running)) => {
                let before = running.samples();
                let reading = running.drain(&shared.setup, keep);
                let is_late = |&closed_ns: &u64| clock::now_ns() > closed_ns + DELIVERY_LAG_NS;
                if running.samples() > before {
                    self.delivered_for_ns = closed_ns.filter(is_late);
                }
                reading
            }
            Some(Sampler::Counters(counting)) => {
                counting.drain(shared);
                Reading::Normal
            }
            _ => Reading::Failed,
        }
    }

    pub fn disable(&mut self, shared: &Shared) {
        let keep = self.keeps_samples(shared);
        match self.sampler.take() {
            Some(Sampler::Pcs(running)) => {
                let is_silent = running.disable(&shared.setup, keep);
                *self.was_silent.get_or_insert(true) &= is_silent;
            }
            Some(Sampler::Counters(counting)) => counting.disable(shared),
            _ => {}
        }
    }

    /// Reads a last time. Returns whether that leaves samples behind which only disabling gives.
    pub fn leave(&mut self, shared: &Shared) -> bool {
        if let Some(Sampler::Counters(counting)) = &mut self.sampler {
            counting.drain_last(shared);
            return false;
        }
        matches!(self.drain(shared), Reading::Normal | Reading::Plenty)
            && self.keeps_samples(shared)
    }

    pub fn free(&mut self, aside: Aside, shared: &Shared) {
        let (setup, gpu) = (&shared.setup, self.gpu.name.clone());
        if self.sampler.take().is_none() && self.was_silent == Some(true) {
            let may_be_too_old = setup.cupti.version().may_not_sample_beside_tracing();
            setup
                .outbox
                .note(match may_be_too_old && !setup.options.exact {
                    true => Notice::SamplerSilentOn128 { gpu },
                    false => Notice::SamplerSilent { gpu },
                });
        }
        if let Some(lock) = self.lock.take() {
            lock.release(aside);
        }
    }
}
