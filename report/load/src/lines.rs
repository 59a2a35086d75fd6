//! Puts each kernel's samples on its lines. Every cubin is read once, whatever the number of ranks.

use std::collections::BTreeMap;
use std::sync::Arc;

use gpuprof_cubin::{Cubin, Function};
use gpuprof_model::chains::{owned, ptx_chain};
use gpuprof_model::residency::{self, Residency};
use gpuprof_model::{CubinCrc, Kernel, LineKind, Note, Profile, Source, SourceState};
use gpuprof_record::Device;
use rayon::prelude::*;

use super::agreement::Disputes;
use super::causes;
use super::line_set::LineSet;
use super::note::note;

/// The most warps that any SM holds.
const MOST_WARPS: u64 = 64;

/// A kernel, with the most of its warps that an SM held.
type Resident<'a> = (&'a mut Kernel, u64);

fn most_warps(kernel: &Kernel, device: Option<&Device>) -> u64 {
    let warps = |config| Some(Residency::of(config, device?)?.launched_warps());
    let all = kernel
        .configs
        .iter()
        .map(|(config, _)| warps(config).unwrap_or(MOST_WARPS));
    all.max().unwrap_or(MOST_WARPS)
}

pub fn place_samples(profile: &mut Profile) -> Vec<Note> {
    let on_devices = profile.kernels.iter().zip(residency::devices(profile));
    let warps: Vec<u64> = on_devices
        .map(|(kernel, device)| most_warps(kernel, device))
        .collect();
    let mut by_cubin: BTreeMap<CubinCrc, Vec<Resident>> = BTreeMap::new();
    for (kernel, warps) in profile.kernels.iter_mut().zip(warps) {
        kernel.unplaced = kernel.samples();
        if let (Some(crc), Some(_)) = (kernel.build, &kernel.cubin) {
            by_cubin.entry(crc).or_default().push((kernel, warps));
        }
    }
    let read = |(_, mut kernels): (CubinCrc, Vec<Resident>)| {
        read_cubin(&mut kernels).unwrap_or_else(|error| {
            let message = format!("The saved cubin of {} cannot be read ({error}), so its samples have no lines. Copy the whole profile folder again, or record again.", kernels[0].0.name);
            kernels.iter_mut().for_each(|(kernel, _)| kernel.cubin = None);
            Some(note("cubin_unreadable", message))
        })
    };
    by_cubin.into_par_iter().filter_map(read).collect()
}

fn read_cubin(kernels: &mut [Resident]) -> Result<Option<Note>, String> {
    let Some(saved) = &kernels[0].0.cubin else {
        return Ok(None);
    };
    let bytes = saved.read().map_err(|error| error.to_string())?;
    let cubin = Cubin::parse(&bytes).map_err(|error| error.to_string())?;
    let mut ptx_texts = BTreeMap::new();
    let mut unknown = None;
    for (kernel, warps) in kernels {
        kernel.debug_info |= cubin.has_debug_info();
        let Some(function) = cubin.function(&kernel.symbol) else {
            continue;
        };
        unknown = place(kernel, &function, *warps).or(unknown);
        for line in &kernel.ptx_lines {
            let Some(text) = cubin.ptx_text(&line.place.file) else {
                continue;
            };
            let source = ptx_texts.entry(line.place.file.clone()).or_insert_with(|| {
                Arc::new(Source {
                    lines: text.lines().map(String::from).collect(),
                    state: SourceState::Saved,
                })
            });
            kernel
                .sources
                .insert(line.place.file.clone(), source.clone());
        }
    }
    Ok(unknown)
}

/// Returns a note if causes cannot be worked out.
fn place(kernel: &mut Kernel, function: &Function, warps: u64) -> Option<Note> {
    kernel.line_kind = function.line_kind();
    kernel.unplaced = Default::default();
    let (mut lines, mut ptx_lines) = (LineSet::default(), LineSet::default());
    let mut hottest_cycles = BTreeMap::new();
    let disputes = Disputes::find(kernel, function);
    for (&offset, instruction) in &mut kernel.instructions {
        let ptx = ptx_chain(function, offset);
        let chain = if kernel.line_kind == LineKind::Source {
            owned(function.source_chain(offset))
        } else {
            ptx.clone()
        };
        let (chain, ptx) = disputes.agreed(offset, chain, ptx);
        instruction.line = lines.position(chain);
        match instruction.line {
            Some(line) => {
                lines.lines[line].stalls.merge(&instruction.stalls);
                let (cycles, hottest) = (
                    instruction.stalls.total().cycles,
                    hottest_cycles.entry(line).or_insert(0.0),
                );
                if cycles > *hottest {
                    (*hottest, lines.lines[line].ptx) = (cycles, ptx.first().cloned());
                }
            }
            None => kernel.unplaced.merge(instruction.stalls.total()),
        }
        if let Some(line) = ptx_lines.position(ptx) {
            ptx_lines.lines[line].stalls.merge(&instruction.stalls);
        }
    }
    let mut unknown = None;
    if disputes.code {
        kernel.cubin = None;
        if lines.lines.is_empty() {
            kernel.line_kind = LineKind::None;
        }
    } else if !kernel.instructions.is_empty() {
        match function.machine_code() {
            Ok(code) => causes::find(kernel, function, code, warps, &mut lines),
            Err(error) => unknown = Some(error),
        }
    }
    let (lines, moved) = lines.ranked();
    let sampled = kernel.instructions.values_mut().map(|own| &mut own.line);
    let causes = kernel
        .code
        .iter_mut()
        .flat_map(|code| code.causes.values_mut());
    for line in sampled.chain(causes.map(|cause| &mut cause.line)) {
        *line = line.and_then(|line| moved[line]);
    }
    (kernel.lines, kernel.ptx_lines) = (lines, ptx_lines.ranked().0);
    unknown.map(|error| note("unknown_architecture", format!("{error}.")))
}
