//! Activity records on their way to the tool's buffers.

use super::buffers::{Buffers, Complete, Request};
use super::errors::{INVALID_OPERATION, NOT_INITIALIZED};
use super::{callbacks, records};
use crate::caller;
use crate::clock::{now_ns, read_ns};
use crate::ffi::{Code, INVALID_VALUE, Outcome, Ptr, status};
use crate::handles::Handle;
use crate::ids::{DEVICE, KERNEL, SERIAL_KERNEL};
use crate::process::{self, Harm, fail};
use crate::sampler::claim;
use crate::settings::{BadTimes, SETTINGS};
use crate::tape::{self, TapedRecord};
use crate::work::{Run, Work};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, LazyLock, Mutex, Once};
use std::time::Duration;

const MAX_LIMIT_REACHED: Code = 12;
const INVALID_KIND: Code = 21;
const FORCED_FLUSH: u32 = 1;
/// So many new records wake the worker thread, as a full buffer does in the real one.
const BUFFERFUL: usize = 8192;
const EARLY_NS: u64 = 10_000;

enum Record {
    Device {
        id: u32,
        visible: bool,
    },
    /// With the times to report, which a fault switch may have spoilt.
    Run(Run, [u64; 2]),
    Taped(&'static TapedRecord),
}

#[derive(Default)]
struct Queue {
    enabled_kinds: u128,
    callbacks: Option<(Request, Complete)>,
    /// From our clock to the tool's.
    clock_offset_ns: u64,
    /// Each with its kind, and the time at which it is finished.
    pending: Buffers<(u32, u64, Record)>,
    fresh: usize,
    kernels: u64,
}

static QUEUE: LazyLock<Mutex<Queue>> = LazyLock::new(|| {
    Mutex::new(Queue {
        clock_offset_ns: read_ns(libc::CLOCK_REALTIME).wrapping_sub(now_ns()),
        ..Queue::default()
    })
});
static WAKE_WORKER: Condvar = Condvar::new();
static WORKER_BEHIND: AtomicBool = AtomicBool::new(false);
static DELIVERING: Mutex<()> = Mutex::new(());
static DROPPED: AtomicUsize = AtomicUsize::new(0);

impl Queue {
    /// The kind under which the tool wants such a record, if it does.
    fn wanted(&self, kind: u32) -> Option<u32> {
        let on = |kind: &u32| {
            self.enabled_kinds
                .checked_shr(*kind)
                .is_some_and(|bits| bits & 1 == 1)
                && !claim::poisoned()
        };
        [kind, if kind == KERNEL { SERIAL_KERNEL } else { kind }]
            .into_iter()
            .find(on)
    }

    fn push(&mut self, kind: u32, finished_ns: u64, record: Record) {
        let room = self.callbacks.zip(records::size(kind));
        if !room.is_some_and(|((request, _), bytes)| {
            self.pending
                .add((kind, finished_ns, record), bytes, request)
        }) {
            DROPPED.fetch_add(1, Relaxed);
        }
        self.fresh += 1;
        if self.fresh == BUFFERFUL {
            static WORKER: Once = Once::new();
            WORKER.call_once(|| drop(std::thread::spawn(work)));
            WAKE_WORKER.notify_one();
        } else if self.fresh == 2 * BUFFERFUL {
            WORKER_BEHIND.store(true, Relaxed);
        }
    }
}

fn work() {
    loop {
        drop(WAKE_WORKER.wait_while(QUEUE.lock().unwrap(), |queue| queue.fresh < BUFFERFUL));
        flush(false).ok();
    }
}

/// Holds a launching thread back while the tool is slow to take records.
pub fn wait_for_room() {
    while WORKER_BEHIND.load(Relaxed) {
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn record(run: Run) {
    let mut queue = QUEUE.lock().unwrap();
    let Some(kind) = queue.wanted(records::kind(&run.work)) else {
        return;
    };
    let mut times = [run.start_ns, run.end_ns];
    if let Work::Kernel { .. } = run.work {
        queue.kernels += 1;
        if queue.kernels.is_multiple_of(SETTINGS.drop_every) {
            DROPPED.fetch_add(1, Relaxed);
            return;
        }
        times = match SETTINGS
            .bad_times
            .filter(|_| queue.kernels.is_multiple_of(SETTINGS.bad_times_every))
        {
            None => times,
            Some(BadTimes::Zero) => [0, 0],
            Some(BadTimes::Reversed) => [run.end_ns, run.start_ns],
            Some(BadTimes::Huge) => [run.start_ns, 1 << 63],
            Some(BadTimes::Early) => [0, run.work.duration_ns()]
                .map(|after_ns| caller::entered_ns() - EARLY_NS + after_ns),
        };
    }
    queue.push(kind, run.end_ns, Record::Run(run, times));
}

pub fn record_taped(record: &'static TapedRecord, finished_ns: u64) {
    let mut queue = QUEUE.lock().unwrap();
    if let Some(kind) = queue.wanted(record.kind) {
        queue.push(kind, finished_ns, Record::Taped(record));
    }
}

pub fn announce_devices() {
    let mut queue = QUEUE.lock().unwrap();
    if queue.wanted(DEVICE).is_some() {
        match tape::tape() {
            Some(tape) => tape
                .devices
                .iter()
                .for_each(|record| queue.push(DEVICE, 0, Record::Taped(record))),
            // The documents promise nothing about a hidden GPU's id, so it is that of a visible one.
            None => (0..SETTINGS.devices + SETTINGS.hidden_devices).for_each(|index| {
                let (id, visible) = (index % SETTINGS.devices.max(1), index < SETTINGS.devices);
                queue.push(DEVICE, 0, Record::Device { id, visible })
            }),
        }
    }
}

fn flush(forced: bool) -> Outcome {
    let _in_order = DELIVERING.lock().unwrap();
    let mut queue = QUEUE.lock().unwrap();
    let ((_, complete), offset_ns, now_ns) = (
        queue.callbacks.ok_or(INVALID_OPERATION)?,
        queue.clock_offset_ns,
        now_ns(),
    );
    let due = queue.pending.take(|pending| forced || pending.1 <= now_ns);
    queue.fresh = 0;
    WORKER_BEHIND.store(false, Relaxed);
    drop(queue);

    let write = |(kind, finished_ns, record): &(u32, u64, Record), bytes: &mut Vec<u8>| {
        let on_tool_clock = |time_ns: u64| {
            if time_ns == 0 || *finished_ns > now_ns {
                0
            } else {
                time_ns.wrapping_add(offset_ns)
            }
        };
        match record {
            Record::Device { id, visible } => records::write_device(bytes, *id, *visible),
            Record::Run(run, times) => records::write(bytes, *kind, run, times.map(on_tool_clock)),
            Record::Taped(record) => record.write(bytes, *kind, |time_ns| {
                on_tool_clock(tape::shifted(time_ns))
            }),
        }
    };
    for lent in due.into_iter().filter(|_| !claim::poisoned()) {
        lent.hand_back(complete, forced, write);
    }
    Ok(())
}

fn kind_bit(kind: u32) -> Outcome<u128> {
    1_u128
        .checked_shl(kind)
        .filter(|_| kind != 0)
        .ok_or(INVALID_KIND)
}

fn next_record(buffer: Ptr<u8>, used: usize, cursor: Ptr<Ptr<u8>>) -> Outcome {
    let last = cursor.get()?;
    let next = if last.is_null() {
        buffer
    } else {
        last.at(records::size(last.cast().get()?).ok_or(INVALID_KIND)?)
    };
    if next.address() >= buffer.address() + used {
        return Err(MAX_LIMIT_REACHED);
    }
    kind_bit(next.cast().get()?)?;
    cursor.set(next)
}

/// It runs once per record, so it does without the system call that looks for a fork.
#[unsafe(no_mangle)]
pub extern "C" fn standin_cuptiActivityGetNextRecord(
    buffer: Ptr<u8>,
    used: usize,
    cursor: Ptr<Ptr<u8>>,
) -> Code {
    status(next_record(buffer, used, cursor))
}

/// How many callbacks and kinds of activity the tool has on.
#[unsafe(no_mangle)]
extern "C" fn standin_subscriptions() -> u32 {
    QUEUE.lock().unwrap().enabled_kinds.count_ones() + callbacks::count_enabled() as u32
}

cupti_api! {
    cuptiActivityRegisterCallbacks(request: Option<Request>, complete: Option<Complete>) {
        QUEUE.lock().unwrap().callbacks = Some(request.zip(complete).ok_or(INVALID_VALUE)?);
        Ok(())
    }
    cuptiActivityRegisterTimestampCallback(clock: Option<extern "C" fn() -> u64>) {
        if SETTINGS.other_subscriber {
            fail(Harm::RivalSpoilt, "the clock of another tool's records was changed");
        }
        // Only the other order is known to work.
        if callbacks::has_subscriber() {
            return Ok(());
        }
        let (before_ns, theirs_ns, after_ns) = (now_ns(), clock.ok_or(INVALID_VALUE)?(), now_ns());
        let same_clock = (before_ns..=after_ns).contains(&theirs_ns);
        QUEUE.lock().unwrap().clock_offset_ns = if same_clock { 0 } else { theirs_ns.wrapping_sub(after_ns) };
        Ok(())
    }
    cuptiGetTimestamp(time_ns: Ptr<u64>) { time_ns.set(now_ns().wrapping_add(QUEUE.lock().unwrap().clock_offset_ns)) }
    cuptiActivityEnable(kind: u32) {
        let mut queue = QUEUE.lock().unwrap();
        queue.callbacks.ok_or(NOT_INITIALIZED)?;
        let is_new = queue.enabled_kinds & kind_bit(kind)? == 0;
        queue.enabled_kinds |= kind_bit(kind)?;
        drop(queue);
        if is_new && kind == DEVICE && process::initialized() {
            announce_devices();
        }
        Ok(())
    }
    cuptiActivityDisable(kind: u32) {
        QUEUE.lock().unwrap().enabled_kinds &= !kind_bit(kind)?;
        Ok(())
    }
    cuptiActivityConfigureUnifiedMemoryCounter(counters: Ptr<[u32; 4]>, count: u32) {
        if !process::initialized() {
            return Err(NOT_INITIALIZED);
        }
        (0..count as usize).try_for_each(|index| counters.at(index).get().map(drop))
    }
    cuptiActivityFlushAll(flags: u32) { flush(flags & FORCED_FLUSH != 0) }
    cuptiActivityGetNumDroppedRecords(_context: Handle, _stream: u32, dropped: Ptr<usize>) { dropped.set(DROPPED.swap(0, Relaxed)) }
}
