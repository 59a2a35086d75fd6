//! What the text and Markdown reports show, section by section.

mod annotated;
mod call_sites;
mod callers;
mod character;
mod communication;
mod counters;
mod detail;
mod findings;
mod host;
mod hot_lines;
mod idle;
mod kernels;
mod latency;
mod memory;
mod operators;
mod overview;
mod phases;
mod ranges;
mod ranks;
mod sass;
mod transfers;
mod waits;
mod where_it_goes;

use gpuprof_report_types::{Needs, Report};

use crate::document::Document;
use crate::options::Options;

/// What [`report`] needs, with or without `--kernel` and `--sass`.
pub fn needs(options: Options, kernel: bool, sass: bool) -> Needs {
    Needs {
        details: kernel,
        assemblies: if sass {
            options.limit(detail::KERNELS)
        } else {
            0
        },
        ..Needs::default()
    }
}

/// The summary, or the kernels that were chosen in detail.
pub fn report(report: &Report, options: Options) -> Document {
    let sections: &[fn(&mut Document, &Report, Options)] = match report.selection.kernel {
        Some(_) => &[overview::title, overview::notes, detail::section],
        None => &[
            overview::title,
            overview::section,
            memory::failures,
            crate::status::at_signal,
            phases::section,
            kernels::section,
            transfers::section,
            counters::section,
            hot_lines::section,
            operators::section,
            call_sites::section,
            ranges::section,
            latency::section,
            idle::section,
            waits::section,
            host::section,
            communication::section,
            memory::section,
            ranks::section,
            findings::section,
            overview::next_step,
        ],
    };
    let mut out = Document::default();
    for section in sections {
        section(&mut out, report, options);
    }
    out
}
