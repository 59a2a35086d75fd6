//! Generates the published JSON Schemas from the types, and holds them to the released one.

use std::path::{Path, PathBuf};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::diff::Comparison;
use crate::report::Report;

fn generated<T: JsonSchema>() -> Value {
    let tidy = |schema: &mut Schema| {
        // The widths of Rust's numbers are no promise to a reader.
        schema.remove("format");
        if let Some(Value::String(text)) = schema.get_mut("description") {
            *text = text.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let generator = settings
        .with_transform(RecursiveTransform(tidy))
        .into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema.sort_all_objects();
    schema
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

#[test]
fn the_published_schemas_are_those_of_the_types() {
    for (file, schema) in [
        ("docs/report.schema.json", generated::<Report>()),
        ("docs/diff.schema.json", generated::<Comparison>()),
    ] {
        let text = format!("{schema:#}\n");
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(in_project(file), &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(in_project(file)).is_ok_and(|published| published == text),
            "{file} is out of date: run this test again with UPDATE_SCHEMA=1"
        );
    }
}

/// The plain schemas that a value may match, with references and choices resolved.
fn choices<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    if let Some(path) = schema["$ref"].as_str() {
        return choices(root, root.pointer(&path[1..]).unwrap());
    }
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(parts) => parts.iter().flat_map(|part| choices(root, part)).collect(),
        None => vec![schema],
    }
}

/// The values of a keyword that holds one or a list.
fn values<'a>(choices: &[&'a Value], keyword: &str) -> Vec<&'a Value> {
    let of = |choice: &&'a Value| match &choice[keyword] {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().collect(),
        one => vec![one],
    };
    choices.iter().flat_map(of).collect()
}

/// The released schema allowed these only because it gave two kinds of object one definition.
const NEVER_WRITTEN: [&str; 3] = [
    ".call_sites[].frame.borrowed",
    ".gpu_counters[].mean.start_ns",
    ".kernels[].gpu_counters.start_ns",
];

/// What a reader of `old` would miss in `new`, or be surprised by.
fn breaks(roots: [&Value; 2], old: &Value, new: &Value, path: &str) -> Vec<String> {
    if new.is_null() {
        return vec![format!("{path} is gone")];
    }
    let (old, new) = (choices(roots[0], old), choices(roots[1], new));
    let mut found = Vec::new();
    let kinds = values(&old, "type");
    for kind in values(&new, "type") {
        if !kinds.is_empty() && !kinds.contains(&kind) {
            found.push(format!("{path} may now be {kind}"));
        }
    }
    let words = [values(&new, "enum"), values(&new, "const")].concat();
    for (kept, now) in [("enum", words), ("required", values(&new, "required"))] {
        let lost = values(&old, kept)
            .into_iter()
            .filter(|word| !now.contains(word));
        found.extend(lost.map(|word| format!("{path} lost {word}")));
    }
    for (name, field) in old[0]["properties"].as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        if !NEVER_WRITTEN.contains(&&*path) {
            found.extend(breaks(roots, field, &new[0]["properties"][name], &path));
        }
    }
    for inner in ["items", "additionalProperties"] {
        if let Some(part) = old[0].get(inner) {
            found.extend(breaks(roots, part, &new[0][inner], &format!("{path}[]")));
        }
    }
    found
}

#[test]
fn every_released_field_stays() {
    let released = std::fs::read(in_project("tests/golden/v1.schema.json")).unwrap();
    let released: Value = serde_json::from_slice(&released).unwrap();
    let against = |now: &Value| breaks([&released, now], &released, now, "");
    let mut now = generated::<Report>();
    assert_eq!(against(&now), [""; 0]);

    now["$defs"]["Line"]["properties"]["stale"].take();
    now["properties"]["wall_ns"]["type"] = "string".into();
    let mut found = against(&now);
    found.sort();
    assert_eq!(
        found,
        [
            ".kernels[].lines[].stale is gone",
            ".wall_ns may now be \"string\""
        ]
    );
}
