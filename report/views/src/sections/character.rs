//! What kind of kernel it is.

use gpuprof_report_types::Kernel;

use crate::document::Document;

pub fn section(out: &mut Document, kernel: &Kernel) {
    for fact in kernel
        .character
        .iter()
        .flat_map(|character| &character.facts)
    {
        out.paragraph(format!("{}:", fact.label), format!("{}.", fact.text));
    }
}
