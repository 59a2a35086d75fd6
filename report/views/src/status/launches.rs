//! Launches that are not known to have finished.

use gpuprof_report_types::Unfinished;
use gpuprof_terms::format::{count, duration};

use super::stack;
use crate::document::{Kind, Table};
use crate::options::{Options, more};

/// Without `--all`, launches of one kernel from one stack share the row of the oldest.
pub fn table(launches: &[Unfinished], (rows, depth): (usize, usize), options: Options) -> Table {
    let mut table = Table::titled(&[
        ("stream", Kind::Faint),
        ("age", Kind::Figure),
        ("not known to have finished", Kind::Name),
        ("", Kind::Faint),
        ("launched from", Kind::Name),
    ]);
    for stream in launches
        .chunk_by(|a, b| a.stream == b.stream)
        .take(options.limit(rows))
    {
        let mut alike: Vec<(&Unfinished, u64)> = Vec::new();
        for launch in stream {
            let is_like =
                |it: &Unfinished| (&it.kernel, it.stack.id) == (&launch.kernel, launch.stack.id);
            match alike.iter_mut().find(|it| !options.all && is_like(it.0)) {
                Some((_, times)) => *times += 1,
                None => alike.push((launch, 1)),
            }
        }
        // The oldest is the likeliest to be running, and the newest the nearest to a wait.
        let hidden = alike.len().saturating_sub(options.limit(rows));
        for (index, &(launch, times)) in alike.iter().enumerate() {
            if hidden > 0 && index == rows / 2 {
                table.aside(2, format!("… {} more (--all)", count(hidden as u64)));
            }
            if (rows / 2..rows / 2 + hidden).contains(&index) {
                continue;
            }
            let mut lines = stack::lines(&launch.stack, depth, options).into_iter();
            table.row([
                if index == 0 {
                    launch.stream.clone()
                } else {
                    String::new()
                },
                duration(launch.age_ns),
                launch.kernel.clone(),
                if times > 1 {
                    format!("×{}", count(times))
                } else {
                    String::new()
                },
                lines.next().unwrap_or_else(|| "no stack was taken".into()),
            ]);
            lines.for_each(|line| table.row(std::iter::repeat_n(String::new(), 4).chain([line])));
        }
    }
    let streams = launches.chunk_by(|a, b| a.stream == b.stream).count();
    more(&mut table, streams, options.limit(rows));
    table
}
