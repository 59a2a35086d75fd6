//! What the injected library, the launcher and the reports agree on: the records, their file format,
//! the profile folder and the recording options.
#![forbid(unsafe_code)]

pub mod blob;
pub mod cache;
pub mod capture;
mod codec;
mod collective;
pub mod counts;
pub mod file;
pub mod folder;
mod gpu;
mod gpu_counters;
mod host;
mod ids;
pub mod job;
pub mod limits;
mod memory;
pub mod notice;
pub mod options;
pub mod outbox;
mod plain_file;
mod process;
pub mod ptx_path;
mod quick;
pub mod requests;
pub mod resolved;
pub mod running;
mod series;
pub mod snapshot;
pub mod sticky;
mod tally;
pub mod window;
pub mod wire;

use bincode::{Decode, Encode};

pub use collective::*;
pub use gpu::*;
pub use gpu_counters::*;
pub use host::*;
pub use ids::*;
pub use memory::*;
pub use notice::{Note, Notice};
pub use process::*;
pub use series::Series;
pub use tally::Tally;

/// One entry of a process file.
///
/// A file starts with [`Record::Process`]. An id is defined before its first use and means something
/// only within its file; equal things may be defined again under a new id. Times are
/// `CLOCK_MONOTONIC` nanoseconds, and timed records are only roughly in order.
///
/// The position of a variant and of each field is the file format: append variants, change none.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub enum Record {
    Process(Process),
    Note(Note),
    /// The process flushed everything because it was about to end. A file is complete when it is
    /// not cut and no GPU work or CUDA call follows its last `End`.
    End {
        time_ns: u64,
    },
    /// A capture window opened or closed. Present only when [`Process::windowed`] is set.
    Window {
        time_ns: u64,
        open: bool,
    },
    /// `cuInit` reached the library.
    CudaStarted {
        time_ns: u64,
    },
    Device(Device),
    /// A later name for a thread replaces an earlier one.
    ThreadName {
        thread: ThreadId,
        name: String,
    },
    /// A kernel symbol, an API name or a range name.
    Name {
        id: NameId,
        text: String,
    },
    Module(Module),
    /// The bytes of a sampled module are in the folder.
    Cubin {
        crc: CubinCrc,
        blob: blob::BlobId,
    },
    /// Source that the program handed to a compiler, under the file name that this cubin gives it.
    SourceText {
        crc: CubinCrc,
        path: String,
        blob: blob::BlobId,
    },
    Image(Image),
    PythonCode(PythonCode),
    Stack(Stack),
    Range(Range),
    Site {
        id: SiteId,
        site: Site,
    },
    Shape {
        id: ShapeId,
        shape: Shape,
    },
    Ops(Series<Op>),
    Calls(Series<Call>),
    RangeSpans(Series<RangeSpan>),
    /// From here on the timeline is folded into the `…Totals` records, because of `--max-size`.
    TimelineCapped {
        time_ns: u64,
    },
    OpTotals(Vec<OpTotal>),
    CallTotals(Vec<CallTotal>),
    HostTotals(Vec<HostTotal>),
    Sampler(Sampler),
    PcSamples(PcBatch),
    HostSampler(HostSampler),
    HostSamples(Series<HostSample>),
    GpuCounters(GpuCounterBatch),
    /// An empty one follows [`Record::TimelineCapped`]. A capped file with none has lost its later spans.
    RangeTotals(Vec<RangeTotal>),
    /// Samples whose cubin is `id` fell in one of these builds, to which CUPTI gave one checksum.
    SimilarBuilds {
        id: CubinCrc,
        builds: Vec<CubinCrc>,
    },
    /// `gpuprof capture` asked for a window, whose records follow. The tally is that of all before.
    Capture {
        window: u32,
        tally: Tally,
    },
    Collectives(Vec<Collective>),
    /// What `--communication` said when recording.
    KernelRules(Vec<KernelRule>),
    /// Under `--pytorch`: the range in which the graph nodes behind this site's work were captured.
    CapturedIn {
        site: SiteId,
        range: RangeId,
    },
    /// A file with none says nothing of memory.
    MemoryTracking(MemoryTracking),
    MemorySite {
        id: MemorySiteId,
        site: MemorySite,
    },
    MemoryLevels(Series<MemoryLevel>),
    MemoryBalances(MemoryBalances),
    /// The [`Record::HostSampler`] before it takes a sample once in so many events.
    HostSamplePeriod {
        events: u64,
    },
    Snapshot(Box<snapshot::Snapshot>),
}
