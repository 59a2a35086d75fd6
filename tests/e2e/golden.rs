//! `tests/golden/vN` is a profile that format version N stored, and `vN.json` what it holds. Neither
//! ever changes. Each is a run under the stand-in with a rank for each way of recording, and
//! `tests/golden/make` makes that of a new version.

use serde_json::Value;

use crate::harness::{Run, Sandbox, in_tests};

/// A report may gain fields and rows, and order its rows otherwise.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => (expected.iter())
            .all(|(key, value)| found.get(key).is_some_and(|found| holds(found, value))),
        (Value::Array(found), Value::Array(expected)) => {
            (expected.iter()).all(|row| found.iter().any(|found| holds(found, row)))
        }
        _ => found == expected,
    }
}

#[test]
fn a_profile_of_every_format_version_opens_whole() {
    for version in 1..=gpuprof_record::file::VERSION {
        let (sandbox, golden) = (Sandbox::new(), in_tests(&format!("golden/v{version}")));
        (sandbox.command("cp").arg("-r").arg(&golden).arg("profile")).succeeds();
        let report = sandbox.report(&["profile"]);
        let expected = std::fs::read(golden.with_extension("json")).unwrap();
        let expected: serde_json::Map<_, _> = serde_json::from_slice(&expected).unwrap();
        for (field, facts) in &expected {
            let Some(rows) = facts.as_array() else {
                let found = holds(&report.0[field], facts);
                assert!(found, "version {version} lost some of {field}: {facts}");
                continue;
            };
            for row in rows {
                let found = report.rows(field).iter().any(|found| holds(found, row));
                assert!(found, "version {version} lost this of {field}: {row}");
            }
        }
        assert!(version > 1 || report.0["memory"].is_null());
        for code in [
            "damaged_file",
            "undefined_ids",
            "unknown_records",
            "unknown_fields",
            "cubin_missing",
            "cubin_unreadable",
        ] {
            assert!(!report.has_note(code), "{:#}", report.0["notes"]);
        }
    }
}

/// A frame whose one LZ4 sequence is all literals.
fn frame(payload: &[u8]) -> Vec<u8> {
    assert!(payload.len() < 15);
    let stored = [&[(payload.len() as u8) << 4], payload].concat();
    let lengths = [stored.len(), payload.len()].map(|bytes| (bytes as u32).to_le_bytes());
    let checksum = crc32fast::hash(&[lengths.as_flattened(), &stored].concat());
    [lengths.as_flattened(), &checksum.to_le_bytes(), &stored].concat()
}

#[test]
fn what_a_later_gpuprof_adds_is_skipped_and_the_report_says_so() {
    let (sandbox, golden) = (Sandbox::new(), in_tests("golden/v2"));
    (sandbox.command("cp").arg("-r").arg(&golden).arg("profile")).succeeds();
    let before = sandbox.report(&["profile"]);
    let new_kind = [3, 200, 1, 2];
    let end_with_new_field = [3, 2, 0, 9];
    let new_notice = [5, 1, 1, b'x', 1, b'y'];
    let added = [&new_kind[..], &end_with_new_field, &new_notice].concat();
    let file = gpuprof_record::folder::process_files(&sandbox.path("profile"))
        .unwrap()
        .remove(0);
    for (path, payload) in [
        (file.with_extension("resolved"), &new_kind[..]),
        (file, &added),
    ] {
        let bytes = [std::fs::read(&path).unwrap(), frame(payload)].concat();
        std::fs::write(path, bytes).unwrap();
    }
    let after = sandbox.report(&["profile"]);
    assert_eq!(after.rows("kernels"), before.rows("kernels"));
    assert!(
        after
            .note("unknown_records")
            .starts_with("2 records from a later gpuprof")
    );
    assert!(after.note("unknown_fields").starts_with("1 record from"));
    assert_eq!(after.note("x"), "y");
    assert!(!after.has_note("damaged_file"));
}
