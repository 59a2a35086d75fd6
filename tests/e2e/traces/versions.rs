//! One job, as the versions of PyTorch print it and as users save it.

use serde_json::{Value, json};

use super::made::{GEMM, Trace, gzip, report_of, row, save, training};
use crate::harness::{Report, Run, Sandbox};

fn facts(report: Report) -> Value {
    let lists = ["kernels", "transfers", "call_sites", "idle", "phases"];
    let mut facts = Vec::from(lists.map(|list| report.0[list].clone()));
    facts.extend(["communication", "wall_ns"].map(|field| report.0[field].clone()));
    facts.into()
}

#[track_caller]
fn assert_same(bytes: impl AsRef<[u8]>) {
    assert_eq!(facts(report_of(bytes)), facts(report_of(training())));
}

#[track_caller]
fn changed(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(training(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

#[test]
fn packing_a_bom_and_crlf_change_nothing() {
    let text = training();
    let (first, second) = text.split_at(1_000);
    assert_same(gzip(&text));
    assert_same([gzip(first), gzip(second)].concat());
    assert_same(format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    assert_same(gzip(format!("\u{feff}{text}")));
    // A zstd frame with a window of 1 MiB, and one block that is stored as it is.
    let block = ((text.len() as u32) << 3 | 1).to_le_bytes();
    assert_same([b"\x28\xb5\x2f\xfd\x00\x50", &block[..3], text.as_bytes()].concat());
}

#[test]
fn any_name_and_a_pipe_will_do() {
    let sandbox = Sandbox::new();
    let whole = facts(report_of(training()));
    for name in ["mi traza ñ/run #1.pt.trace.JSON", "./-trace", "packed.json"] {
        save(&sandbox, name, gzip(training()));
        assert_eq!(facts(sandbox.report(&[name])), whole, "{name}");
    }
    let script = "cat packed.json | \"$GPUPROF_BIN\" report /dev/stdin -f json";
    let piped = sandbox.command("sh").args(["-c", script]).succeeds();
    assert_eq!(facts(Report(piped.stdout.parse().unwrap())), whole);
}

#[test]
fn events_and_fields_may_come_in_any_order() {
    let mut trace = Trace::new().trained();
    fastrand::Rng::with_seed(1).shuffle(&mut trace.events);
    assert_same(trace.text());
    let mut value: Value = training().parse().unwrap();
    value.sort_all_objects();
    assert_same(value.to_string());
    let (header, events) = (trace.header.join(","), trace.events.join(","));
    assert_same(format!("{{\"traceEvents\": [{events}], {header}}}"));
}

#[test]
fn pytorch_1_has_other_categories_and_ids_in_strings() {
    let text = changed(&[
        ("\"cpu_op\"", "\"Operator\""),
        ("\"user_annotation\"", "\"Operator\""),
        ("\"cuda_runtime\"", "\"Runtime\""),
        ("\"kernel\"", "\"Kernel\""),
        ("\"gpu_memcpy\"", "\"Memcpy\""),
        ("Input Dims", "Input dims"),
        ("\"tid\": 41", "\"tid\": \"41\""),
        ("\"tid\": 57", "\"tid\": \"57\""),
        ("\"tid\": 7,", "\"tid\": \"stream 7\","),
        ("\"device\": 0, \"stream\": 7, ", ""),
        (".000", ""),
    ]);
    assert_same(&text);
    let list = &text[text.find("[\n  {").unwrap()..=text.rfind(']').unwrap()];
    assert_eq!(report_of(list).0["summary"]["busy_ns"], 3_040_000);
}

#[test]
fn unix_times_keep_their_nanoseconds() {
    let text = changed(&[
        ("\"ts\": 4000000", "\"ts\": 1704000000"),
        (".000, \"dur\"", ".001, \"dur\""),
    ]);
    let report = report_of(text);
    assert_eq!(report.0["start_unix_ns"], 1_704_000_000_000_000_001_u64);
    assert_eq!(facts(report), facts(report_of(training())));
}

#[test]
fn what_kineto_prints_that_is_not_json_is_read() {
    for (old, new) in [
        ("1.5", "inf"),
        ("1.5", "-nan(ind)"),
        ("1.5", "N/A"),
        ("1.5", ""),
        ("[128, 1, 1]", "[128, 1, 1],"),
        ("[128, 1, 1]", "[128, 1, 1], \"ranks\": "),
        ("\"device\"", ", \"device\""),
        ("1.5", r#""C:\temp\x""#),
        ("1.5", "\"a\ttab and \u{1}\""),
        ("1.5", r#"["", "say "hi" twice"]"#),
        ("\"run\"", "\"a \"quoted\" name\""),
        ("\n  ],", ",\n  ],"),
    ] {
        assert_same(changed(&[(old, new)]));
    }
}

#[test]
fn names_need_not_be_json() {
    for file in [r#"{"device": "cpu", "n": 1}"#, r"C:\work\model.py"] {
        let report = report_of(training().replace("net.py", file));
        let mut sites = report.rows("call_sites").iter();
        let site = sites.find(|site| site["frame"]["function"] == "forward");
        assert_eq!(site.unwrap()["frame"]["file"], file);
    }
    let escaped = report_of(training().replace(GEMM, r#"n\u00facleo \"a\""#));
    assert_eq!(escaped.launches("núcleo \"a\""), 4);
    let mut bytes = training().replace(GEMM, "k~").into_bytes();
    bytes
        .iter_mut()
        .filter(|it| **it == b'~')
        .for_each(|it| *it = 0xff);
    assert_eq!(report_of(bytes).0["summary"]["launches"], 20);
}

#[test]
fn rocm_gives_sizes_with_the_call() {
    let mut trace = Trace::new();
    trace.header[1] = r#""deviceProperties": [{"id": 0, "name": "AMD Instinct MI300X", "computeMajor": 9, "computeMinor": 4, "warpSize": 64, "numSms": 304}]"#.into();
    let config = r#""stream": "0x0", "correlation": 100, "grid": [4, 1, 1], "block": [256, 1, 1]"#;
    trace.host("cuda_runtime", "hipExtModuleLaunchKernel", (0, 5), config);
    trace.work(
        "kernel",
        "scale(float*) [clone .kd]",
        0,
        (10, 30),
        r#""kind": "Dispatch""#,
    );
    trace.call("hipMemcpyWithStream", (50, 30));
    let call = trace.events.last_mut().unwrap();
    *call = call.replace("\"correlation\"", "\"size\": \"2560\", \"correlation\"");
    trace.work(
        "gpu_memcpy",
        "CopyDeviceToHost",
        0,
        (60, 10),
        r#""kind": "DtoH""#,
    );
    let report = report_of(trace.text());
    let kernel = row(&report, "kernels", "name", "scale");
    assert_eq!(
        json!([kernel["grid"], kernel["gpu_time_ns"]]),
        json!([[4, 1, 1], 30_000])
    );
    assert_eq!(
        row(&report, "transfers", "kind", "copy device to host")["bytes"],
        2560
    );
    assert!(report.rows("gpus")[0]["compute_capability"].is_null());
}

#[test]
fn a_copy_may_have_its_kind_in_fields() {
    assert_same(changed(&[
        ("Memcpy HtoD (Pageable -> Device)", "Memcpy"),
        (
            "\"bytes\"",
            r#""copy kind": "HtoD", "src kind": "pageable", "dst kind": "device", "bytes""#,
        ),
    ]));
}

#[test]
fn a_kernel_needs_only_its_times() {
    let events = r#"{"traceEvents": [null, 3, {}, {"ph": "X", "cat": "kernel", "name": "k", "ts": 1e3, "dur": 2.5},
        {"ph": "X", "cat": "kernel", "name": "k", "ts": "2000", "dur": "1", "args": null, "pid": null}]}"#;
    let report = report_of(events);
    assert_eq!(report.kernel("k")["gpu_time_ns"], 3_500);
    assert!(report.has_note("trace_without_launch"));
    let unknown = ["grid", "block", "registers"].map(|field| &report.kernel("k")[field]);
    assert_eq!(unknown, [&Value::Null; 3]);
}
