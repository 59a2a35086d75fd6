//! A comparison of two profiles as a page.

use std::io::{self, Write};

use gpuprof_analysis::diff::Diff;
use gpuprof_model::Profile;
use gpuprof_terms::format::name_list;
use serde_json::json;

use super::embedded::Embedded;
use super::overview::stall_words;
use super::shell::{self, Heading};

pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let folders = |profile: &Profile| {
        name_list(
            profile
                .folders
                .iter()
                .map(|folder| folder.to_string_lossy()),
            2,
        )
    };
    let heading = Heading {
        title: format!("{} → {}", folders(diff.old), folders(diff.new)),
        detail: String::new(),
    };
    let (lead, text) = gpuprof_views::diff::headline(diff);
    let mut data = gpuprof_views::diff::json(diff);
    data["headline"] = json!({ "lead": lead, "text": text });
    data["stall_words"] = stall_words();
    shell::write(&heading, &[Embedded::of("diff", &data)?], out)
}
