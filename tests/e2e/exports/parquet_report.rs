//! The Parquet tables hold the whole JSON report. The manual's rules are applied to the JSON here,
//! without the schema that the export goes by.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::parquet::query;
use super::{export, job, list, python, text};
use crate::harness::{Run, Sandbox};

type Row = Map<String, Value>;
type Tables = BTreeMap<String, Vec<Row>>;

fn joined(outer: &str, name: &str) -> String {
    format!("{outer}_{name}").trim_matches('_').into()
}

/// Puts a value into the last row of a table. The table of what is in no list has no name yet.
fn put(tables: &mut Tables, table: &str, column: &str, value: &Value) {
    let is_stack = ["stack", "captured_by"].contains(&column);
    match value {
        Value::Null => {}
        Value::Object(stalls) if column == "stalls" => {
            let rows = stalls
                .iter()
                .map(|(key, value)| json!({ "key": key, "value": value }));
            put(tables, table, column, &rows.collect());
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                put(tables, table, &joined(column, name), value);
            }
        }
        Value::Array(frames) if is_stack => {
            let functions: Vec<&str> = frames
                .iter()
                .map(|frame| text(&frame["function"]))
                .collect();
            put(
                tables,
                table,
                &joined(column, "id"),
                &functions.join(";").into(),
            );
        }
        Value::Array(sizes) if ["grid", "block"].contains(&column) => {
            put(
                tables,
                table,
                column,
                &json!({ "x": sizes[0], "y": sizes[1], "z": sizes[2] }),
            );
        }
        Value::Array(items) => {
            let (inner, parent) = (joined(table, column), tables[table].len() - 1);
            for item in items {
                let rows = tables.entry(inner.clone()).or_default();
                let mut row = Row::from_iter([("row_id".into(), rows.len().into())]);
                row.extend((!table.is_empty()).then(|| ("parent_id".into(), parent.into())));
                rows.push(row);
                put(tables, &inner, "", item);
            }
        }
        plain => {
            let column = match (table, column) {
                ("kernels", "id") => "kernel_id",
                ("kernels", "name") => "kernel",
                (_, "") => "value",
                _ => column,
            };
            let row = tables.get_mut(table).unwrap().last_mut().unwrap();
            row.insert(column.into(), plain.clone());
        }
    }
}

/// Returns the names of the tables that had rows.
fn assert_holds_the_report(sandbox: &Sandbox) -> Vec<String> {
    let mut tables = Tables::from([(String::new(), vec![Row::new()])]);
    put(&mut tables, "", "", &sandbox.report(&["profile"]).0);
    let top = tables.remove("").unwrap();
    tables.insert("report".into(), top);

    export(sandbox, "parquet").succeeds();
    let [stacks] = query(
        sandbox,
        [
            "SELECT stack_id, string_agg(function, ';' ORDER BY depth DESC) FROM 'stacks.parquet' GROUP BY ALL",
        ],
    );
    let queries = (tables.keys()).map(|name| {
        format!("SELECT to_json(t)::VARCHAR FROM '{name}.parquet' AS t ORDER BY row_id")
    });
    let ran = python(sandbox, "query.py")
        .args(queries)
        .current_dir(sandbox.path("parquet"))
        .succeeds();
    let answers: Value = serde_json::from_str(&ran.stdout).unwrap();
    for ((name, expected), found) in tables.iter().zip(list(&answers)) {
        assert_eq!(list(found).len(), expected.len(), "{name}");
        for (expected, found) in expected.iter().zip(list(found)) {
            let mut found: Row = serde_json::from_str(text(&found[0])).unwrap();
            for (column, value) in expected {
                let cell = found
                    .remove(column)
                    .unwrap_or_else(|| panic!("{name} has no {column}"));
                let same = match (cell.as_f64(), value.as_f64()) {
                    _ if ["stack_id", "captured_by_id"].contains(&&**column) => {
                        let stack = stacks.iter().find(|stack| stack[0] == cell);
                        stack.map_or("", |stack| text(&stack[1])) == value
                    }
                    // Reading JSON may round the last digit.
                    (Some(a), Some(b)) if value.is_f64() => (a - b).abs() <= b.abs() * 1e-14,
                    _ => cell == *value,
                };
                assert!(same, "{name}.{column} is {cell}, not {value}");
            }
            found.retain(|column, cell| !cell.is_null() && column != "row_id");
            assert_eq!(found, Row::new(), "{name}");
        }
    }
    tables.into_keys().collect()
}

#[test]
#[ignore = "needs DuckDB and the NVTX headers: run tests/run-heavy"]
fn every_list_of_the_report_is_a_table() {
    let recorded = Sandbox::new();
    recorded.replay("lines").succeeds();
    let tables = [
        assert_holds_the_report(&recorded),
        assert_holds_the_report(&job(&["--gpu-counters"])),
    ]
    .concat();
    for name in [
        "findings",
        "ranges",
        "idle",
        "kernels_lines_waits_for",
        "rank_comparison_kernels",
        "gpu_counters_over_time",
    ] {
        assert!(
            tables.iter().any(|table| table == name),
            "{name} is not among {tables:?}"
        );
    }
    let [empty] = query(
        &recorded,
        ["SELECT column_name, column_type FROM (DESCRIBE 'operators.parquet') LIMIT 4"],
    );
    assert_eq!(
        json!(empty),
        json!([
            ["name", "VARCHAR"],
            ["operations", "BIGINT"],
            ["gpu_time_ns", "BIGINT"],
            ["share", "DOUBLE"]
        ])
    );
}
