//! Writes made-up profiles, for tests and benchmarks. A failed write panics.
//!
//! ```
//! use gpuprof_report::synthetic::Recording;
//!
//! let mut run = Recording::new(1);
//! let (kernel, site) = (run.kernel("scale"), run.launch_site(&["main", "step"]));
//! run.launch(site, kernel, 1_000, 500);
//! let profile = run.end(2_000).load();
//! assert_eq!(profile.kernels[0].launches.total_ns, 500);
//! ```

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gpuprof_model::{Profile, Selection};
use gpuprof_record::resolved::{ImageState, Resolved, SourceState, Symbol, sidecar_of};
use gpuprof_record::*;

/// One process's file in the making. Its times start at zero, and its pid is its main thread's id.
#[derive(Clone, Debug)]
pub struct Recording {
    pub process: Process,
    pub tally: Tally,
    pub records: Vec<Record>,
    /// The thread and range of the sites and samples that follow.
    pub thread: ThreadId,
    pub range: Option<RangeId>,
    resolved: Vec<Resolved>,
    blobs: Vec<Vec<u8>>,
    names: BTreeMap<String, NameId>,
    last_id: u32,
}

impl Recording {
    /// With one GPU, which all recordings of a host share.
    pub fn new(pid: u32) -> Self {
        let process = Process {
            host: "node".into(),
            boot_id: "boot".into(),
            pid,
            command: vec!["./app".into()],
            job: "job".into(),
            save_source: true,
            ..Process::default()
        };
        let device = Device {
            name: "Synthetic GPU".into(),
            uuid: [1; 16],
            compute_capability: (9, 0),
            sm_count: 132,
            clock_khz: 1_980_000,
            memory_bytes: 80 << 30,
            memory_bandwidth_kb_per_s: 3_352_000_000,
            max_warps_per_sm: 64,
            max_blocks_per_sm: 32,
            registers_per_sm: 65_536,
            shared_bytes_per_sm: 233_472,
            ..Device::default()
        };
        Self {
            process,
            tally: Tally::default(),
            records: vec![Record::CudaStarted { time_ns: 0 }, Record::Device(device)],
            thread: ThreadId(pid),
            range: None,
            resolved: Vec::new(),
            blobs: Vec::new(),
            names: BTreeMap::new(),
            last_id: 0,
        }
    }

    pub fn rank(rank: u32, world_size: u32) -> Self {
        let mut recording = Self::new(100 + rank);
        (recording.process.rank, recording.process.world_size) = (Some(rank), Some(world_size));
        recording
    }

    pub fn push(&mut self, record: Record) -> &mut Self {
        self.records.push(record);
        self
    }

    fn id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn name(&mut self, text: &str) -> NameId {
        if let Some(&id) = self.names.get(text) {
            return id;
        }
        let id = NameId(self.id());
        self.names.insert(text.into(), id);
        self.push(Record::Name {
            id,
            text: text.into(),
        });
        id
    }

    /// Outermost first. A frame is `function`, `function@file:line` or `image!function`; one in a `.py` file is Python's.
    pub fn frames(&mut self, frames: &[&str]) -> Vec<Frame> {
        frames.iter().map(|frame| self.frame(frame)).collect()
    }

    fn frame(&mut self, text: &str) -> Frame {
        let (image, text) = text.split_once('!').unwrap_or(("app", text));
        let (function, place) = text
            .split_once('@')
            .map_or((text, None), |(function, place)| {
                (function, place.rsplit_once(':'))
            });
        let (file, line) = (
            place.map(|(file, _)| file.to_owned()),
            place.and_then(|(_, line)| line.parse().ok()),
        );
        let id = self.id();
        if let Some(file) = file.clone().filter(|file| file.ends_with(".py")) {
            self.push(Record::PythonCode(PythonCode {
                id: PythonCodeId(id),
                function: function.into(),
                file,
            }));
            return Frame::Python {
                code: PythonCodeId(id),
                line: line.unwrap_or(0),
            };
        }
        self.push(Record::Image(Image {
            id: ImageId(id),
            path: format!("/synthetic/{image}"),
            ..Image::default()
        }));
        let (image, address, function) = (
            ImageId(id),
            0x1000,
            Some(function.to_owned()).filter(|function| !function.is_empty()),
        );
        let state = if function.is_some() {
            ImageState::DebugInfo
        } else {
            ImageState::Stripped
        };
        self.resolved.extend([
            Resolved::Image { image, state },
            Resolved::Address {
                image,
                address,
                frames: vec![Symbol {
                    function,
                    file,
                    line,
                }],
            },
        ]);
        Frame::Native { image, address }
    }

    /// See [`Self::frames`].
    pub fn stack(&mut self, frames: &[&str]) -> StackId {
        let (id, frames) = (StackId(self.id()), self.frames(frames));
        self.push(Record::Stack(Stack {
            id,
            frames,
            ..Stack::default()
        }));
        id
    }

    pub fn define_site(&mut self, site: Site) -> SiteId {
        let id = SiteId(self.id());
        self.push(Record::Site { id, site });
        id
    }

    pub fn site(&mut self, kind: CallKind, api: &str, frames: &[&str]) -> SiteId {
        let (api, stack) = (
            self.name(api),
            (!frames.is_empty()).then(|| self.stack(frames)),
        );
        self.define_site(Site {
            thread: self.thread,
            api,
            kind,
            stack,
            range: self.range,
            captured_by: None,
        })
    }

    pub fn launch_site(&mut self, frames: &[&str]) -> SiteId {
        self.site(CallKind::Launch, "cuLaunchKernel", frames)
    }

    pub fn shape(&mut self, work: Work) -> ShapeId {
        let id = ShapeId(self.id());
        self.push(Record::Shape {
            id,
            shape: Shape {
                device: DeviceId(0),
                stream: 7,
                work,
            },
        });
        id
    }

    /// 1,024 blocks of 256 threads with 32 registers, of an unknown build.
    pub fn kernel(&mut self, symbol: &str) -> ShapeId {
        self.kernel_with(symbol, |_| {})
    }

    pub fn kernel_with(&mut self, symbol: &str, change: impl FnOnce(&mut Kernel)) -> ShapeId {
        let mut kernel = Kernel {
            symbol: self.name(symbol),
            grid: [1024, 1, 1],
            block: [256, 1, 1],
            registers: 32,
            ..Kernel::default()
        };
        change(&mut kernel);
        self.shape(Work::Kernel(kernel))
    }

    /// Opens a range within the present one. Set [`Self::range`] to leave it.
    pub fn enter_range(&mut self, name: &str) -> RangeId {
        let range = Range {
            id: RangeId(self.id()),
            parent: self.range,
            domain: None,
            name: self.name(name),
        };
        self.push(Record::Range(range)).range = Some(range.id);
        range.id
    }

    pub fn range_span(&mut self, range: RangeId, start_ns: u64, duration_ns: u64) -> &mut Self {
        self.push(Record::RangeSpans(Series(vec![RangeSpan {
            start_ns,
            duration_ns,
            thread: self.thread,
            range,
        }])))
    }

    /// Returns its correlation id.
    pub fn call(&mut self, site: SiteId, start_ns: u64, duration_ns: u64) -> u32 {
        let correlation = self.id();
        self.push(Record::Calls(Series(vec![Call {
            start_ns,
            duration_ns,
            correlation,
            site,
        }])));
        correlation
    }

    /// The work of a call.
    pub fn op(
        &mut self,
        (site, correlation): (SiteId, u32),
        shape: ShapeId,
        start_ns: u64,
        duration_ns: u64,
    ) -> &mut Self {
        self.push(Record::Ops(Series(vec![Op {
            start_ns,
            duration_ns: Some(duration_ns),
            correlation,
            shape,
            site: Some(site),
        }])))
    }

    /// A call that takes no time, and its work, which starts at once.
    pub fn launch(
        &mut self,
        site: SiteId,
        shape: ShapeId,
        start_ns: u64,
        duration_ns: u64,
    ) -> &mut Self {
        let correlation = self.call(site, start_ns, 0);
        self.op((site, correlation), shape, start_ns, duration_ns)
    }

    /// One at the end of each `weight_ns` in `span`.
    pub fn host_samples(
        &mut self,
        state: ThreadState,
        frames: &[&str],
        span: std::ops::Range<u64>,
        weight_ns: u64,
    ) -> &mut Self {
        let (stack, thread) = (self.stack(frames), self.thread);
        let times = (span.start + weight_ns..=span.end).step_by(weight_ns as usize);
        self.push(Record::HostSamples(Series(
            times
                .map(|time_ns| HostSample {
                    time_ns,
                    weight_ns,
                    thread,
                    state,
                    stack,
                })
                .collect(),
        )))
    }

    /// Each sample is an offset, a stall reason and a count.
    pub fn pc_samples(
        &mut self,
        cubin: CubinCrc,
        symbol: &str,
        period: u8,
        samples: &[(u64, &str, u64)],
    ) -> &mut Self {
        let function = self.name(symbol);
        let pcs = samples
            .iter()
            .map(|&(offset, reason, count)| PcCount {
                cubin,
                function,
                offset,
                site: None,
                stalls: vec![(self.name(reason), count)],
            })
            .collect();
        self.push(Record::Sampler(Sampler {
            time_ns: 0,
            device: DeviceId(0),
            device_uuid: [1; 16],
            serialized: false,
            period,
        }));
        self.push(Record::PcSamples(PcBatch {
            period,
            pcs,
            ..PcBatch::default()
        }))
    }

    pub fn cubin(&mut self, crc: CubinCrc, bytes: &[u8]) -> &mut Self {
        self.blobs.push(bytes.to_vec());
        self.push(Record::Module(Module {
            crc,
            debug_info: false,
            debug_forced: false,
        }));
        self.push(Record::Cubin {
            crc,
            blob: blob::BlobId::of(bytes),
        })
    }

    /// `state` is [`SourceState::Saved`] or [`SourceState::Stale`].
    pub fn source(
        &mut self,
        path: &str,
        text: &[u8],
        state: fn(blob::BlobId) -> SourceState,
    ) -> &mut Self {
        self.blobs.push(text.to_vec());
        self.resolved.push(Resolved::Source {
            path: path.into(),
            state: state(blob::BlobId::of(text)),
        });
        self
    }

    pub fn end(&mut self, time_ns: u64) -> &mut Self {
        self.push(Record::End { time_ns })
    }

    /// Adds it to a profile folder, and returns its process file.
    pub fn write(&self, folder: &Path) -> PathBuf {
        let write = || {
            std::fs::create_dir_all(folder)?;
            let path = folder.join(self.process.file_name());
            let bytes = file::to_bytes(
                &self.tally,
                [&Record::Process(self.process.clone())]
                    .into_iter()
                    .chain(&self.records),
            );
            let covers = Resolved::Covers {
                file_bytes: bytes.len() as u64,
            };
            std::fs::write(
                sidecar_of(&path),
                file::to_bytes(
                    &Tally::default(),
                    [&covers].into_iter().chain(&self.resolved),
                ),
            )?;
            self.blobs
                .iter()
                .try_for_each(|bytes| blob::store(folder, bytes).map(drop))?;
            std::fs::write(&path, bytes).map(|()| path)
        };
        write().expect("a synthetic profile can be written")
    }

    /// See [`load_all`].
    pub fn load(&self) -> Profile {
        load_all(std::slice::from_ref(self), Selection::default())
            .expect("a synthetic profile loads")
    }
}

/// Through a folder that is gone afterwards: to stream the timeline or read a cubin, write one yourself.
pub fn load_all(
    recordings: &[Recording],
    selection: Selection,
) -> Result<Profile, crate::LoadError> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    for recording in recordings {
        recording.write(folder.path());
    }
    let mut profile = crate::load(
        &crate::Request {
            selection,
            ..crate::Request::folder(folder.path())
        },
        &crate::Progress::default(),
    )?;
    profile.folders = vec!["profile".into()];
    Ok(profile)
}
