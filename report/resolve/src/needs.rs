//! What one process file refers to outside itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, Metadata};
use std::io::{BufReader, Read};

use gpuprof_record::blob::BlobId;
use gpuprof_record::file::Reader;
use gpuprof_record::{Frame, Image, ImageId, Process, Record};
use rustc_hash::FxHashSet;

use super::cubin_files::CubinFiles;
use super::sidecar::Sidecar;
use super::source_file::{Evidence, SECOND_NS, modified_unix_ns};

/// How much older a timed record may be than one that was written before it.
const DISORDER_NS: u64 = 5 * SECOND_NS;

/// Source files by the path that names them, with what is known of each when its code was made.
pub(super) type NamedSources = BTreeMap<String, Evidence>;

#[derive(Default)]
pub(super) struct Needs {
    pub file_bytes: u64,
    pub process: Process,
    pub images: BTreeMap<ImageId, Image>,
    pub addresses: FxHashSet<(ImageId, u64)>,
    /// These two hold a Unix time by which the code had been made. The start of the run would not
    /// do: JIT frameworks write their source files while they run.
    pub cubins: BTreeMap<BlobId, u64>,
    python_files: BTreeMap<String, u64>,
}

impl Needs {
    /// Reads as far as the file went when `metadata` was taken, or to its first damage.
    pub fn scan(input: File, metadata: &Metadata) -> Option<Self> {
        let records = Reader::<_, Record>::new(BufReader::new(input.take(metadata.len()))).ok()?;
        let mut needs = Self {
            file_bytes: metadata.len(),
            ..Self::default()
        };
        let last_write_ns = modified_unix_ns(metadata);
        let (mut cubins, mut python_files) = (BTreeSet::new(), BTreeSet::new());
        let date = |needs: &mut Self,
                    cubins: &mut BTreeSet<_>,
                    python_files: &mut BTreeSet<_>,
                    unix_ns: u64| {
            for cubin in std::mem::take(cubins) {
                needs
                    .cubins
                    .entry(cubin)
                    .or_insert(unix_ns.min(last_write_ns));
            }
            for file in std::mem::take(python_files) {
                needs
                    .python_files
                    .entry(file)
                    .or_insert(unix_ns.min(last_write_ns));
            }
        };
        for record in records.map_while(Result::ok) {
            if let Some(time_ns) = written_at_ns(&record) {
                let unix_ns = needs.unix_ns(time_ns).saturating_add(DISORDER_NS);
                date(&mut needs, &mut cubins, &mut python_files, unix_ns);
            }
            match record {
                Record::Process(process) => needs.process = process,
                Record::Cubin { blob, .. } => _ = cubins.insert(blob),
                Record::PythonCode(code) => _ = python_files.insert(code.file),
                Record::Image(image) => _ = needs.images.insert(image.id, image),
                Record::Stack(stack) => {
                    needs
                        .addresses
                        .extend(stack.frames.iter().filter_map(|frame| match *frame {
                            Frame::Native { image, address } => Some((image, address)),
                            _ => None,
                        }))
                }
                _ => {}
            }
        }
        date(&mut needs, &mut cubins, &mut python_files, last_write_ns);
        Some(needs)
    }

    fn unix_ns(&self, monotonic_ns: u64) -> u64 {
        let clock = self.process.clock;
        clock
            .unix_ns
            .saturating_add(monotonic_ns.saturating_sub(clock.monotonic_ns))
    }

    /// The files that line tables, Python frames and the sidecar's host frames name.
    pub fn named_sources(&self, cubins: &CubinFiles, sidecar: &Sidecar) -> NamedSources {
        let mut named = NamedSources::new();
        let mut add = |path: &str, evidence: Evidence| match named.get_mut(path) {
            Some(known) => *known = known.and(evidence),
            None => _ = named.insert(path.to_owned(), evidence),
        };
        for (&cubin, &made_by_ns) in &self.cubins {
            for file in cubins.of(cubin) {
                add(&file.path, Evidence::of_device_file(file, made_by_ns));
            }
        }
        for (path, &made_by_ns) in &self.python_files {
            add(path, Evidence::of_host_file(made_by_ns));
        }
        for ((image, _), frames) in &sidecar.addresses {
            // Nix and reproducible container images give every file a time of 0 or 1.
            let linked_ns = self
                .images
                .get(image)
                .map(|image| image.modified_unix_ns)
                .filter(|&time_ns| time_ns > SECOND_NS);
            for path in frames.iter().filter_map(|frame| frame.file.as_ref()) {
                add(path, Evidence::of_host_file(linked_ns.unwrap_or(u64::MAX)));
            }
        }
        named
    }
}

/// For the records that are written soon after their time.
fn written_at_ns(record: &Record) -> Option<u64> {
    match record {
        Record::End { time_ns } => Some(*time_ns),
        Record::PcSamples(batch) => Some(batch.time_ns),
        Record::Calls(calls) => calls
            .0
            .last()
            .map(|call| call.start_ns.saturating_add(call.duration_ns)),
        _ => None,
    }
}
