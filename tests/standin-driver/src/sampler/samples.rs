//! One context's PC sampler: how many samples arise, when they can be read, and when they are lost.

use super::claim::Claim;
use super::pool::{Pc, Pool, SampleBuffer};
use crate::cubin::{Code, INSTRUCTION_BYTES};
use crate::ffi::Ptr;
use crate::hardware::CLOCK_KHZ;
use crate::settings::{SETTINGS, Sampling};
use crate::work::Run;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Samples are readable once the oldest has waited this long, or once they fill a part of the buffer.
const HOLD_NS: u64 = 200_000_000;
const HOLD_FRACTION: f64 = 0.25;
/// With these two, 32 MB hold 38 ms of a full GPU at period 11, and period 15 keeps up, as on an H100.
const SAMPLE_BYTES: f64 = 8.0;
const DECODED_PER_NS: f64 = 0.016;
/// Ended spans are folded away when this many have piled up.
const SETTLE_STEP: usize = 1024;
/// A megabyte of scratch buffer holds about 5,500 PCs.
const SCRATCH_BYTES_PER_PC: usize = 190;
/// CUPTI 12.8, the first whose continuous sampling works beside the tracing of kernels.
const FIRST_VERSION_BESIDE_TRACING: u32 = 26;

/// What has become of the context's code since the samples were last read.
#[derive(Clone, Copy, PartialEq)]
pub enum Loads {
    Read,
    Unloaded,
    /// New code has the addresses of the old.
    Replaced,
}

/// The part of a kernel's run that has not been turned into samples yet.
struct Span {
    code: &'static Code,
    correlation: u32,
    sms: u64,
    start_ns: u64,
    end_ns: u64,
}

pub struct Sampler {
    pub device: u32,
    pub period: u32,
    pub serialized: bool,
    pub hardware_bytes: usize,
    pub scratch_bytes: usize,
    /// Between two rounds of the decoder.
    pub sleep_ns: u64,
    woke_ns: u64,
    /// It gives no sample and no error.
    pub silent: bool,
    pub code: Loads,
    pub buffer: Ptr<SampleBuffer>,
    pub wanted: Option<Vec<u32>>,
    pub start_stop_control: bool,
    pub started: bool,
    /// Once it has seen a kernel, settings are accepted and ignored.
    pub running: bool,
    pub overflowed: bool,
    pub ready: Pool,
    spans: Vec<Span>,
    settle_at: usize,
    /// By the code's address and the correlation id.
    held: BTreeMap<(usize, u32), (&'static Code, f64)>,
    held_since_ns: Option<u64>,
    backlog: f64,
    decoded_until_ns: u64,
    _claim: Option<Arc<Claim>>,
}

impl Sampler {
    pub fn new(device: u32, claim: Option<Arc<Claim>>) -> Self {
        Self {
            device,
            scratch_bytes: 1 << 20,
            sleep_ns: 100_000_000,
            woke_ns: 0,
            silent: SETTINGS.sampling(device) == Sampling::Silent,
            code: Loads::Read,
            period: 11,
            serialized: false,
            hardware_bytes: 512 << 20,
            buffer: Ptr::NULL,
            wanted: None,
            start_stop_control: false,
            started: false,
            running: false,
            overflowed: false,
            ready: Pool::EMPTY,
            spans: Vec::new(),
            settle_at: SETTLE_STEP,
            held: BTreeMap::new(),
            held_since_ns: None,
            backlog: 0.0,
            decoded_until_ns: 0,
            _claim: claim,
        }
    }

    pub fn displaces_tracing(&self) -> bool {
        !self.serialized && SETTINGS.cupti_version < FIRST_VERSION_BESIDE_TRACING
    }

    pub fn times(&mut self) -> impl Iterator<Item = &mut u64> {
        (self.spans.iter_mut()).flat_map(|span| [&mut span.start_ns, &mut span.end_ns])
    }

    /// After the tool has been told of it.
    pub fn module_changed(&mut self, loaded: bool) {
        self.code = match (self.code, loaded) {
            (Loads::Read, true) => Loads::Read,
            (Loads::Read | Loads::Unloaded, false) => Loads::Unloaded,
            _ => Loads::Replaced,
        };
    }

    pub fn observe(&mut self, code: &'static Code, sms: u64, run: &Run) {
        if !std::mem::replace(&mut self.running, true) {
            // At worst the decoder has just gone to sleep.
            self.woke_ns = crate::clock::now_ns();
        }
        if self.overflowed || self.buffer.is_null() || self.start_stop_control && !self.started {
            return;
        }
        if self.silent || self.serialized && run.node_id != 0 {
            return;
        }
        if self.code == Loads::Replaced {
            self.settle(crate::clock::now_ns());
            self.held.values_mut().for_each(|held| held.0 = code);
            self.code = Loads::Read;
        }
        let correlation = if self.serialized { run.correlation } else { 0 };
        self.spans.push(Span {
            code,
            correlation,
            sms,
            start_ns: run.start_ns,
            end_ns: run.end_ns,
        });
        if self.spans.len() >= self.settle_at {
            self.settle(crate::clock::now_ns());
        }
    }

    fn capacity(&self) -> f64 {
        self.hardware_bytes as f64 / SAMPLE_BYTES
    }

    /// Turns device time up to `now_ns` into held samples.
    fn settle(&mut self, now_ns: u64) {
        let per_sm_ns = f64::from(CLOCK_KHZ) / 1e6 / f64::from(self.period).exp2();
        let capacity = self.capacity();
        self.spans.sort_by_key(|span| span.start_ns);
        for span in self
            .spans
            .iter_mut()
            .take_while(|span| span.start_ns < now_ns)
        {
            let end_ns = span.end_ns.min(now_ns);
            let samples = (end_ns - span.start_ns) as f64 * span.sms as f64 * per_sm_ns;
            for (until_ns, arrived) in [(span.start_ns, 0.0), (end_ns, samples)] {
                let decoded =
                    until_ns.saturating_sub(self.decoded_until_ns) as f64 * DECODED_PER_NS;
                self.backlog = (self.backlog + arrived - decoded).max(0.0);
                self.decoded_until_ns = self.decoded_until_ns.max(until_ns);
            }
            self.overflowed |= self.backlog > capacity;
            self.held
                .entry((std::ptr::from_ref(span.code).addr(), span.correlation))
                .or_insert((span.code, 0.0))
                .1 += samples;
            self.held_since_ns.get_or_insert(span.start_ns);
            span.start_ns = end_ns;
        }
        self.spans.retain(|span| span.start_ns < span.end_ns);
        self.settle_at = self.spans.len() * 2 + SETTLE_STEP;
        if self.overflowed {
            (self.spans, self.held, self.ready) = Default::default();
        }
    }

    /// Makes readable what is due, or everything when the sampler is being disabled.
    pub fn decode(&mut self, now_ns: u64, everything: bool) {
        self.settle(now_ns);
        let old = self
            .held_since_ns
            .is_some_and(|since_ns| now_ns.saturating_sub(since_ns) >= HOLD_NS);
        let many =
            self.held.values().map(|held| held.1).sum::<f64>() >= self.capacity() * HOLD_FRACTION;
        let awake = now_ns >= self.woke_ns + self.sleep_ns;
        if awake {
            self.woke_ns = now_ns;
        }
        if everything || awake && (old || many) || self.serialized {
            // A serialized kernel's samples come when it has ended.
            let is_running = |correlation| {
                !everything
                    && self.serialized
                    && (self.spans.iter()).any(|span| span.correlation == correlation)
            };
            for (&(_, correlation), (code, samples)) in
                self.held.iter_mut().filter(|(key, _)| !is_running(key.1))
            {
                self.ready
                    .absorb(spread(code, correlation, *samples as u64));
                *samples = samples.fract();
            }
            self.held.retain(|key, _| key.1 == 0 || is_running(key.1));
            self.held_since_ns = None;
            self.overflowed |= self.ready.pcs.len() * SCRATCH_BYTES_PER_PC > self.scratch_bytes;
        }
    }
}

/// Shares `samples` out over a function's instructions by weight, losing none.
fn spread(code: &Code, correlation: u32, samples: u64) -> Pool {
    let non_user = samples / 100;
    let mut pool = Pool {
        total: samples + non_user,
        non_user,
        ..Pool::EMPTY
    };
    let all_weight: u64 = code.sites.iter().map(|site| u64::from(site.weight)).sum();
    let (mut weight, mut given) = (0, 0);
    for (site, offset) in code
        .sites
        .iter()
        .zip((0..).step_by(INSTRUCTION_BYTES as usize))
    {
        weight += u64::from(site.weight);
        let share = (samples * weight / all_weight - given) as u32;
        given += u64::from(share);
        if share != 0 {
            let stalls = vec![[site.stall + 1, share.div_ceil(2)], [site.stall, share]];
            pool.pcs.push_back(Pc {
                crc: code.crc,
                function: code.name,
                index: code.index,
                offset,
                correlation,
                stalls,
            });
        }
    }
    pool
}
