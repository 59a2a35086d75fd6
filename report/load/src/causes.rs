//! Moves the blame for each wait from the line that waits to the line that it waits for.

use gpuprof_cubin::{Blame, Function, UnknownArchitecture};
use gpuprof_model::chains::{owned, ptx_chain};
use gpuprof_model::{Kernel, Line, LineKind, Wait};

use super::line_set::LineSet;

/// Samples never leave or enter `lines`: a cause that has no line counts as not found.
pub fn find(
    kernel: &mut Kernel,
    function: &Function,
    lines: &mut LineSet,
) -> Result<(), UnknownArchitecture> {
    if kernel.instructions.is_empty() {
        return Ok(());
    }
    let mut code = function.machine_code()?;
    code.weigh_by_issues(
        kernel
            .instructions
            .iter()
            .map(|(&offset, instruction)| (offset, instruction.stalls.of("selected").count)),
    );
    let has_source = kernel.line_kind == LineKind::Source;
    let chain = |offset| {
        if has_source {
            owned(function.exact_chain(offset))
        } else {
            ptx_chain(function, offset)
        }
    };
    for (&offset, instruction) in &mut kernel.instructions {
        instruction.kind = code.kind_at(offset);
        let Some(own) = instruction.line else {
            continue;
        };
        for (reason, &samples) in &instruction.stalls.0 {
            let causes = match code.blame(offset, reason, samples.count) {
                Blame::Causes(causes) => causes,
                other => {
                    lines.lines[own].caused.add(reason, samples);
                    if other == Blame::NotFound {
                        lines.lines[own].cause_not_found.merge(samples);
                    }
                    continue;
                }
            };
            for cause in causes {
                let samples = samples.part(cause.samples);
                let found = lines.position(chain(cause.offset));
                lines.lines[found.unwrap_or(own)]
                    .caused
                    .add(reason, samples);
                match found {
                    Some(line) => add_wait(
                        &mut lines.lines[own],
                        Wait {
                            line,
                            kind: cause.kind,
                            samples,
                        },
                    ),
                    None => lines.lines[own].cause_not_found.merge(samples),
                }
            }
        }
    }
    kernel.causes_known = true;
    Ok(())
}

fn add_wait(line: &mut Line, wait: Wait) {
    match line
        .waits
        .iter_mut()
        .find(|known| (known.line, known.kind) == (wait.line, wait.kind))
    {
        Some(known) => known.samples.merge(wait.samples),
        None => line.waits.push(wait),
    }
}
