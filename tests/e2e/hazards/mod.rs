//! The ways in which profilers harm programs or lose their data, each provoked by a tiny program.

mod cupti;
mod endings;
mod environment;
mod gpu_data;
mod loader;
mod output;
mod preloading;
mod processes;
mod records;
mod signals;
mod sources;
mod threads;

use crate::harness::{Ran, Report, Run, Sandbox};

/// Records a command, and checks that its output and status are those of a run without gpuprof.
#[track_caller]
fn unharmed(
    sandbox: &Sandbox,
    variables: &[(&str, &str)],
    options: &[&str],
    command: &[&str],
) -> (Ran, Report) {
    let alone = sandbox
        .standin(command[0])
        .args(&command[1..])
        .envs(variables.iter().copied())
        .run();
    std::fs::remove_dir_all(sandbox.path("profile")).ok();
    let ran = sandbox
        .record(options)
        .args(command)
        .envs(variables.iter().copied())
        .run();
    assert_eq!(
        (ran.status, &ran.stdout),
        (alone.status, &alone.stdout),
        "{command:?}: {}",
        ran.stderr
    );
    (ran, sandbox.report(&["profile"]))
}

/// Builds `hazards/SOURCE`, and runs it as [`unharmed`] does.
#[track_caller]
fn provoke(source: &str, variables: &[(&str, &str)], arguments: &[&str]) -> Report {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(&format!("hazards/{source}"), &[]);
    unharmed(
        &sandbox,
        variables,
        &[],
        &[&[program.as_str()], arguments].concat(),
    )
    .1
}

fn all_complete(report: &Report) -> bool {
    report
        .rows("processes")
        .iter()
        .all(|process| process["complete"] == true)
}

/// Over all builds of the symbol.
fn total(report: &Report, symbol: &str, field: &str) -> u64 {
    let rows = report
        .rows("kernels")
        .iter()
        .filter(|kernel| kernel["symbol"] == symbol);
    rows.filter_map(|kernel| kernel[field].as_u64()).sum()
}

/// The launches that the report accounts for.
fn recorded_and_lost(report: &Report) -> u64 {
    let sum = |rows, field| -> u64 {
        let rows = report.rows(rows).iter();
        rows.filter_map(|row: &serde_json::Value| row[field].as_u64())
            .sum()
    };
    sum("kernels", "launches") + sum("processes", "lost_launches")
}
