//! Sticky errors, which come before all else.

use gpuprof_report_types::Failure;
use gpuprof_terms::format::name_list;

use super::{launches, stack};
use crate::document::{Document, Kind, Table};
use crate::options::Options;

pub fn failures(out: &mut Document, failures: &[Failure], options: Options) {
    let (shown, others) = failures.split_at(failures.len().min(options.limit(1)));
    for failure in shown {
        out.paragraph(&failure.headline, &failure.explanation);
        let mut seen = Table::titled(&[("called from", Kind::Name)]);
        let lines = stack::lines(&failure.stack, 5, options);
        lines.into_iter().for_each(|line| seen.row([line]));
        out.table(seen);
        out.table(launches::table(&failure.suspects, (10, 4), options));
        out.paragraph("", &failure.caveat);
        failure.remarks.iter().for_each(|remark| out.note(remark));
    }
    if !others.is_empty() {
        let each = others
            .iter()
            .map(|it| format!("{} ({})", it.label, it.error));
        out.note(format!(
            "CUDA failed later in {}; --all shows each.",
            name_list(each, 4)
        ));
    }
    if !failures.is_empty() {
        out.space();
    }
}
