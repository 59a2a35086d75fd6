//! A process's threads.

use gpuprof_report_types::ThreadStatus;
use gpuprof_terms::format::{count, duration};

use super::stack;
use crate::document::{Kind, Table};
use crate::options::{Options, more};

const ROWS: usize = 12;

/// Without `--all`, threads with one stack share a row, as those of a pool do.
pub fn table(threads: &[ThreadStatus], options: Options) -> Table {
    let mut table = Table::titled(&[
        ("thread", Kind::Name),
        ("state", Kind::Text),
        ("stack", Kind::Name),
    ]);
    let mut alike: Vec<(&ThreadStatus, u64)> = Vec::new();
    for thread in threads {
        let key = |it: &ThreadStatus| (it.stack.id, it.running, it.call.clone());
        match alike
            .iter_mut()
            .find(|it| !options.all && key(it.0) == key(thread))
        {
            Some((_, others)) => *others += 1,
            None => alike.push((thread, 0)),
        }
    }
    for (index, &(thread, others)) in alike.iter().enumerate().take(options.limit(ROWS)) {
        let depth = if index == 0 || thread.calls_cuda {
            10
        } else {
            4
        };
        let mut lines = stack::lines(&thread.stack, depth, options).into_iter();
        let name = format!("{} {}", thread.id, thread.name);
        table.row([
            match others {
                0 => name,
                _ => format!("{name} and {} more", count(others)),
            },
            match (&thread.call, thread.call_ns) {
                (Some(call), Some(ns)) => format!("in {call} for {}", duration(ns)),
                (Some(call), None) => format!("in {call}"),
                _ => if thread.running { "running" } else { "blocked" }.into(),
            },
            lines
                .next()
                .unwrap_or_else(|| "no stack could be had".into()),
        ]);
        lines.for_each(|line| table.row([String::new(), String::new(), line]));
    }
    more(&mut table, alike.len(), options.limit(ROWS));
    table
}
