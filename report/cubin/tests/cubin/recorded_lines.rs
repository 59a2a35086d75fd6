//! Lines of cubins that ran on a real GPU.

use std::collections::BTreeMap;
use std::fs;

use gpuprof_cubin::{Architecture, Cubin, LineKind, Place, SourceFile};
use serde_json::Value;

use crate::recording;

#[test]
fn every_recording_gives_its_expected_lines() {
    let mut rows_compared = 0;
    for folder in recording::all() {
        let mut found = BTreeMap::<(String, &str), BTreeMap<String, u64>>::new();
        for (path, samples) in recording::samples(&folder) {
            let bytes = fs::read(path).unwrap();
            let cubin = Cubin::parse(&bytes).unwrap();
            let functions: BTreeMap<_, _> = cubin
                .symbols()
                .map(|symbol| (symbol, cubin.function(symbol).unwrap()))
                .collect();
            for sample in samples {
                let function = &functions[sample.function.as_str()];
                let chain = function.source_chain(sample.offset);
                let spell = |place: &Place| format!("{}:{}", place.file, place.line);
                for (table, key) in [
                    ("lines", chain.first().map(spell)),
                    ("outermost_lines", chain.last().map(spell)),
                    (
                        "ptx_lines",
                        function
                            .ptx_line(sample.offset)
                            .map(|ptx| ptx.line.to_string()),
                    ),
                ] {
                    if let Some(key) = key {
                        *found
                            .entry((sample.function.clone(), table))
                            .or_default()
                            .entry(key)
                            .or_default() += sample.count;
                    }
                }
            }
        }
        let expected: BTreeMap<String, Value> =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        for (kernel, tables) in expected {
            for table in ["lines", "outermost_lines", "ptx_lines"] {
                let expected: BTreeMap<String, u64> =
                    serde_json::from_value(tables[table].clone()).unwrap();
                let found = found.remove(&(kernel.clone(), table)).unwrap_or_default();
                assert_eq!(
                    found,
                    expected,
                    "{table} of {kernel} in {}",
                    folder.display()
                );
                rows_compared += expected.len();
            }
        }
    }
    assert!(rows_compared > 500, "{rows_compared}");
}

#[test]
fn each_kind_of_build_is_told_apart() {
    for (name, symbol, kind, has_debug_info) in [
        ("jit-source", "matmul", LineKind::Source, false),
        ("jit-debug", "matmul", LineKind::Source, true),
        ("jit-ptx", "matmul", LineKind::Ptx, false),
        ("jit-off", "matmul", LineKind::None, false),
        ("triton", "softmax", LineKind::Source, false),
    ] {
        let bytes = recording::cubin(name);
        let cubin = Cubin::parse(&bytes).unwrap();
        assert_eq!(cubin.architecture(), Architecture(90), "{name}");
        assert_eq!(cubin.has_debug_info(), has_debug_info, "{name}");
        assert_eq!(cubin.function(symbol).unwrap().line_kind(), kind, "{name}");
        assert!(cubin.function("absent").is_none());
    }
}

#[test]
fn an_inlined_line_names_its_function_and_its_call() {
    let bytes = recording::cubin("lines");
    let cubin = Cubin::parse(&bytes).unwrap();
    let function = cubin.function("_Z10math_boundPKfPfi").unwrap();
    let place = |line, function| Place {
        file: "/src/samples/truth.cu",
        line,
        function,
    };
    assert_eq!(
        function.source_chain(0x110),
        [place(18, Some("_Z6polishfi")), place(24, None)]
    );
    assert_eq!(function.source_chain(function.size_bytes()), []);
    assert_eq!(function.ptx_line(function.size_bytes()), None);
}

#[test]
fn a_ptx_line_has_its_text() {
    let bytes = recording::cubin("lines");
    let cubin = Cubin::parse(&bytes).unwrap();
    let load = cubin
        .function("_Z5scaleIfLi2EEvPT_")
        .unwrap()
        .ptx_line(0x50)
        .unwrap();
    assert_eq!((load.file, load.line), (".nv_debug_ptx_txt", 564));
    assert!(load.text.unwrap().starts_with("ld.global.f32"));
}

#[test]
fn the_file_table_has_size_and_time() {
    let bytes = recording::cubin("lines");
    let truth = SourceFile {
        path: "/src/samples/truth.cu".into(),
        size_bytes: Some(5426),
        modified_s: Some(0x6b2e_7d10),
    };
    assert_eq!(Cubin::parse(&bytes).unwrap().source_files(), [truth]);
}
