//! Every size, offset and constant of `raw`, against NVIDIA's headers.

mod common;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use cupti_sys::Version;
use cupti_sys::raw::{self, Extent};

const HEADERS: [&str; 7] = [
    "stddef.h",
    "cupti.h",
    "cupti_pcsampling.h",
    "cupti_profiler_target.h",
    "cupti_profiler_host.h",
    "cupti_pmsampling.h",
    "cupti_target.h",
];

/// Fills in the highest version of a record that the header declares.
fn c_name(pattern: &str, activity_header: &str) -> String {
    let Some(stem) = pattern.strip_suffix('#') else {
        return pattern.to_owned();
    };
    let versions = activity_header.lines().filter_map(|line| {
        line.strip_prefix("} ")?
            .strip_prefix(stem)?
            .trim_end()
            .strip_suffix(';')?
            .parse::<u32>()
            .ok()
    });
    format!(
        "{stem}{}",
        versions
            .max()
            .unwrap_or_else(|| panic!("the header has no {pattern}"))
    )
}

fn claims(includes: &[PathBuf]) -> Vec<String> {
    let header = includes
        .iter()
        .find_map(|folder| fs::read(folder.join("cupti_activity.h")).ok());
    let header = String::from_utf8_lossy(&header.expect("no cupti_activity.h")).into_owned();
    let mut claims = Vec::new();
    for layout in raw::structs() {
        let name = c_name(layout.c_name, &header);
        let relation = if layout.extent == Extent::Whole {
            "=="
        } else {
            ">="
        };
        claims.push(format!("sizeof({name}) {relation} {}", layout.size));
        for field in layout.fields {
            claims.push(format!(
                "offsetof({name}, {}) == {}",
                field.c_name, field.offset
            ));
            claims.push(format!(
                "sizeof((({name} *)0)->{}) == {}",
                field.c_name, field.size
            ));
        }
    }
    claims.extend(
        raw::constants()
            .map(|constant| format!("({}) == {}", constant.c_expression, constant.value)),
    );
    claims
}

/// The members of the union that `PcConfiguration::data` stands for.
fn union_claims() -> impl Iterator<Item = String> {
    [
        ("samplingPeriodData.samplingPeriod", 0),
        ("stallReasonData.stallReasonCount", 0),
        ("stallReasonData.pStallReasonIndex", 1),
        ("hardwareBufferSizeData.hardwareBufferSize", 0),
        ("collectionModeData.collectionMode", 0),
        ("samplingDataBufferData.samplingDataBuffer", 0),
    ]
    .into_iter()
    .map(|(member, word)| {
        let offset = std::mem::offset_of!(raw::PcConfiguration, data) + 8 * word;
        format!("offsetof(CUpti_PCSamplingConfigurationInfo, attributeData.{member}) == {offset}")
    })
}

/// The compiler's complaints, if any claim is false.
fn check(release: &str, extra_claim: &str) -> Result<(), String> {
    let mut includes = common::wheel_folders(release, "include");
    let claims = claims(&includes)
        .into_iter()
        .chain(union_claims())
        .chain([extra_claim.to_owned()]);
    let lines = HEADERS
        .iter()
        .map(|header| format!("#include <{header}>\n"));
    let lines = lines.chain(claims.map(|claim| format!("_Static_assert({claim}, \"{claim}\");\n")));
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("layout.c");
    fs::write(&source, lines.collect::<String>()).unwrap();
    // CUDA 12 ships `crt/` only with its compiler. Nothing that we check is declared there.
    includes.extend(common::wheel_folders("13.0", "include"));
    let mut compiler = Command::new("cc");
    compiler.arg("-fsyntax-only").arg(&source);
    // Up to 13.0, cupti_profiler_host.h includes C++'s <string> and uses nothing of it.
    fs::write(folder.path().join("string"), "").unwrap();
    compiler.arg("-isystem").arg(folder.path());
    for folder in includes {
        compiler.arg("-isystem").arg(folder);
    }
    let output = compiler.output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

fn assert_matches(release: &str, version_claim: &str) {
    check(release, version_claim).unwrap_or_else(|complaints| panic!("{complaints}"));
}

#[test]
#[ignore = "needs NVIDIA's headers: run tests/run-heavy"]
fn layouts_match_cupti_12_9() {
    assert_matches("12.9", "CUPTI_API_VERSION == 28");
}

#[test]
#[ignore = "needs NVIDIA's headers: run tests/run-heavy"]
fn layouts_match_cupti_13_0() {
    assert_matches("13.0", "CUPTI_API_VERSION / 100 == 1300");
}

#[test]
#[ignore = "needs NVIDIA's headers: run tests/run-heavy"]
fn layouts_match_the_newest_cupti() {
    assert_matches(
        "newest",
        &format!(
            "CUPTI_API_VERSION / 100 >= {}",
            Version::NEWEST_CHECKED.0 / 100
        ),
    );
}

#[test]
#[ignore = "needs NVIDIA's headers: run tests/run-heavy"]
fn a_wrong_offset_is_caught() {
    let claim = "offsetof(CUpti_CallbackData, functionName) == 4";
    assert!(check("13.0", claim).unwrap_err().contains(claim));
}

#[test]
fn no_c_struct_is_declared_past_the_macro() {
    let mut paths = vec![PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if !path.ends_with("raw/declare.rs") {
            assert!(
                !fs::read_to_string(&path).unwrap().contains("repr(C"),
                "{path:?}"
            );
        }
    }
}
