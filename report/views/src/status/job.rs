//! A job's status: in full for `gpuprof status`, and in short for a report.

use gpuprof_report_types::{Report, Status, StatusReport};
use gpuprof_terms::format::counted;

use super::{failures, launches, threads};
use crate::document::{Block, Document};
use crate::options::Options;

const GROUPS: usize = 6;
const COMMUNICATORS: usize = 6;

pub fn document(report: &StatusReport, options: Options) -> Document {
    let (status, mut out) = (&report.status, Document::default());
    out.heading(
        &report.title,
        counted(status.processes.len() as u64, "process"),
    );
    failures::failures(&mut out, &report.failures, options);
    headline(&mut out, status, options.limit(COMMUNICATORS));
    report.notes.iter().for_each(|note| out.note(&note.message));
    // The largest group is what the odd ones are compared with.
    let largest = status.groups.iter().map(|it| it.members.len()).max();
    let (mut said, mut hidden) = (Vec::new(), 0);
    let mut lacks_largest = true;
    for (index, group) in status.groups.iter().enumerate() {
        let is_largest = Some(group.members.len()) == largest && std::mem::take(&mut lacks_largest);
        let first = &status.processes[group.members[0] as usize];
        if !first.answered && !first.running {
            continue;
        } else if index >= options.limit(GROUPS) && !is_largest {
            hidden += group.members.len();
            continue;
        }
        let place = match first.rank {
            Some(_) => format!("pid {} on {}", first.pid, first.host),
            None => format!("on {}", first.host),
        };
        out.heading(
            format!("{} {}", group.who, group.state),
            match group.members.len() {
                2.. if first.answered => format!("this is {}, {place}", first.label),
                2.. => String::new(),
                _ => place,
            },
        );
        out.table(launches::table(&first.unfinished, (8, 3), options));
        out.table(threads::table(&first.threads, options));
        for remark in &first.remarks {
            if !said.contains(&remark) {
                said.push(remark);
                out.note(remark);
            }
        }
    }
    if hidden > 0 {
        out.space();
        let hidden = counted(hidden as u64, "more process");
        out.note(format!(
            "--all shows the states of {hidden}, and --rank N one rank."
        ));
    }
    out
}

fn headline(out: &mut Document, status: &Status, communicators: usize) {
    out.paragraph(format!("{}:", status.moment), &status.headline);
    for communicator in status.communicators.iter().take(communicators) {
        let name = communicator
            .id
            .as_ref()
            .map(|id| format!("Communicator {id}:"));
        out.paragraph(
            name.unwrap_or_else(|| "All communicators:".into()),
            &communicator.text,
        );
    }
}

/// A section of the report.
pub fn at_signal(out: &mut Document, report: &Report, options: Options) {
    let Some(status) = &report.status else {
        return;
    };
    out.space();
    let behind = status
        .communicators
        .iter()
        .filter(|it| !it.behind.is_empty());
    headline(out, status, behind.count().min(options.limit(2)));
    if let [only] = &status.processes[..] {
        out.table(launches::table(&only.unfinished, (4, 2), options));
    }
    out.blocks.push(Block::Command {
        label: "Its threads and unfinished launches:".into(),
        command: status.command.clone(),
    });
}
