//! A kernel's lines as frames, with the names of the functions that were inlined.

use gpuprof_cubin::Cubin;
use gpuprof_model::names::demangle;
use gpuprof_model::{Kernel, Line, Place};

pub struct DeviceFrame<'a> {
    /// Demangled. `None` for the kernel itself, and where the cubin names none.
    pub function: Option<String>,
    pub place: &'a Place,
}

/// For each of the kernel's lines, outermost first.
pub fn chains<'a>(kernel: &'a Kernel, cubin: Option<&Cubin>) -> Vec<Vec<DeviceFrame<'a>>> {
    let code = cubin.and_then(|cubin| cubin.function(&kernel.symbol));
    let mut offsets = vec![None; kernel.lines.len()];
    for (&offset, instruction) in &kernel.instructions {
        if let Some(line) = instruction.line {
            offsets[line] = Some(offset);
        }
    }
    let chain = |(line, offset): (&'a Line, Option<u64>)| {
        let named = code
            .as_ref()
            .zip(offset)
            .map(|(code, offset)| code.source_chain(offset))
            .unwrap_or_default();
        let frame = |(depth, place)| {
            let symbol = named
                .get(depth)
                .and_then(|place: &gpuprof_cubin::Place| place.function);
            DeviceFrame {
                function: symbol
                    .filter(|&symbol| *symbol != *kernel.symbol)
                    .map(demangle),
                place,
            }
        };
        let mut frames: Vec<_> = std::iter::once(&line.place)
            .chain(&line.inlined_at)
            .enumerate()
            .map(frame)
            .collect();
        frames.reverse();
        frames
    };
    kernel.lines.iter().zip(offsets).map(chain).collect()
}
