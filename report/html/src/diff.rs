//! A comparison of two profiles as a page.

use std::io::{self, Write};

use gpuprof_report_types::diff::Comparison;
use serde_json::json;

use super::embedded::Embedded;
use super::overview::stall_words;
use super::shell::{self, Heading};

pub fn write(diff: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let heading = Heading {
        title: diff.title.clone(),
        detail: String::new(),
    };
    let mut data = json!(diff);
    data["headline"] = json!({ "lead": diff.headline, "text": diff.reason });
    data["stall_words"] = stall_words();
    shell::write(&heading, &[Embedded::of("diff", &data)?], out)
}
