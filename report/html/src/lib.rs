//! The report as one HTML file that needs no network and no server.
//!
//! This crate only puts the typed report and the page's code, which is in `report/page`, into a file.
#![forbid(unsafe_code)]

mod assets;
mod embedded;
mod shell;

use std::io::{self, Write};

use gpuprof_report_types::diff::Comparison;
use gpuprof_report_types::page::Page;

use embedded::Embedded;

pub fn write(page: &Page, out: &mut dyn Write) -> io::Result<()> {
    let summary = &page.report.summary;
    let parts = [
        Embedded::of("profile", page)?,
        Embedded::of("flames", &page.flames)?,
        Embedded::of("timeline", &page.timeline)?,
    ];
    let title = summary.command.as_deref().unwrap_or("gpuprof");
    shell::write(title, &summary.about, &parts, out)
}

pub fn write_diff(diff: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    shell::write(&diff.title, "", &[Embedded::of("diff", diff)?], out)
}
