//! A phase's step before and after.

use gpuprof_report_types::diff::{Change, PhaseChange, Trend};
use gpuprof_terms::format::percent;

use crate::cells::{mean, only};
use crate::document::{Document, Kind::*, Table};
use crate::options::Options;

pub fn section(out: &mut Document, phase: &PhaseChange, options: Options) {
    out.heading(&phase.title, &phase.about);
    let mut table = Table::titled(&[
        ("A step", Text),
        ("Old", Figure),
        ("New", Figure),
        ("Change", Figure),
        ("Noise", Faint),
        ("", Warning),
    ]);
    let mut row = |name: String, time: &Change, noise: String, regressed| {
        let (old, new) = (mean(time.old_ns), mean(time.new_ns));
        let noise = format!("±{noise}");
        table.row([
            name,
            old,
            new,
            time.label.clone(),
            noise,
            only(regressed, "regression"),
        ]);
    };
    for (name, time, regressed) in [
        ("median", &phase.step_time, phase.step_time_regressed),
        (
            "mean",
            &phase.mean_step_time,
            phase.mean_step_time_regressed,
        ),
    ] {
        let noise = time.noise.map_or_else(|| mean(time.noise_ns), percent);
        row(name.into(), time, noise, regressed);
    }
    let categories = phase.categories.iter().map(|own| (own.label, &own.time));
    for (label, time) in categories.chain(phase.overlap.iter().map(|time| ("overlap", time))) {
        if options.all || time.trend != Trend::NoChange {
            row(format!("└ {label}"), time, mean(time.noise_ns), false);
        }
    }
    out.table(table);
}
