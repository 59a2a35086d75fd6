use std::collections::HashMap;
use std::time::Duration;

use gpuprof_inject::host::Host;
use gpuprof_inject::outbox::Outbox;
use gpuprof_record::options::Options;
use gpuprof_record::{Frame, HostSample, Record, Stack, StackId};

pub struct Recorder {
    pub host: &'static Host,
    outbox: &'static Outbox,
    pub stacks: HashMap<StackId, Stack>,
    pub samples: Vec<HostSample>,
}

impl Recorder {
    pub fn new() -> Self {
        let outbox = Box::leak(Box::default());
        let host = Box::leak(Box::new(Host::new(outbox, &Options::default())));
        Self {
            host,
            outbox,
            stacks: HashMap::new(),
            samples: Vec::new(),
        }
    }

    pub fn read(&mut self) -> &Self {
        self.host.flush(Duration::from_secs(20));
        for record in self.outbox.drain() {
            match record {
                Record::Stack(stack) => assert!(self.stacks.insert(stack.id, stack).is_none()),
                Record::HostSamples(samples) => self.samples.extend(samples.0),
                Record::Note(note) => panic!("{}", note.message),
                _ => {}
            }
        }
        self
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.host.set_recording(false);
    }
}

/// Where in its page each frame is, which does not depend on where its image was loaded.
pub fn page_offsets(stack: &Stack) -> Vec<u64> {
    let offset = |frame: &Frame| match frame {
        Frame::Native { address, .. } => address % 4096,
        other => panic!("{other:?}"),
    };
    stack.frames.iter().map(offset).collect()
}

/// The same for the callers of the function that calls this one, outermost first.
#[inline(never)]
pub fn callers_by_glibc() -> Vec<u64> {
    let mut frames = [std::ptr::null_mut(); 256];
    // SAFETY: there is room for as many frames as are asked for.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), 256) } as usize;
    frames[2..count]
        .iter()
        .rev()
        .map(|&address| (address as u64 - 1) % 4096)
        .collect()
}
