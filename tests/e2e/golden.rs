//! `tests/golden/vN` is a profile that format version N stored, and `vN.json` what it holds. Neither
//! ever changes. Version 1 is a run under the stand-in, with a rank for each way of recording.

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
        for (field, rows) in &expected {
            for row in rows.as_array().unwrap() {
                let found = report.rows(field).iter().any(|found| holds(found, row));
                assert!(found, "version {version} lost this of {field}: {row}");
            }
        }
        for code in [
            "damaged_file",
            "undefined_ids",
            "cubin_missing",
            "cubin_unreadable",
        ] {
            assert!(!report.has_note(code), "{:#}", report.0["notes"]);
        }
    }
}
