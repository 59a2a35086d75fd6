//! What the text and Markdown reports say, section by section.

mod annotated;
mod counters;
mod detail;
mod findings;
mod host;
mod hot_lines;
mod idle;
mod kernels;
pub mod overview;
mod ranks;
mod sass;

use gpuprof_analysis::report_command;
use gpuprof_model::{Kernel, Profile};
use gpuprof_terms::format::{count, shell_word};

use super::Options;
use super::document::{Block, Document, Table};

/// The summary, or with [`Options::kernels`] those kernels in detail.
pub fn report(profile: &Profile, options: &Options) -> Document {
    let mut document = Document::default();
    let out = &mut document;
    overview::title(out, profile);
    if let Some(kernels) = &options.kernels {
        overview::notes(out, profile, options);
        detail::section(out, profile, kernels, options);
        return document;
    }
    overview::section(out, profile, options);
    kernels::section(out, profile, options);
    counters::section(out, profile, options);
    hot_lines::section(out, profile, options);
    host::operators(out, profile, options);
    host::call_sites(out, profile, options);
    host::ranges(out, profile, options);
    idle::section(out, profile, options);
    host::waiting(out, profile, options);
    host::functions(out, profile, options);
    ranks::section(out, profile, options);
    findings::section(out, profile);
    next_step(out, profile, options);
    document
}

fn next_step(out: &mut Document, profile: &Profile, options: &Options) {
    let computing = || {
        profile
            .kernels
            .iter()
            .filter(|kernel| !kernel.is_communication())
    };
    let command = match computing()
        .take(5)
        .find(|kernel| !kernel.lines.is_empty())
        .or(computing().next())
    {
        Some(kernel) => format!(
            "{} --kernel {}",
            report_command(profile),
            kernel_argument(profile, kernel)
        ),
        None if profile.work.is_empty() => "gpuprof doctor".into(),
        None if options.all => return,
        None => format!("{} --all", report_command(profile)),
    };
    out.space();
    out.blocks.push(Block::Command {
        label: "Next:".into(),
        command,
    });
}

/// What to give `--kernel` for exactly this kernel: its name if that is easy to type, else its id.
pub fn kernel_argument(profile: &Profile, kernel: &Kernel) -> String {
    let name = &kernel.name;
    let easy =
        name.len() <= 48 && !name.starts_with('-') && gpuprof_terms::format::plain(name) == **name;
    let unique = || super::matching_kernels(profile, name).is_ok_and(|ids| ids.len() == 1);
    shell_word(if easy && unique() { name } else { &kernel.id })
}

/// Says how many of `rows` a table leaves out.
pub(super) fn more(table: &mut Table, rows: usize, limit: usize) {
    if rows > limit {
        table.aside(
            0,
            format!("… {} more (--all)", count((rows - limit) as u64)),
        );
    }
}
