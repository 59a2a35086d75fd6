//! What the samplers are given.

use cupti_sys::{Cupti, Driver};
use gpuprof_record::Notice;
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;
use gpuprof_sampler_rules::Plan;
use gpuprof_writer::events::Queues;

/// The subscriber to CUPTI's callbacks.
pub trait Host: Sync {
    /// The calling thread is ours, so its driver calls are not the program's.
    fn adopt_thread(&self);
    /// [`Samplers::needs`](crate::Samplers::needs) has a new answer.
    fn needs_changed(&self);
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub cupti: Cupti,
    pub driver: Option<Driver>,
    pub options: &'static Options,
    pub outbox: &'static Outbox,
    pub queues: &'static Queues,
    /// When the program started.
    pub start_ns: u64,
    pub host: &'static dyn Host,
}

impl Setup {
    /// Fails with the reason why nothing is sampled.
    pub(crate) fn plan(&self) -> Result<Plan, Notice> {
        let (options, version) = (self.options, self.cupti.version());
        if options.gpu_counters {
            Ok(Plan::Counters)
        } else if options.no_pc_sampling {
            Err(Notice::SamplingOff)
        } else if !options.exact && !version.samples_beside_tracing() {
            Err(Notice::SamplingNeedsNewerCupti {
                version: version.to_string(),
            })
        } else if let Some(period) = options.period {
            Ok(Plan::Fixed(period.into()))
        } else if options.sampler_defaults {
            Ok(Plan::CuptiDefaults)
        } else {
            // A window's first launch says nothing about the size of the program.
            Ok(Plan::Adaptive {
                may_start_fine: !options.windowed(),
            })
        }
    }
}
