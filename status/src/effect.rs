//! What a driver function tells about the order of GPU work, by its name.

use gpuprof_writer::order::{Place, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Launch,
    /// Its first parameter is a stream.
    StreamDone,
    /// A blocking copy to the host, which runs in the default stream.
    DefaultStreamDone,
    CurrentContextDone,
    /// Its first parameter is a context, or null for the current one.
    ContextDone,
    /// An event, then a stream.
    Recorded,
    /// A stream, then an event.
    Awaited,
    Reached,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    kind: Kind,
    /// To this function, stream 0 is the calling thread's own.
    per_thread: bool,
}

impl Effect {
    pub fn of(name: &str, is_launch: bool) -> Option<Self> {
        let kind = match name.split('_').next()? {
            _ if is_launch => Kind::Launch,
            "cuStreamSynchronize" | "cuStreamQuery" => Kind::StreamDone,
            "cuMemcpyDtoH" => Kind::DefaultStreamDone,
            "cuCtxSynchronize" if name == "cuCtxSynchronize" => Kind::CurrentContextDone,
            "cuCtxSynchronize" => Kind::ContextDone,
            "cuEventRecord" | "cuEventRecordWithFlags" => Kind::Recorded,
            "cuStreamWaitEvent" => Kind::Awaited,
            "cuEventSynchronize" | "cuEventQuery" => Kind::Reached,
            _ => return None,
        };
        let per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
        Some(Self { kind, per_thread })
    }

    #[inline]
    pub fn is_launch(self) -> bool {
        self.kind == Kind::Launch
    }

    /// Events are followed only where there are no records to go by.
    #[inline]
    pub fn is_about_event(self) -> bool {
        matches!(self.kind, Kind::Recorded | Kind::Awaited | Kind::Reached)
    }

    #[inline]
    pub fn place(self, context: usize, stream: usize) -> Place {
        Place::new(context, stream, self.per_thread)
    }

    /// For any call but a launch. `handle` reads the call's parameter at a position, and is asked
    /// only for those that the function has.
    #[inline]
    pub fn step(self, context: usize, handle: impl Fn(usize) -> usize) -> Option<(Place, Step)> {
        let (on, event) = (|it| self.place(context, it), |at| handle(at) as u64);
        Some(match self.kind {
            Kind::Launch => return None,
            Kind::StreamDone => (on(handle(0)), Step::StreamDone),
            Kind::DefaultStreamDone => (on(0), Step::StreamDone),
            Kind::ContextDone if handle(0) != 0 => (self.place(handle(0), 0), Step::ContextDone),
            Kind::ContextDone | Kind::CurrentContextDone => (on(0), Step::ContextDone),
            Kind::Recorded => (on(handle(1)), Step::Recorded(event(0))),
            Kind::Awaited => (on(handle(0)), Step::Awaited(event(1))),
            Kind::Reached => (on(0), Step::Reached(event(0))),
        })
    }
}
