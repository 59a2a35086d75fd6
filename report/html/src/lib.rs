//! The report as one HTML file that needs no network and no server.
//!
//! This module only gathers data. The page's code is in `report/page`, and `report/page/types.d.ts`
//! describes what it is given.
#![forbid(unsafe_code)]
#![recursion_limit = "256"]

mod counters;
pub mod diff;
mod embedded;
mod findings;
mod flame;
mod kernels;
mod listing;
mod overview;
mod shell;
mod sources;
mod stacks;
mod timeline;

use std::io::{self, Write};

use gpuprof_analysis::Context;
use gpuprof_views::Options;
use serde_json::{Value, json};

use embedded::Embedded;

pub fn write(cx: &Context, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let (profile, report) = (cx.profile, gpuprof_analysis::report(cx));
    let (timeline, mut files) = (timeline::read(profile)?, sources::Files::default());
    let heading = overview::heading(&report);
    let mut data = overview::value(profile, &report);
    data["kernels"] = kernels::all(cx, &report, options, &mut files);
    data["findings"] = findings::value(
        &cx.labels,
        gpuprof_analysis::findings::findings(profile),
        &mut files,
    );
    data["files"] = files.finish();
    data["work"] = flame::work(profile);
    data["host"] = flame::host(profile);
    data["stacks"] = stacks::value(profile);
    let parts = [
        Embedded::of("profile", &data)?,
        Embedded::of("timeline", &timeline)?,
    ];
    shell::write(&heading, &parts, out)
}

fn list<T>(items: impl IntoIterator<Item = T>, row: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(row).collect()
}

/// Without the digits that nobody sees.
fn rounded(value: f64) -> Value {
    json!(format!("{value:.6e}").parse::<f64>().unwrap_or(0.0))
}
