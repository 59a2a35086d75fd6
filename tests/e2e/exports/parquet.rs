//! Parquet tables, queried with DuckDB.

use serde_json::{Value, json};

use super::{export, job, list, number, python, sums, text};
use crate::harness::{Report, Run, Sandbox, in_tests};

/// The rows of each query, run in the export's folder.
pub fn query<const N: usize>(sandbox: &Sandbox, queries: [&str; N]) -> [Vec<Vec<Value>>; N] {
    let ran = python(sandbox, "query.py")
        .args(queries)
        .current_dir(sandbox.path("parquet"))
        .succeeds();
    serde_json::from_str::<Vec<_>>(&ran.stdout)
        .unwrap()
        .try_into()
        .unwrap()
}

#[track_caller]
fn assert_rows<'a>(
    found: Vec<Vec<Value>>,
    rows: impl IntoIterator<Item = &'a Value>,
    fields: &[&str],
) {
    let sorted = |mut rows: Vec<Vec<Value>>| {
        rows.sort_by_cached_key(|row| json!(row).to_string());
        rows
    };
    let expected = rows
        .into_iter()
        .map(|row| fields.iter().map(|&field| row[field].clone()).collect());
    assert_eq!(sorted(found), sorted(expected.collect()));
}

pub fn assert_agrees(sandbox: &Sandbox, report: &Report) {
    let [kernels, launches, copies, host, notes, lines, stalls] = query(
        sandbox,
        [
            "SELECT kernel_id, kernel, symbol, launches, gpu_time_ns, samples FROM 'kernels.parquet'",
            "SELECT kernel_id, kernel, count(*), sum(duration_ns), max(duration_ns) FROM 'launches.parquet' GROUP BY ALL",
            "SELECT kind, count(*), sum(bytes), sum(duration_ns) FROM 'copies.parquet' GROUP BY ALL",
            "SELECT function, count(*), sum(weight_ns) FROM 'host_samples.parquet' WHERE state = 'running' GROUP BY ALL",
            "SELECT code, message FROM 'notes.parquet'",
            "SELECT kernel_id, file, line, source, samples, caused_samples FROM 'line_samples.parquet' WHERE file IS NOT NULL",
            "SELECT kernel_id, stall, samples FROM 'line_samples.parquet'",
        ],
    );
    let all = report.rows("kernels");
    assert_rows(
        kernels,
        all,
        &["id", "name", "symbol", "launches", "gpu_time_ns", "samples"],
    );
    assert_rows(
        launches,
        all.iter().filter(|kernel| kernel["launches"] != 0),
        &["id", "name", "launches", "gpu_time_ns", "max_ns"],
    );
    assert_rows(
        copies,
        report.rows("transfers"),
        &["kind", "count", "bytes", "gpu_time_ns"],
    );
    assert_rows(
        host,
        report.rows("host"),
        &["function", "samples", "time_ns"],
    );
    assert_rows(notes, report.rows("notes"), &["code", "message"]);
    for (column, field) in [(4, "samples"), (5, "caused_samples")] {
        let expected = all.iter().flat_map(|kernel| {
            list(&kernel["lines"]).iter().map(move |line| {
                (
                    json!([kernel["id"], line["file"], line["line"], line["text"]]).to_string(),
                    number(&line[field]),
                )
            })
        });
        let found = lines
            .iter()
            .map(|row| (json!(row[..4]).to_string(), number(&row[column])));
        assert_eq!(sums(found), sums(expected), "{field}");
    }
    let expected = all.iter().flat_map(|kernel| {
        let stalls = kernel["stalls"].as_object().unwrap().iter();
        stalls.map(|(stall, samples)| ((text(&kernel["id"]), &**stall), number(samples)))
    });
    assert_eq!(
        sums(
            stalls
                .iter()
                .map(|row| ((text(&row[0]), text(&row[1])), number(&row[2])))
        ),
        sums(expected)
    );
}

fn manual() -> String {
    std::fs::read_to_string(in_tests("../docs/exports.md")).unwrap()
}

#[test]
#[ignore = "needs DuckDB and the NVTX headers: run tests/run-heavy"]
fn the_manual_has_queries_that_work_and_names_every_column() {
    let (sandbox, manual) = (job(&[]), manual());
    export(&sandbox, "parquet").succeeds();
    let blocks = manual
        .split("```sql\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let [durations, lines, copies, callers] =
        query(&sandbox, blocks.collect::<Vec<_>>().try_into().unwrap());

    assert_eq!(durations.len(), 6);
    assert_eq!(
        json!(durations[..2]),
        json!([
            ["large", 0, 12, 24.0, 2000.0, 2000.0],
            ["large", 1, 12, 24.0, 2000.0, 2000.0]
        ])
    );
    let report = sandbox.report(&[]);
    let hottest = &report.kernel("large")["lines"][0];
    assert_eq!(
        json!(lines[0]),
        json!(["large", "kernel.cu", 10, null, hottest["samples"]])
    );
    assert!(text(&copies[0][1]).ends_with("job.c"), "{copies:?}");
    assert_eq!(
        json!([
            copies[0][0],
            copies[0][2],
            copies[0][3],
            copies[0][4],
            copies[0][5]
        ]),
        json!(["main", 65, "copy host to device, pageable", 6, 6.291456])
    );

    assert_eq!(
        json!(callers[0]),
        json!(["large", "forward (job.c:19)", 24, 48.0])
    );

    let [columns] = query(
        &sandbox,
        [
            "SELECT DISTINCT parse_filename(file_name, true), name FROM parquet_schema(['launches.parquet', 'copies.parquet',
             'line_samples.parquet', 'host_samples.parquet', 'stacks.parquet']) WHERE type IS NOT NULL",
        ],
    );
    assert_eq!(sums(columns.iter().map(|row| (text(&row[0]), 1))).len(), 5);
    for name in columns.iter().flatten() {
        assert!(manual.contains(&format!("`{}`", text(name))), "{name}");
    }
}

#[test]
#[ignore = "needs DuckDB and the NVTX headers: run tests/run-heavy"]
fn a_launch_joins_its_range_and_its_stack() {
    let sandbox = job(&[]);
    export(&sandbox, "parquet").succeeds();
    let [rows] = query(
        &sandbox,
        ["SELECT kernel, api, nvtx_range, function, line, grid_x, block_x, count(*), count(DISTINCT gpu)
          FROM 'launches.parquet' JOIN 'stacks.parquet' USING (stack_id) WHERE depth = 0 GROUP BY ALL ORDER BY ALL"],
    );
    let expected = json!([
        [
            "large",
            "cuLaunchKernel",
            "forward",
            "forward",
            19,
            2000,
            32,
            24,
            2
        ],
        [
            "node",
            "cuGraphLaunch",
            "step",
            "capture",
            36,
            100,
            32,
            12,
            2
        ],
        [
            "small",
            "cuLaunchKernel",
            "late",
            "worker",
            27,
            500,
            32,
            10,
            2
        ],
    ]);
    assert_eq!(json!(rows), expected);
}
