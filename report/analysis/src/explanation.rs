//! What a line waits for, in words.

use gpuprof_model::{Kernel, Line, Place};

use crate::files::FileLabels;

/// The innermost place in the kernel's own file: a load is `__ldg`'s caller's, not its header's.
pub fn own_place(line: &Line) -> &Place {
    let mut chain = std::iter::once(&line.place).chain(&line.inlined_at);
    chain
        .find(|place| place.file == line.outermost().file)
        .unwrap_or(&line.place)
}

/// `line 31 waits for the global load on line 29`, where that explains much of a line's samples.
pub fn waits(files: &FileLabels, kernel: &Kernel, line: &Line) -> Option<String> {
    let (own, much) = (own_place(line), line.samples().cycles / 4.0);
    let elsewhere = || {
        line.waits
            .iter()
            .filter(|wait| own_place(&kernel.lines[wait.line]) != own)
    };
    let alike = |kind| elsewhere().filter(move |wait| wait.kind == kind);
    let cycles = |kind| alike(kind).map(|wait| wait.samples.cycles).sum::<f64>();
    let Some(kind) = elsewhere()
        .map(|wait| wait.kind)
        .max_by(|&a, &b| cycles(a).total_cmp(&cycles(b)))
        .filter(|&kind| cycles(kind) >= much)
    else {
        let unexplained = line.cause_not_found.count > 0 && line.cause_not_found.cycles >= much;
        return unexplained.then(|| format!("line {} waits, and no cause was found", own.line));
    };
    let mut causes: Vec<String> = Vec::new();
    for wait in alike(kind)
        .enumerate()
        .filter(|(rank, wait)| *rank == 0 || wait.samples.cycles >= cycles(kind) / 8.0)
        .map(|(_, wait)| wait)
    {
        let at = own_place(&kernel.lines[wait.line]);
        let cause = if at.file == own.file {
            at.line.to_string()
        } else {
            files.place(kernel, at)
        };
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    let on = match causes.len() {
        _ if causes[0].contains(':') => "at",
        1 => "on line",
        _ => "on lines",
    };
    Some(format!(
        "line {} waits for the {} {on} {}",
        own.line,
        kind.describe(),
        causes.join(", ")
    ))
}
