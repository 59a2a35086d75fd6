//! What is kept of a trace's events. Times are the trace's own, in nanoseconds.

use gpuprof_record::{CallKind, NameId, Shape, ThreadId};
use rustc_hash::FxHashMap;

use super::collectives::Described;
use super::spelling::Capture;
use crate::table::{Names, Table};

const HOUR_NS: i64 = 3_600_000_000_000;

#[derive(Default)]
pub struct Events {
    pub spans: Vec<Span>,
    pub calls: Vec<HostCall>,
    pub ops: Vec<GpuOp>,
    pub names: Names,
    pub labels: Table<Label>,
    pub callers: Table<Caller>,
    pub works: Table<GpuWork>,
    /// ROCm gives these with the call and not with its work. By correlation.
    pub sizes: FxHashMap<u32, Sizes>,
    pub threads: Table<ThreadId>,
    pub thread_names: FxHashMap<ThreadId, NameId>,
    /// That of the first call or operator.
    pub pid: Option<u32>,
    pub process_names: FxHashMap<u32, NameId>,
    /// More than one called CUDA.
    pub has_several_processes: bool,
    pub has_shapes: bool,
    pub unread_work: u64,
    /// Events with no usable time, other than GPU work.
    pub untimed: u64,
}

impl Events {
    pub fn len(&self) -> usize {
        self.spans.len() + self.calls.len() + self.ops.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Kineto prints 0 for a time that it never got. One such would stretch the trace over months.
    pub fn forget_zero_times(&mut self) {
        let starts = (self.spans.iter().map(|it| it.start_ns))
            .chain(self.calls.iter().map(|it| it.start_ns))
            .chain(self.ops.iter().map(|it| it.start_ns));
        if starts.filter(|&ns| ns != 0).min() < Some(HOUR_NS) {
            return;
        }
        let before = self.len();
        self.spans.retain(|it| it.start_ns != 0);
        self.calls.retain(|it| it.start_ns != 0);
        self.untimed += (before - self.len()) as u64;
        for op in self.ops.iter_mut().filter(|it| it.start_ns == 0) {
            op.duration_ns = -1;
        }
    }
}

/// An operator, an annotation or a Python call.
#[derive(Clone, Copy)]
pub struct Span {
    pub start_ns: i64,
    pub end_ns: i64,
    pub label: u32,
    /// Its place in the file, where of two with the same times the outer comes first.
    pub order: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label {
    /// A position in [`Events::threads`].
    pub thread: u32,
    pub role: Role,
    /// As the trace has it.
    pub name: NameId,
    /// As a range.
    pub with_shapes: NameId,
    pub collective: Option<Described>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Step,
    Annotation,
    Operator,
    /// An operator that the autograd engine runs.
    Backward,
    Python,
}

#[derive(Clone, Copy)]
pub struct HostCall {
    pub start_ns: i64,
    pub end_ns: i64,
    pub caller: u32,
    /// 0 for none.
    pub correlation: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Caller {
    pub thread: u32,
    pub api: NameId,
    pub kind: Option<CallKind>,
    pub capture: Option<Capture>,
}

#[derive(Clone, Copy)]
pub struct GpuOp {
    pub start_ns: i64,
    /// Negative where its times are of no use.
    pub duration_ns: i64,
    pub work: u32,
    pub correlation: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct GpuWork {
    pub shape: Shape,
    pub collective: Option<Described>,
}

#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub bytes: u64,
}
