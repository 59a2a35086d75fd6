//! A comparison of two profiles, as a document.

mod kernel;
mod steps;

use gpuprof_report_types::diff::{Change, Comparison, KernelChange, KernelSide, Status, Trend};
use gpuprof_terms::format::{count, counted, duration, percent};

use crate::cells::{mean, only};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

const TOP_KERNELS: usize = 12;
const TOP_DETAILS: usize = 3;

pub fn document(diff: &Comparison, options: Options) -> Document {
    let mut out = Document::default();
    out.heading(format!("gpuprof diff: {}", diff.title), "");
    out.paragraph(diff.headline, &diff.reason);
    diff.warnings
        .iter()
        .for_each(|warning| out.note(&warning.message));
    out.space();
    out.table(totals(diff));
    let of_status = |status| -> Vec<&KernelChange> {
        diff.kernels
            .iter()
            .filter(|kernel| kernel.status == status)
            .collect()
    };
    let shared = of_status(Status::Matched);
    for phase in &diff.phases {
        steps::section(&mut out, phase, options);
    }
    if !shared.is_empty() {
        out.space();
    }
    out.table(shared_kernels(&shared, options));
    for (title, status) in [
        ("New kernels", Status::New),
        ("Vanished kernels", Status::Vanished),
    ] {
        let kernels = of_status(status);
        if !kernels.is_empty() {
            out.heading(title, "");
            out.table(lone_kernels(&kernels, options.limit(TOP_KERNELS)));
        }
    }
    let detailed = shared.iter().flat_map(|&kernel| match &kernel.builds[..] {
        [] => std::slice::from_ref(kernel),
        builds => builds,
    });
    let changed =
        detailed.filter(|kernel| is_notable(kernel, options) && !kernel.stalls.is_empty());
    for changed in changed.take(options.limit(TOP_DETAILS)) {
        kernel::section(&mut out, changed, options);
    }
    out
}

fn is_notable(kernel: &KernelChange, options: Options) -> bool {
    options.all
        || kernel
            .mean
            .as_ref()
            .is_some_and(|mean| mean.trend != Trend::NoChange)
}

fn figures(change: &Change) -> [String; 4] {
    let noise = change.noise.map(|noise| format!("±{}", percent(noise)));
    [
        mean(change.old_ns),
        mean(change.new_ns),
        change.label.clone(),
        noise.unwrap_or_default(),
    ]
}

fn totals(diff: &Comparison) -> Table {
    let old = if diff.per_launch {
        "Old, at new counts"
    } else {
        "Old"
    };
    let mut table = Table::titled(&[
        ("Total", Text),
        (old, Figure),
        ("New", Figure),
        ("Change", Figure),
        ("Noise", Faint),
        ("", Warning),
    ]);
    for (name, change, regressed) in [
        ("GPU time", Some(&diff.gpu_time), diff.gpu_time_regressed),
        (
            "in kernels",
            Some(&diff.kernel_time),
            diff.kernel_time_regressed,
        ),
        (
            "GPU busy",
            diff.busy_time.as_ref(),
            diff.busy_time_regressed,
        ),
    ] {
        if let Some(change) = change {
            let cells = [name.into()].into_iter().chain(figures(change));
            table.row(cells.chain([only(regressed, "regression")]));
        }
    }
    if let Some(exposed) = &diff.exposed_communication {
        table.row([
            "exposed communication".into(),
            mean(exposed.old_ns),
            mean(exposed.new_ns),
            exposed.label.clone(),
            format!("±{}", mean(exposed.noise_ns)),
            only(diff.exposed_communication_regressed, "regression"),
        ]);
    }
    table
}

fn shared_kernels(kernels: &[&KernelChange], options: Options) -> Table {
    let regressions = kernels.iter().filter(|kernel| kernel.regressed).count();
    let limit = options.limit(TOP_KERNELS.max(regressions));
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("Old mean", Figure),
        ("New mean", Figure),
        ("Change", Figure),
        ("Noise", Faint),
        ("Launches", Figure),
        ("Regs", Figure),
        ("", Warning),
        ("", Faint),
    ]);
    for kernel in kernels.iter().take(limit) {
        table.row(shared_kernel(kernel, kernel.name.clone()));
        for build in kernel
            .builds
            .iter()
            .filter(|build| is_notable(build, options))
            .take(limit)
        {
            table.row(shared_kernel(build, format!("└ {}", build.name)));
        }
    }
    more(&mut table, kernels.len(), limit);
    table
}

fn shared_kernel(kernel: &KernelChange, name: String) -> [String; 9] {
    let sides = || kernel.old.iter().chain(&kernel.new);
    let moved = |of: fn(&KernelSide) -> String| {
        let mut values: Vec<String> = sides().map(of).collect();
        values.dedup();
        values.join(" → ")
    };
    let untimed = || ["", "", "not timed", ""].map(String::from);
    let [old, new, change, noise] = kernel.mean.as_ref().map_or_else(untimed, figures);
    [
        name,
        old,
        new,
        change,
        noise,
        moved(|side| count(side.launches)),
        moved(|side| {
            side.registers
                .map(|registers| registers.to_string())
                .unwrap_or_default()
        }),
        only(kernel.regressed, "regression"),
        only(
            sides().any(|side| side.builds > 1),
            moved(|side| counted(side.builds as u64, "build")),
        ),
    ]
}

fn lone_kernels(kernels: &[&KernelChange], limit: usize) -> Table {
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("GPU time", Figure),
        ("Share", Figure),
        ("Launches", Figure),
    ]);
    for kernel in kernels.iter().take(limit) {
        for side in kernel.old.iter().chain(&kernel.new) {
            let time = side.gpu_time_ns.map_or("not timed".into(), duration);
            table.row([
                kernel.name.clone(),
                time,
                percent(side.share),
                count(side.launches),
            ]);
        }
    }
    more(&mut table, kernels.len(), limit);
    table
}
