//! What to try.

use gpuprof_report_types::{Finding, Kernel, Report};
use gpuprof_terms::format::percent;

use super::phases;
use crate::cells::only;
use crate::document::Document;
use crate::options::Options;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let not_judged = report.not_judged.clone();
    match &report.phases[..] {
        [] => list(out, "Findings", "the run", &report.findings, not_judged),
        [_] => list(out, "Findings", "a step", &report.findings, not_judged),
        _ => {
            for phase in phases::shown(report, options) {
                let title = format!("Findings in phase {}", phase.number);
                let not_judged = not_judged.clone().filter(|_| phase.main);
                list(out, &title, "a step", &phase.findings, not_judged);
            }
        }
    }
}

pub fn of_kernel(out: &mut Document, kernel: &Kernel) {
    let not_judged = kernel
        .not_judged
        .map(|why| format!("Its stalls are not judged: {why}."));
    list(out, "Findings", "the run", &kernel.findings, not_judged);
}

fn list(
    out: &mut Document,
    title: &str,
    whole: &str,
    found: &[Finding],
    not_judged: Option<String>,
) {
    if found.is_empty() && not_judged.is_none() {
        return;
    }
    out.heading(
        title,
        only(
            !found.is_empty(),
            format!("by the share of {whole} at stake"),
        ),
    );
    for finding in found {
        let place = only(!finding.place.is_empty(), format!(" in {}", finding.place));
        out.paragraph(
            format!("{} {}{place}.", percent(finding.share), finding.title),
            [&finding.evidence, &finding.advice]
                .into_iter()
                .chain(&finding.gain)
                .map(|own| &**own)
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    if let Some(why) = not_judged {
        out.paragraph("", why);
    }
}
