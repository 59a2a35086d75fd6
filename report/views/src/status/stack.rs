//! A stack as lines of a table.

use gpuprof_report_types::{FrameKind, Stack};

use crate::options::Options;

/// Innermost first. Without `--all`: the place itself, and then the program's own frames up to `top`.
/// Under Python, those are the script's.
pub fn lines(stack: &Stack, top: usize, options: Options) -> Vec<String> {
    let in_python = stack.frames().any(|it| it.frame.kind == FrameKind::Python);
    let site = stack.entry().and_then(|entry| entry.site);
    let frames = stack.frames().rev().enumerate().filter(|(depth, own)| {
        let is_own = match in_python {
            true => own.frame.kind == FrameKind::Python,
            false => !own.frame.system,
        };
        options.all || is_own || *depth == 0 || site.is_none()
    });
    let (mut lines, mut is_cut) = (Vec::<String>::new(), false);
    for (index, (_, own)) in frames.enumerate() {
        // The user's own line is shown however deep in libraries the thread is.
        if index >= options.limit(top) && Some(own.frame.id) != site {
            is_cut = true;
            continue;
        }
        let lead = match (index, std::mem::take(&mut is_cut)) {
            (0, _) => "",
            (_, true) => "  ← … ← ",
            (_, false) => "  ← ",
        };
        lines.push(format!("{lead}{}", own.frame.label));
    }
    if !lines.is_empty() && (is_cut || stack.entry().is_some_and(|entry| entry.truncated)) {
        lines.push("  ← …".into());
    }
    lines
}
