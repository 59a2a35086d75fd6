//! A step's categories and floors.

use gpuprof_report_types::{CategoryShare, Phase};
use gpuprof_terms::Category;
use gpuprof_terms::format::{duration, percent};

use crate::cells::only;
use crate::document::Document;
use crate::options::Options;

/// The summary leaves out categories with less, and overlap too.
const LEAST_SHARE: f64 = 0.01;

pub fn lines(out: &mut Document, phase: &Phase, options: Options) {
    let shown =
        (phase.category_shares.iter()).filter(|own| options.all || own.share >= LEAST_SHARE);
    let parts: Vec<String> = shown
        .map(|own| {
            format!(
                "{} {} ({})",
                own.label,
                duration(own.time_ns),
                percent(own.share)
            )
        })
        .collect();
    let overlap = only(
        phase.overlap_ns as f64 > phase.step_ns.median as f64 * LEAST_SHARE,
        format!(
            " Of that, {} runs beside other work.",
            duration(phase.overlap_ns)
        ),
    );
    // Kernels of the user's own have no category, and then the verdict has said it all.
    let tells = |own: &CategoryShare| {
        own.share >= LEAST_SHARE && !matches!(own.category, Category::Other | Category::Idle)
    };
    if options.all || phase.category_shares.iter().any(tells) {
        out.paragraph("Where it goes:", format!("{}.{overlap}", parts.join(", ")));
    }
    if let Some(floors) = &phase.floors {
        out.paragraph("Floors:", floors);
    }
}
