//! Decodes the bytes that CUPTI delivered on an H100, and compares with what C code read there.

mod common;

use std::fs;
use std::mem::offset_of;
use std::path::{Path, PathBuf};

use cupti_sys::raw::{DeviceRecord, KernelRecord};
use cupti_sys::{Activity, ActivityKind, Cupti, Domain, Source};
use serde_json::{Value, json};

fn folder(recording: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../tests/recordings")
        .join(recording)
}

/// The one activity buffer of a recording, and the events that describe its records.
fn buffer_and_events(recording: &str) -> (Vec<u8>, Vec<Value>) {
    let tape = fs::read_to_string(folder(recording).join("tape.jsonl")).unwrap();
    let events = tape
        .lines()
        .filter(|line| line.contains("\"at\":"))
        .map(|line| serde_json::from_str(line).unwrap());
    (
        fs::read(folder(recording).join("activity-0.bin")).unwrap(),
        events.collect(),
    )
}

fn offset(event: &Value) -> usize {
    event["at"].as_u64().unwrap() as usize
}

fn assert_same(activity: Activity<'_>, event: &Value) {
    let decoded = match activity {
        Activity::Kernel(kernel) => json!({
            "event": "kernel", "correlation": kernel.at.correlation, "stream": kernel.at.stream,
            "start": kernel.at.start_ns, "end": kernel.at.end_ns,
            "grid": kernel.grid, "block": kernel.block, "registers": kernel.registers_per_thread,
            "shared": kernel.static_shared_bytes + kernel.dynamic_shared_bytes,
            "graph": kernel.at.graph, "node": kernel.at.graph_node,
        }),
        Activity::Memcpy(copy) => json!({
            "event": "memcpy", "correlation": copy.at.correlation, "stream": copy.at.stream,
            "start": copy.at.start_ns, "end": copy.at.end_ns, "bytes": copy.bytes,
            "direction": copy.kind.0, "from": copy.source.0, "to": copy.destination.0,
        }),
        Activity::Memset(_) => json!({ "kind": ActivityKind::MEMSET.0 }),
        Activity::Device(_) => json!({ "kind": ActivityKind::DEVICE.0 }),
        other => panic!("{other:?} for {event}"),
    };
    for (key, value) in decoded.as_object().unwrap() {
        assert_eq!(&event[key], value, "{key} of {event}");
    }
}

#[test]
fn records_equal_the_tape() {
    for recording in [
        "cupti-12.9",
        "lines",
        "graph",
        "streams",
        "jit-tiny",
        "cupy",
    ] {
        let (buffer, events) = buffer_and_events(recording);
        assert!(events.iter().any(|event| event["event"] == "kernel"));
        for event in events {
            assert_same(
                Activity::decode(&buffer[offset(&event)..], |_| c"").unwrap(),
                &event,
            );
        }
    }
}

#[test]
fn the_device_record_describes_an_h100() {
    for recording in ["cupti-12.9", "lines"] {
        let (buffer, _) = buffer_and_events(recording);
        let Some(Activity::Device(device)) = Activity::decode(&buffer, |_| c"") else {
            panic!("{recording} does not start with its device");
        };
        assert_eq!((device.sm_count, device.compute_capability), (132, (9, 0)));
        assert_eq!(
            (device.max_warps_per_sm, device.max_blocks_per_sm),
            (64, 32)
        );
        assert_eq!(
            (device.max_registers_per_sm, device.max_shared_bytes_per_sm),
            (65_536, 228 << 10)
        );
        assert_eq!(device.clock_khz, 1_980_000);
        assert_eq!(device.memory_bytes_per_s / 10_000_000_000, 335);
    }
}

#[test]
fn a_cut_record_is_not_decoded() {
    let (buffer, events) = buffer_and_events("lines");
    let kernel = &buffer[offset(events.last().unwrap())..];
    for length in 0..size_of::<KernelRecord>() {
        assert_eq!(Activity::decode(&kernel[..length], |_| c""), None);
    }
}

/// NVIDIA's own library, in the calls that need no GPU.
fn real_cupti(release: &str) -> (Cupti, PathBuf) {
    let folders = common::wheel_folders(release, "lib");
    let mut files = folders
        .iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|entry| entry.unwrap().path());
    let library = files
        .find(|path| path.to_string_lossy().contains("libcupti.so"))
        .unwrap();
    let found = Cupti::find(Some(&library), None).unwrap();
    assert_eq!(found.origin.source, Source::Override);
    (found.cupti, library)
}

/// Listing chips needs `libnvperf_host.so`, as PC sampling does, but no GPU.
fn assert_finds_its_counter_library(cupti: &Path) {
    // The parameters are their size, a private pointer, and two outputs: a count and the names.
    let mut params = [32_usize, 0, 0, 0];
    // SAFETY: the library is loaded already, and this is the function's prototype.
    let status = unsafe {
        let library = libloading::Library::new(cupti).unwrap();
        library
            .get::<unsafe extern "C" fn(&mut [usize; 4]) -> u32>(
                "cuptiProfilerHostGetSupportedChips",
            )
            .unwrap()(&mut params)
    };
    assert_eq!(status, 0);
    assert!(params[2] > 0);
}

#[test]
#[ignore = "needs NVIDIA's libcupti: run tests/run-heavy"]
fn nvidias_library_loads_and_walks_a_recorded_buffer() {
    let (cupti, library) = real_cupti("13.0");
    assert_finds_its_counter_library(&library);
    assert_eq!(cupti.version().to_string(), "13.0");
    assert!(
        cupti
            .callback_names(Domain::DRIVER_API)
            .any(|named| named == (307, c"cuLaunchKernel"))
    );
    let cubin = fs::read(folder("lines").join("613769314.cubin")).unwrap();
    assert_eq!(cupti.cubin_crc(&cubin), Ok(613_769_314));

    let (mut buffer, events) = buffer_and_events("lines");
    for event in &events {
        let name = match Activity::decode(&buffer[offset(event)..], |_| c"").unwrap() {
            Activity::Kernel(_) => offset_of!(KernelRecord, name),
            Activity::Device(_) => offset_of!(DeviceRecord, name),
            _ => continue,
        };
        buffer[offset(event) + name..][..8]
            .copy_from_slice(&c"named".as_ptr().addr().to_ne_bytes());
    }
    // SAFETY: this CUPTI version wrote the buffer, and its stale addresses have been replaced.
    let activities: Vec<_> = unsafe { cupti.activities(&buffer) }
        .map(Result::unwrap)
        .collect();
    assert_eq!(activities.len(), events.len());
    assert!(matches!(activities.last(), Some(Activity::Kernel(kernel)) if kernel.name == c"named"));
    activities
        .into_iter()
        .zip(&events)
        .for_each(|(activity, event)| assert_same(activity, event));
}
