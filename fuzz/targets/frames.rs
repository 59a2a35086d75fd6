//! The frame reader, and the loader and JSON report over it.
#![no_main]

use std::sync::LazyLock;
use std::{fs, io};

use gpuprof_record::blob;
use gpuprof_record::file::{HEADER_BYTES, Reader};
use gpuprof_record::resolved::Resolved;
use gpuprof_report::types::Needs;
use gpuprof_report::{Progress, Request, analysis, view};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use tempfile::TempDir;

/// Holds the cubin that the seeds name, so that their samples reach lines and causes.
static PROFILE: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    blob::store(
        folder.path(),
        include_bytes!("../../tests/recordings/lines/613769314.cubin"),
    )
    .unwrap();
    folder
});

fuzz_target!(|bytes: &[u8]| {
    Reader::<_, Resolved>::new(bytes)
        .into_iter()
        .flatten()
        .for_each(drop);
    fs::write(PROFILE.path().join("fuzz.frames"), bytes).unwrap();
    // The folder is not trusted, so no path that the input names is opened.
    if let Ok(profile) =
        gpuprof_report::load(&Request::folder(PROFILE.path()), &Progress::default())
    {
        let report = analysis::report(&analysis::Context::whole(&profile, Needs::DETAILS));
        view::json::write(&report, &mut io::sink()).unwrap();
    }
});

// Few changes to a frame get past its checksum, so most are made to the records inside it.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let repacked = (!seed.is_multiple_of(8))
        .then(|| mutate_records(&data[..size]))
        .flatten();
    match repacked.filter(|file| file.len() <= max_size) {
        Some(file) => {
            data[..file.len()].copy_from_slice(&file);
            file.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

/// A file of one frame, with the changed records of all of `file`'s frames.
fn mutate_records(file: &[u8]) -> Option<Vec<u8>> {
    const MAX_PAYLOAD_BYTES: usize = 1 << 20;
    let (header, mut rest) = file.split_at_checked(HEADER_BYTES)?;
    let mut payload = Vec::new();
    while let Some((head, after)) = rest.split_first_chunk::<12>() {
        let length = |at: usize| u32::from_le_bytes(head.as_chunks().0[at]) as usize;
        let stored;
        (stored, rest) = after.split_at_checked(length(0))?;
        payload.extend(lz4_flex::block::decompress(stored, length(1).min(MAX_PAYLOAD_BYTES)).ok()?);
    }
    let (size, room) = (payload.len(), payload.len() + 64);
    payload.resize(room, 0);
    let size = fuzzer_mutate(&mut payload, size, room);
    let stored = lz4_flex::block::compress(&payload[..size]);
    let lengths = [stored.len(), size]
        .map(|bytes| (bytes as u32).to_le_bytes())
        .concat();
    let checksum = crc32fast::hash(&[&lengths[..], &stored].concat());
    Some([header, &lengths, &checksum.to_le_bytes(), &stored].concat())
}
