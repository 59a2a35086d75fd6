//! What to try.

use gpuprof_report_types::{Finding, Kernel, Report};
use gpuprof_terms::format::percent;

use crate::cells::only;
use crate::document::Document;
use crate::options::Options;

pub fn section(out: &mut Document, report: &Report, _: Options) {
    list(out, &report.findings, report.not_judged.clone());
}

pub fn of_kernel(out: &mut Document, kernel: &Kernel) {
    let not_judged = kernel
        .not_judged
        .map(|why| format!("Its stalls are not judged: {why}."));
    list(out, &kernel.findings, not_judged);
}

fn list(out: &mut Document, found: &[Finding], not_judged: Option<String>) {
    if found.is_empty() && not_judged.is_none() {
        return;
    }
    out.heading(
        "Findings",
        only(!found.is_empty(), "by the share of the run at stake"),
    );
    for finding in found {
        let place = only(!finding.place.is_empty(), format!(" in {}", finding.place));
        out.paragraph(
            format!("{} {}{place}.", percent(finding.share), finding.title),
            format!("{} {}", finding.evidence, finding.advice),
        );
    }
    if let Some(why) = not_judged {
        out.paragraph("", why);
    }
}
