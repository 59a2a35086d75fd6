//! What to try.

use gpuprof_analysis::findings::{self, Finding};
use gpuprof_model::{KernelId, Profile};
use gpuprof_terms::format::{percent, shortened};
use gpuprof_terms::sum::ratio;

use crate::document::Document;

pub fn section(out: &mut Document, profile: &Profile) {
    let found = findings::findings(profile);
    // A reader would take silence about the main kernel's samples for a clean bill.
    let main = profile.kernels.first().filter(|kernel| {
        kernel.debug_info
            && kernel.samples().count > 0
            && ratio(kernel.launches.total_ns, profile.kernel_time_ns()) >= 0.1
    });
    let withheld = main.and_then(|kernel| Some((kernel, findings::withheld(kernel)?)));
    if found.is_empty() && withheld.is_none() {
        return;
    }
    list(out, profile, &found);
    if let Some((kernel, why)) = withheld {
        out.paragraph(
            "",
            format!(
                "The stalls of {} are not judged: {why}.",
                shortened(&kernel.name, 48)
            ),
        );
    }
}

pub fn of_kernel(out: &mut Document, profile: &Profile, id: KernelId) {
    let found = findings::of_kernel(profile, id);
    let withheld = findings::withheld(&profile[id]).filter(|_| profile[id].samples().count > 0);
    if found.is_empty() && withheld.is_none() {
        return;
    }
    list(out, profile, &found);
    if let Some(why) = withheld {
        out.paragraph("", format!("Its stalls are not judged: {why}."));
    }
}

fn list(out: &mut Document, profile: &Profile, found: &[Finding]) {
    let detail = if found.is_empty() {
        ""
    } else {
        "by the share of the run at stake"
    };
    out.heading("Findings", detail);
    for finding in found {
        let place = finding.place(profile);
        let joint = if place.is_empty() { "" } else { " in " };
        out.paragraph(
            format!(
                "{} {}{joint}{place}.",
                percent(finding.share),
                finding.rule.title()
            ),
            format!("{} {}", finding.evidence, finding.advice),
        );
    }
}
