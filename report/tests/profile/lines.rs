use gpuprof_record::blob::BlobId;
use gpuprof_record::resolved::SourceState;
use gpuprof_record::{CubinCrc, Record};
use gpuprof_report::model::{LineKind, Profile};
use gpuprof_report::synthetic::Recording;
use serde_json::Value;

use crate::{MS, json, kernel, note};

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings");
pub const SOURCE: &str = "/src/samples/truth.cu";

pub fn truth_cu() -> Vec<u8> {
    std::fs::read(format!("{RECORDINGS}/src/truth.cu")).unwrap()
}

/// The kernels, cubins and samples of a real run, launched back to back.
pub fn recorded(name: &str) -> Recording {
    replayed(name, |_, _| {})
}

/// With their real launch configurations too.
pub fn as_launched(name: &str) -> Recording {
    replayed(name, |launch, event| {
        let number = |value: &Value| value.as_u64().unwrap() as u32;
        [launch.grid, launch.block] =
            ["grid", "block"].map(|field| [0, 1, 2].map(|axis| number(&event[field][axis])));
        (launch.registers, launch.shared_bytes) =
            (number(&event["registers"]), number(&event["shared"]));
    })
}

fn replayed(name: &str, configure: fn(&mut gpuprof_record::Kernel, &Value)) -> Recording {
    let tape = std::fs::read_to_string(format!("{RECORDINGS}/{name}/tape.jsonl")).unwrap();
    let (mut run, mut reasons, mut now) = (Recording::new(1), Value::Null, MS);
    let site = run.launch_site(&["main@app.c:7"]);
    for event in tape
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let number = |value: &Value| value.as_u64().unwrap();
        let crc = |of: &Value| CubinCrc(of["crc"].as_str().unwrap().parse().unwrap());
        match event["event"].as_str().unwrap() {
            "pc_config" => reasons = event["reasons"].clone(),
            "module_loaded" => {
                if let Ok(bytes) =
                    std::fs::read(format!("{RECORDINGS}/{name}/{}.cubin", crc(&event).0))
                {
                    run.cubin(crc(&event), &bytes);
                }
            }
            "kernel" => {
                let (shape, ns) = (
                    run.kernel_with(event["name"].as_str().unwrap(), |launch| {
                        configure(launch, &event)
                    }),
                    number(&event["end"]) - number(&event["start"]),
                );
                run.launch(site, shape, now, ns);
                now += ns;
            }
            "pc_batch" => {
                for pc in event["pcs"].as_array().unwrap() {
                    let sample = |stall: &Value| {
                        let reason = reasons[stall[0].to_string()]
                            .as_str()?
                            .strip_prefix("smsp__pcsamp_warps_issue_stalled_")?;
                        (!reason.ends_with("_not_issued"))
                            .then(|| (number(&pc["pc"]), reason, number(&stall[1])))
                    };
                    let samples: Vec<_> = pc["stalls"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .filter_map(sample)
                        .collect();
                    run.pc_samples(crc(pc), pc["function"].as_str().unwrap(), 15, &samples);
                }
            }
            _ => {}
        }
    }
    run.end(now + MS).clone()
}

fn top_cause(profile: &Profile, name: &str) -> u32 {
    kernel(profile, name)
        .lines
        .iter()
        .max_by_key(|line| line.caused.total().count)
        .unwrap()
        .place
        .line
}

#[test]
fn samples_fall_where_warps_wait_and_causes_where_they_wait_for() {
    let profile = recorded("lines")
        .source(SOURCE, &truth_cu(), SourceState::Saved)
        .load();
    let hottest = &kernel(&profile, "math_bound").lines[0];
    assert_eq!(
        (
            hottest.place.line,
            hottest.outermost().line,
            hottest.samples().count
        ),
        (19, 24, 134_050)
    );
    assert_eq!(
        (
            kernel(&profile, "gather").lines[0].place.line,
            top_cause(&profile, "gather")
        ),
        (31, 29)
    );
    assert_eq!(
        (
            kernel(&profile, "lopsided").lines[0].place.line,
            top_cause(&profile, "lopsided")
        ),
        (48, 47)
    );
    for kernel in json(&profile)["kernels"].as_array().unwrap() {
        let sum = |list: &str, field: &str| {
            kernel[list]
                .as_array()
                .unwrap()
                .iter()
                .map(|line| line[field].as_u64().unwrap())
                .sum::<u64>()
        };
        assert_eq!(
            [
                sum("lines", "samples"),
                sum("lines", "caused_samples"),
                sum("ptx_lines", "samples")
            ],
            [kernel["samples"].as_u64().unwrap(); 3]
        );
    }
}

#[test]
fn without_source_lines_there_are_ptx_lines_or_offsets() {
    let ptx = recorded("jit-ptx").load();
    let kernel = &ptx.kernels[0];
    assert_eq!(kernel.line_kind, LineKind::Ptx);
    assert!(
        kernel
            .text_at(&kernel.lines[0].place)
            .unwrap()
            .ends_with(';')
    );

    let off = recorded("jit-off").load();
    assert_eq!(
        (off.kernels[0].line_kind, off.kernels[0].unplaced),
        (LineKind::None, off.kernels[0].samples())
    );
    assert!(note(&off, "no_lines").contains("-lineinfo"));
    assert!(note(&recorded("jit-debug").load(), "own_debug_build").contains("--jit-info=lines"));
}

#[test]
fn stale_and_missing_source_are_flagged_and_windows_text_reads_the_same() {
    let text = |profile: &Profile| json(profile)["kernels"][0]["lines"][0]["text"].clone();
    let clean = recorded("lines")
        .source(SOURCE, &truth_cu(), SourceState::Saved)
        .load();
    let windows = format!(
        "\u{feff}{}",
        String::from_utf8(truth_cu()).unwrap().replace('\n', "\r\n")
    );
    let stale = recorded("lines")
        .source(SOURCE, windows.as_bytes(), SourceState::Stale)
        .load();
    assert!(text(&clean).is_string() && text(&clean) == text(&stale));
    assert!(note(&stale, "source_stale").contains(SOURCE) && !clean.has_note("source_stale"));

    let missing = recorded("lines").load();
    assert!(text(&missing).is_null() && note(&missing, "source_missing").contains("--source-map"));
}

#[test]
fn a_cubin_has_the_text_that_it_was_compiled_from() {
    let mut run = recorded("lines");
    let own = run.records.iter().find_map(|record| match record {
        Record::Cubin { crc, .. } => Some(*crc),
        _ => None,
    });
    let texts = ["earlier\n", "right\n", "later\n"].map(|line| line.repeat(99).into_bytes());
    for (crc, text) in [CubinCrc(1), own.unwrap(), CubinCrc(2)]
        .into_iter()
        .zip(&texts)
    {
        run.push(Record::SourceText {
            crc,
            path: SOURCE.into(),
            blob: BlobId::of(text),
        });
    }
    for text in &texts {
        run.source("unrelated", text, SourceState::Saved);
    }
    assert_eq!(json(&run.load())["kernels"][0]["lines"][0]["text"], "right");
}

#[test]
fn a_damaged_cubin_costs_only_the_lines() {
    let mut run = Recording::new(1);
    let profile = run
        .cubin(CubinCrc(1), b"junk")
        .pc_samples(CubinCrc(1), "k", 9, &[(0, "wait", 5)])
        .end(1)
        .load();
    assert_eq!(
        (
            profile.kernels[0].samples().count,
            profile.kernels[0].lines.len()
        ),
        (5, 0)
    );
    assert!(note(&profile, "cubin_unreadable").contains("of k "));
}
